import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Zod's translations come in as soon as `z` is used as a value, as in `z[name]`. */
const HEAVY = /node_modules\/(@modelcontextprotocol|vscode-language|yaml\/|undici|zod\/v4\/locales\/de\.)/;

describe('what every start has to read', () => {
  for (const bundle of ['terminal', 'index']) {
    it(`holds no heavy library, in ${bundle}.js`, () => {
      const { sources } = JSON.parse(readFileSync(join(__dirname, `../../dist/${bundle}.js.map`), 'utf8'));
      assert.ok(sources.some((source: string) => source.includes('node_modules/zod/')));
      assert.deepEqual(
        sources.filter((source: string) => HEAVY.test(source)),
        [],
      );
    });
  }
});
