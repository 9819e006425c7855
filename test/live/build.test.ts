import assert from 'node:assert/strict';
import { useCli } from '../cli/support';
import { LIVE_TIMEOUT_MS, useServer } from './servers';

const project = (name: string, source: string, assertions: string) => ({
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  [`src/${name}.js`]: source,
  [`test/${name}.test.js`]: `import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport { ${name} } from '../src/${name}.js';\n\ntest('${name}', () => {\n${assertions}\n});\n`,
});

const GREET = 'export function greet(name) {\n  return `Hello, ${name}`;\n}\n';
const SLUGIFY = `export function slugify(title) {
  return title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}
`;

describe('a change by the 1.7B model on llama.cpp', function () {
  this.timeout(LIVE_TIMEOUT_MS);
  const live = useServer('llama.cpp', '1.7B', 8192);
  const start = useCli();
  const build = async (files: Record<string, string>, prompt: string) => {
    const t = await start(files);
    const { last } = await t.reins('run', prompt, '--mode', 'build', '--yes', '--json', ...live.flags);
    console.log(`      ${last.status} in ${last.turns} turns. ${last.reason ?? ''}`);
    if (process.env.REINS_SHOW_TRANSCRIPTS) console.log((await t.reins('export', last.session)).stdout);
    return { t, result: last };
  };

  it('brings a simple change to green tests', async () => {
    const files = project('greet', GREET, "  assert.equal(greet('Ada'), 'Hello, Ada!');");
    const { result } = await build(files, 'Make greet() end its greeting with an exclamation mark');
    assert.deepEqual([result.status, result.changed, result.verified], ['done', ['src/greet.js'], true]);
  });

  it('brings a hard one to green tests, or fails with the files as they were, or says that the test is as red as before', async () => {
    const assertions =
      "  assert.equal(slugify('Hello, World'), 'hello-world');\n  assert.equal(slugify('Crème brûlée'), 'creme-brulee');";
    const { t, result } = await build(
      project('slugify', SLUGIFY, assertions),
      'Make slugify() handle accented characters',
    );
    if (result.status === 'done')
      assert.deepEqual([result.changed, result.verified], [['src/slugify.js'], true]);
    else if (result.failure.code === 'old_failures')
      assert.deepEqual([result.verified, result.failures.new], [false, []]);
    else assert.deepEqual([result.changed, t.read('src/slugify.js')], [[], SLUGIFY]);
  });
});
