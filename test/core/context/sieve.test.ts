import assert from 'node:assert/strict';
import fc from 'fast-check';
import { type Item, place, runtimeNote, sieve } from '../../../core/context/item';

const notes = (count: number) => place(Array(count).fill(runtimeNote('notice', 'note', 'text')), 0, 0);
const isPinned = ({ pinned }: Item) => pinned;

describe('a sieve', () => {
  it('gives what a filter gives, for states in any order', () => {
    const step = fc.record({ flips: fc.array(fc.nat(19), { maxLength: 3 }), length: fc.nat(20) });
    const property = fc.property(fc.array(step), (steps) => {
      const [pinned, all] = [sieve(isPinned), notes(20)];
      for (const { flips, length } of steps) {
        for (const at of flips) all[at] = { ...all[at], pinned: !all[at].pinned };
        const items = all.slice(0, length);
        assert.deepEqual([pinned(items), pinned(items)], Array(2).fill(items.filter(isPinned)));
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it('tests only what was replaced, in each of two sessions', () => {
    let tests = 0;
    const all = sieve(() => ++tests > 0);
    const sessions = [notes(100), notes(100)];
    sessions.forEach((items) => all(items));
    for (const items of sessions) all(items.with(50, { ...items[50] }));
    assert.equal(tests, 202);
  });
});
