import { cutLines, type Evidence } from '../../context/item';
import { estimateTokens, shorten } from '../../context/tokens';
import { numberLines } from '../../search/passages';
import type { LineRange } from '../../workspace/ports';

const MAX_LINES = 24;
export const MAX_LINE_LENGTH = 240;
/** Left for the words around an excerpt. */
const RESERVED_TOKENS = 80;

/** The ranges as numbered lines, as far as they fit. `shown` holds what did. */
export function excerptOf(
  lines: readonly string[],
  ranges: readonly LineRange[],
  budget: number,
): { text: string; shown: LineRange[] } {
  const rows: string[] = [];
  const shown: LineRange[] = [];
  let room = budget - RESERVED_TOKENS;
  for (const range of ranges) {
    const startLine = Math.max(range.startLine, (shown.at(-1)?.endLine ?? 0) + 1);
    for (let line = startLine; line <= Math.min(range.endLine, lines.length); line++) {
      const row = numberLines([shorten(lines[line - 1] ?? '', MAX_LINE_LENGTH)], line);
      room -= estimateTokens(row) + 1;
      if (room < 0 || rows.length >= MAX_LINES) return { text: [...rows, '(and more)'].join('\n'), shown };
      rows.push(row);
      if (line > startLine) shown.pop();
      shown.push({ startLine, endLine: line });
    }
  }
  return { text: rows.join('\n'), shown };
}

/** The evidence for a range that an excerpt showed. */
export function evidenceFor(
  path: string,
  hash: string,
  lines: readonly string[],
  range: LineRange,
): Evidence {
  const cut = lines
    .slice(range.startLine - 1, range.endLine)
    .flatMap((line, offset) => (line.length > MAX_LINE_LENGTH ? [range.startLine + offset] : []));
  return { path, ...range, hash, ...cutLines(cut) };
}
