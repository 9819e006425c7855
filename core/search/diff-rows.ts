/** A changed file as the numbered rows that the model reads. */
import type { Difference } from '../base/differences';
import { shorten } from '../context/tokens';
import { abridge, LONG_LINE } from '../workspace/long-lines';

const CONTEXT_LINES = 3;
/** Of what changed in one line. */
export const MOST_CHARACTERS = 4000;
const ROWS = new RegExp(`.{1,${LONG_LINE}}`, 'gsu');

export interface Row {
  readonly path: string;
  readonly text: string;
  /** In the file as it now is; a removed line has that of the line after it. */
  readonly line: number;
  /** Some of what changed in its line is not shown. */
  readonly isCut?: boolean;
}

/** Changes that share context make one hunk. */
export function hunksOf(
  path: string,
  before: readonly string[],
  after: readonly string[],
  changes: readonly Difference[],
): Row[][] {
  const context = (from: number, to: number): Row[] =>
    after.slice(from, to).map((text, offset) => {
      const line = from + offset + 1;
      return { path, line, text: ` ${line}| ${shorten(text, LONG_LINE)}` };
    });
  const hunks: Row[][][] = [];
  let drawn = 0;
  for (const [index, { oldStart, oldEnd, newStart, newEnd }] of changes.entries()) {
    const from = Math.max(drawn, newStart - CONTEXT_LINES);
    if (index === 0 || from > drawn) hunks.push([]);
    drawn = Math.min(newEnd + CONTEXT_LINES, changes[index + 1]?.newStart ?? Infinity);
    const { removed, added } = abridge(before.slice(oldStart, oldEnd), after.slice(newStart, newEnd));
    hunks.at(-1)?.push(
      context(from, newStart),
      removed.flatMap((text) => rowsOf(path, newStart + 1, '-', text)),
      added.flatMap((text, offset) => rowsOf(path, newStart + offset + 1, '+', text)),
      context(newEnd, drawn),
    );
  }
  return hunks.map((rows) => rows.flat());
}

/** A long line takes several rows, so that each fits in a part. */
function rowsOf(path: string, line: number, mark: '+' | '-', text: string): Row[] {
  const isCut = text.length > MOST_CHARACTERS;
  const pieces = shorten(text, MOST_CHARACTERS).match(ROWS) ?? [''];
  return pieces.map((piece, index) => ({
    path,
    line,
    isCut,
    text: `${mark}${mark === '+' ? line : ''}| ${index > 0 ? '(continued) ' : ''}${piece}`,
  }));
}
