/** Lines and their ends. */
import { differences } from './differences';

/** One rule for all that numbers lines, and it is the editor's: CRLF, LF and a lone CR each end one. */
export const LINE_END = /\r\n|\r|\n/g;

export function toLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Without their ends. The last line end begins no further line. */
export function linesOf(text: string): string[] {
  // There may be millions, so the list is made once: splitting at a pattern grows it by copying.
  const lines = text.split(text.includes('\r') ? LINE_END : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export function hasLoneCr(text: string): boolean {
  return /\r(?!\n)/.test(text);
}

export { type Difference, differences } from './differences';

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
