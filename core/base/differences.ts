import { diffArrays } from 'diff';

/** Old lines `[oldStart, oldEnd)` give way to new lines `[newStart, newEnd)`, counted from 0. */
export interface Difference {
  readonly oldStart: number;
  readonly oldEnd: number;
  readonly newStart: number;
  readonly newEnd: number;
}

/** Bounds on the work of one diff. They count steps, not time, so equal input gives equal hunks. */
const MAX_EDIT_LENGTH = 2000;
const MAX_DIFF_STEPS = 40_000_000;

/** Where two lists of lines differ. Past the bounds, all between the first and the last is one. */
export function differences(before: readonly string[], after: readonly string[]): Difference[] {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  while (start < oldEnd && start < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  if (start === oldEnd && start === newEnd) return [];
  const maxEditLength = Math.min(MAX_EDIT_LENGTH, MAX_DIFF_STEPS / (oldEnd + newEnd - 2 * start));
  const parts = diffArrays(before.slice(start, oldEnd), after.slice(start, newEnd), { maxEditLength });
  if (!parts) return [{ oldStart: start, oldEnd, newStart: start, newEnd }];

  const found: Difference[] = [];
  let [oldAt, newAt] = [start, start];
  for (const { added, removed, count } of parts) {
    const [oldStart, newStart] = [oldAt, newAt];
    if (!added) oldAt += count;
    if (!removed) newAt += count;
    if (!added && !removed) continue;
    const last = found.at(-1);
    const open = last?.oldEnd === oldStart && last.newEnd === newStart ? found.pop() : undefined;
    found.push({ oldStart, newStart, ...open, oldEnd: oldAt, newEnd: newAt });
  }
  return found;
}

/** As `differences`, but lines that only one side has do not count against the bounds, so many edits stay apart. */
export function fineDifferences(before: readonly string[], after: readonly string[]): Difference[] {
  const [olds, news] = [sharedIndexes(before, after), sharedIndexes(after, before)];
  const found: Difference[] = [];
  let [oldStart, newStart] = [0, 0];
  const keep = (oldEnd = before.length, newEnd = after.length): void => {
    if (oldEnd > oldStart || newEnd > newStart) found.push({ oldStart, oldEnd, newStart, newEnd });
    [oldStart, newStart] = [oldEnd + 1, newEnd + 1];
  };
  const amongShared = differences(
    olds.map((index) => before[index] ?? ''),
    news.map((index) => after[index] ?? ''),
  );
  let [oldAt, newAt] = [0, 0];
  for (const part of amongShared) {
    while (oldAt < part.oldStart) keep(olds[oldAt++], news[newAt++]);
    [oldAt, newAt] = [part.oldEnd, part.newEnd];
  }
  while (oldAt < olds.length) keep(olds[oldAt++], news[newAt++]);
  keep();
  return found;
}

function sharedIndexes(lines: readonly string[], others: readonly string[]): number[] {
  const known = new Set(others);
  return [...lines.keys()].filter((index) => known.has(lines[index] ?? ''));
}
