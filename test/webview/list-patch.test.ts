import assert from 'node:assert/strict';
import fc from 'fast-check';
import { diffList, patchList } from '../../webview/list-patch';

describe('list patches', () => {
  it('turn one list into the other', () => {
    const lists = fc.array(fc.nat(2));
    fc.assert(
      fc.property(lists, lists, (before, after) => {
        assert.deepEqual(patchList(before, diffList(before, after, Object.is)), after);
      }),
      { seed: 1 },
    );
  });

  it('get there in several steps when each is limited', () => {
    const after = [1, 7, 8, 9];
    const first = patchList([1, 2, 3, 4, 5], diffList([1, 2, 3, 4, 5], after, Object.is, 2));
    assert.deepEqual(first, [1, 7, 8]);
    assert.deepEqual(patchList(first, diffList(first, after, Object.is, 2)), after);
  });

  it('carry only what follows the first change', () => {
    assert.deepEqual(diffList([1, 2], [1, 2, 3], Object.is), { keep: 2, append: [3] });
    assert.equal(diffList([1, 2], [1, 2], Object.is), undefined);
  });
});
