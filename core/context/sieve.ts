import type { Item } from './item';

interface Sifting {
  readonly items: readonly Item[];
  /** The indexes of those that passed. */
  readonly passed: readonly number[];
}

/**
 * A filter for a state's items that tests only those that were added or replaced since its last call.
 * Items are never removed, so with plain filters a turn would take longer the longer the session is.
 * The test must depend on the item alone, and the list must not be one that a fold is still changing.
 */
export function sieve(test: (item: Item) => boolean): (items: readonly Item[]) => Item[] {
  // A session is known by its first item, and forgotten with it.
  const sessions = new WeakMap<Item, Sifting>();
  return (items) => {
    const [first] = items;
    if (!first) return [];
    const last = sessions.get(first) ?? { items: [], passed: [] };
    const passed = last.items === items ? last.passed : sift(items, last, test);
    sessions.set(first, { items, passed });
    return passed.map((index) => items[index]).filter((item) => item !== undefined);
  };
}

function sift(items: readonly Item[], last: Sifting, test: (item: Item) => boolean): number[] {
  // Nearly all changes are near the end, and a bare comparison gets there many times faster.
  const shared = Math.min(items.length, last.items.length);
  let start = 0;
  while (start < shared && items[start] === last.items[start]) start++;
  const passed = last.passed.slice(0, last.passed.findLastIndex((index) => index < start) + 1);
  for (let index = start, next = passed.length; index < items.length; index++) {
    const item = items[index];
    const passedBefore = last.passed[next] === index;
    if (passedBefore) next += 1;
    if (item === last.items[index] ? passedBefore : item && test(item)) passed.push(index);
  }
  return passed;
}

/** Those that are sent in some form, if they are available. The window bounds their number. */
export const includedItems = sieve(({ state }) => state !== 'excluded');

/** Those that mirror project memory, a skill or an MCP tool. */
export const addedItems = sieve(({ metadata }) => metadata.addition !== undefined);

export const memoryItems = sieve(({ kind }) => kind === 'memory');

export const toolItems = sieve(({ kind }) => kind === 'tool');
