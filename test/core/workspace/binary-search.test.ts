import assert from 'node:assert/strict';
import { tempWorkspace } from '../../support/temp-workspace';

describe('a search', () => {
  it('passes over a PDF, which ripgrep takes for text', async () => {
    const t = await tempWorkspace({ 'a.pdf': '%PDF-1.4\n<< /Type /Catalog >>\n', 'b.txt': 'Catalog\n' });
    const { matches } = await t.open().search({ patterns: ['Catalog'], maxMatches: 1 });
    assert.deepEqual(matches, [{ path: 'b.txt', line: 1, text: 'Catalog' }]);
  });
});
