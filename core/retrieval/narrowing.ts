import type { Hits } from './matcher';
import { COMMENT, indentOf } from './outlines/blocks';
import { MAX_LINE_LENGTH, type Find } from './ranking';
import type { Source } from './source';
import type { Weights } from './weights';

/** What a line passes on to its neighbours. An answer follows its cue more often than it precedes it. */
const DOWNWARD = 0.88;
const UPWARD = 0.7;
const TO_OPENER = 0.9;
/** A comment this short is always worth its place. */
const SHORT_COMMENT_LINES = 3;

/** The indexes of the lines of a find that matter most, as many as fit in `allowance` tokens. */
export function narrow(
  find: Find,
  weights: Weights,
  allowance: number,
  costOf: (index: number) => number,
): number[] {
  const { first } = find.unit;
  const chosen = new Set<number>();
  let left = allowance;
  const take = (index: number): boolean => {
    if (chosen.has(index) || (find.source.lines[index]?.length ?? 0) > MAX_LINE_LENGTH) return true;
    const cost = costOf(index) + (chosen.has(index - 1) || chosen.has(index + 1) ? 0 : GAP_TOKENS);
    if (cost > left) return false;
    left -= cost;
    chosen.add(index);
    return true;
  };
  const signature = find.unit.within.at(-1);
  if (signature) take(signature.startLine - 1);
  const ranked = priorities(find, weights)
    .map((priority, offset) => ({ priority, index: first + offset }))
    .filter(({ priority }) => priority > 0)
    .sort((a, b) => b.priority - a.priority);
  for (const { index } of ranked) if (!take(index) && left < allowance / 4) break;
  return [...chosen].sort((a, b) => a - b);
}

const GAP_TOKENS = 4;

function priorities({ source, unit, lineHits, heading }: Find, weights: Weights): number[] {
  const lines = source.lines.slice(unit.first, unit.last + 1);
  const hits = lineHits.slice(unit.first, unit.last + 1);
  // The terms that led to this unit say little about where in it to look.
  const beyondHeading = ({ exact, loose }: Hits): Hits => ({ exact, loose: loose & ~heading.exact });
  const own = hits.map((line) => 0.25 * weights.of(line) + 0.75 * weights.of(beyondHeading(line)));
  const cues = own.map(
    (worth, index) => worth && worth + 0.3 * ((own[index - 1] ?? 0) + (own[index + 1] ?? 0)),
  );
  const top = cues.reduce((a, b) => Math.max(a, b), 0.1);
  const start = bodyStart(source, lines);
  const body = cues.slice(start);
  body[0] = Math.max(body[0] ?? 0, 0.4 * top);
  const comment = lines.slice(0, start).map((line, index) => {
    if (start <= SHORT_COMMENT_LINES) return 0.3 * top + (cues[index] ?? 0);
    const summary = index <= 1 && /\w/.test(line) ? 0.3 * top : 0;
    return Math.max(
      summary,
      weights.of(beyondHeading(hits[index] ?? heading)) > 0 ? 0.7 * (cues[index] ?? 0) : 0,
    );
  });
  return [...comment, ...spread(body, lines.slice(start))];
}

function bodyStart(source: Source, lines: readonly string[]): number {
  if (source.format === 'prose') return 0;
  return Math.max(
    0,
    lines.findIndex((line) => line.trim() !== '' && !COMMENT.test(line)),
  );
}

/** Lends each line's worth to the lines around it, and to those that open the blocks it is in. */
function spread(cues: readonly number[], lines: readonly string[]): number[] {
  const worth = [...cues];
  const raise = (index: number, to: number): void => {
    worth[index] = Math.max(worth[index] ?? 0, to);
  };
  const fade = (index: number, rate: number): number => (/\w/.test(lines[index] ?? '') ? rate : 0.99);
  for (let index = 1; index < lines.length; index += 1)
    raise(index, (worth[index - 1] ?? 0) * fade(index, DOWNWARD));
  const deeper: { indent: number; worth: number }[] = [];
  for (let index = lines.length - 1; index >= 0; index -= 1) {
    raise(index, (worth[index + 1] ?? 0) * fade(index, UPWARD));
    const line = lines[index] ?? '';
    if (!/\w/.test(line)) continue;
    const indent = indentOf(line);
    for (let inner = deeper.at(-1); inner && inner.indent > indent; inner = deeper.at(-1)) {
      raise(index, inner.worth * TO_OPENER);
      deeper.pop();
    }
    deeper.push({ indent, worth: worth[index] ?? 0 });
  }
  return worth;
}
