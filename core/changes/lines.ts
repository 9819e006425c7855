import { diffArrays } from 'diff';
import { LINE_END } from '../host/line-ends';

export { LINE_END, toLf } from '../host/line-ends';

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

/** Each line with its own end, so that joining them gives the text again. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

export function withoutEnd(line: string): string {
  return line.replace(LINE_END, '');
}

export function countLineEnds(text: string): number {
  return text.match(LINE_END)?.length ?? 0;
}

export function isBlank(line: string): boolean {
  return line.trim() === '';
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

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

/** For each new line, the old line that it repeats (`kept`), or else replaces or follows. */
export function counterparts(
  before: readonly string[],
  after: readonly string[],
): { index: number; kept: boolean }[] {
  const found: { index: number; kept: boolean }[] = [];
  let next = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(before, after)) {
    while (found.length < newStart) found.push({ index: next++, kept: true });
    while (found.length < newEnd) {
      const index = Math.max(0, Math.min(oldStart + found.length - newStart, oldEnd - 1));
      found.push({ index, kept: false });
    }
    next = oldEnd;
  }
  while (found.length < after.length) found.push({ index: next++, kept: true });
  return found;
}

/**
 * Gives `text` the line ends of the `original` that it replaces: a line that stays keeps its own,
 * and a new one takes its neighbour's. `fallback` serves where the original has none.
 */
export function withLineEndsOf(original: string, text: string, fallback = '\n'): string {
  const ends = original.match(LINE_END) ?? [];
  const lastEnd = ends.at(-1) ?? fallback;
  if (ends.every((end) => end === lastEnd)) return text.replace(LINE_END, lastEnd);
  const sources = counterparts(original.split(LINE_END), text.split(LINE_END));
  let line = 0;
  return text.replace(LINE_END, () => ends[sources[line++]?.index ?? 0] ?? lastEnd);
}
