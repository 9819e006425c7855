import assert from 'node:assert/strict';
import { linesOf } from '../../../core/base/lines';
import { patchText } from '../../../core/changes/patch';
import { tempWorkspace } from '../../support/temp-workspace';

describe('a lone CR', () => {
  for (const text of ['a\rb\rhit\rhit\r', 'a\rb\nhit\r\nhit\n']) {
    it(`ends a line for reading, searching and editing alike: ${JSON.stringify(text)}`, async () => {
      assert.deepEqual(linesOf(text), ['a', 'b', 'hit', 'hit']);
      assert.deepEqual(patchText(text, { oldText: 'hit', newText: '' }), { kind: 'several', lines: [3, 4] });

      const { open } = await tempWorkspace({ 'disk.txt': text });
      const workspace = open({ staged: new Map([['staged.txt', Buffer.from(text)]]) });
      const { matches } = await workspace.search({ patterns: ['hit'], maxMatches: 9 });
      assert.deepEqual(
        matches.map(({ path, line, text }) => `${path}:${line}:${text}`),
        ['disk.txt:3:hit', 'disk.txt:4:hit', 'staged.txt:3:hit', 'staged.txt:4:hit'],
      );
    });
  }
});
