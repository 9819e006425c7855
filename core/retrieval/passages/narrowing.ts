import { blockEnds, COMMENT, quotedLines } from '../outlines/blocks';
import type { Find } from '../search/ranking';
import { MAX_LINE_LENGTH } from '../search/source';
import { GAP_TOKENS, range, type Layout } from './excerpt';

/** What a line passes on to its neighbours. An answer follows its cue more often than it precedes it. */
const DOWNWARD = 0.85;
const UPWARD = 0.72;
/** What a cue keeps for each line between it and the best one. */
const AWAY = 0.97;
/** What a line of a docstring keeps of the worth that passes through it. */
const IN_DOCSTRING = 0.4;
/** A statement of up to this many lines is shown whole or not at all. */
const MAX_STATEMENT_LINES = 6;
const LIST_ITEM = /^\s*(?:[-*+|#]|\d+\.)/;

/** The indexes of the lines of a find that matter most, as many as fit in `allowance` tokens. */
export function narrow(
  find: Find,
  layout: Layout,
  allowance: number,
  isSkipped: (index: number) => boolean = () => false,
): number[] {
  const { source, unit, focus } = find;
  const lines = source.lines.slice(unit.first, unit.last + 1);
  const statementAt = source.format === 'prose' ? paragraphs(lines) : statements(lines);
  const chosen = new Set<number>();
  let left = allowance;
  const take = (indexes: readonly number[]): boolean => {
    const fresh = indexes.filter(
      (index) => !chosen.has(index) && (source.lines[index] ?? '').length <= MAX_LINE_LENGTH,
    );
    const joins = fresh.length === 0 || fresh.some((index) => chosen.has(index - 1) || chosen.has(index + 1));
    const cost = fresh.reduce((sum, index) => sum + layout.lineCost(source, index), joins ? 0 : GAP_TOKENS);
    if (cost > left) return false;
    left -= cost;
    for (const index of fresh) chosen.add(index);
    return true;
  };
  const takeStatement = (offset: number): boolean =>
    take(
      statementAt(offset)
        .map((at) => unit.first + at)
        .filter((index) => !isSkipped(index)),
    );

  if (!takeStatement(focus - unit.first)) take([focus]);
  const signature = unit.within.at(-1);
  if (signature && /\w/.test(source.lines[signature.startLine - 1] ?? '')) take([signature.startLine - 1]);
  const ranked = priorities(find, lines)
    .map((priority, offset) => ({ priority, offset }))
    .filter(({ priority }) => priority > 0)
    .sort((a, b) => b.priority - a.priority);
  for (const { offset } of ranked) if (!takeStatement(offset) && left < allowance / 3) break;
  return [...chosen].sort((a, b) => a - b);
}

function priorities({ source, unit, focus, cues }: Find, lines: readonly string[]): number[] {
  const top = Math.max(0.1, cues[focus - unit.first] ?? 0);
  const local = cues.map((cue, offset) => cue * AWAY ** Math.abs(unit.first + offset - focus));
  const start = source.format === 'code' && unit.defines ? unit.defines.startLine - 1 - unit.first : 0;
  const body = local.slice(start);
  body[0] = Math.max(
    body[0] ?? 0,
    (focus - unit.first < start || source.format === 'prose' ? 0.7 : 0.2) * top,
  );
  // Of the comment above a definition, only the summary and the lines that match well are worth their room.
  const summary = lines.findIndex((line) => /\w/.test(line));
  const comment = lines.slice(0, start).map((line, offset) => {
    const cue = COMMENT.test(line) ? (cues[offset] ?? 0) : 0;
    if (offset === summary && COMMENT.test(line)) return 0.1 * top + 0.3 * cue;
    return cue > 0.6 * top ? 0.3 * cue : 0;
  });
  // The same goes for a docstring, which must not stand between a signature and its body.
  const docstring = /\.pyi?$/.test(source.path) ? quotedLines(lines.slice(start)) : new Set<number>();
  const lent = spread(
    body,
    lines.slice(start).map((line, offset) => (docstring.has(offset) ? '' : line)),
  );
  return [
    ...comment,
    ...lent.map((worth, offset) =>
      docstring.has(offset) ? Math.max(IN_DOCSTRING * worth, body[offset] ?? 0) : worth,
    ),
  ];
}

/** Lends each line's worth to the lines around it. Blank lines and brackets pass it on whole. */
function spread(cues: readonly number[], lines: readonly string[]): number[] {
  const worth = [...cues];
  const lend = (from: number, to: number, rate: number): void => {
    const lent = (worth[from] ?? 0) * (/\w/.test(lines[to] ?? '') ? rate : 0.99);
    worth[to] = Math.max(worth[to] ?? 0, lent);
  };
  for (let index = 1; index < lines.length; index += 1) lend(index - 1, index, DOWNWARD);
  for (let index = lines.length - 2; index >= 0; index -= 1) lend(index + 1, index, UPWARD);
  return worth;
}

/** The lines that belong with one: the short block that it opens, or else that it lies in. */
function statements(lines: readonly string[]): (offset: number) => number[] {
  const ends = blockEnds(lines);
  return (offset) => {
    if (/^\s*\/?\*/.test(lines[offset] ?? '')) return sentence(lines, offset);
    for (let first = Math.max(0, offset - MAX_STATEMENT_LINES + 1); first <= offset; first += 1) {
      const last = ends[first] ?? first;
      if (last >= offset && last - first < MAX_STATEMENT_LINES) return range(first, last);
    }
    return [offset];
  };
}

/** A line of a block comment, and the next if the sentence goes on there. */
function sentence(lines: readonly string[], offset: number): number[] {
  const goesOn = !/[.:]$/.test(lines[offset] ?? '') && /^\s*\* +[^\s@-]/.test(lines[offset + 1] ?? '');
  return goesOn ? [offset, offset + 1] : [offset];
}

/** The lines that belong with one: its paragraph or list item, or the nearest part of a long one. */
function paragraphs(lines: readonly string[]): (offset: number) => number[] {
  const continues = (offset: number): boolean => {
    const [above, line] = [lines[offset - 1] ?? '', lines[offset] ?? ''];
    return above.trim() !== '' && line.trim() !== '' && !LIST_ITEM.test(line) && !above.startsWith('#');
  };
  return (offset) => {
    let [first, last] = [offset, offset];
    while (offset - first < 2 && continues(first)) first -= 1;
    while (last - offset < 2 && continues(last + 1)) last += 1;
    return range(first, last);
  };
}
