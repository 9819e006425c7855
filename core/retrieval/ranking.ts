import { isFiller, wordsOf } from './english';
import { NO_HITS, union, type Hits, type Matcher } from './matcher';
import type { Source, Unit } from './source';
import type { Weights } from './weights';

/** Terms further apart than this are not about one thing. */
const WINDOW_LINES = 10;
/** Longer lines are data or minified code. */
export const MAX_LINE_LENGTH = 1200;
/** Lines that only pass a name along: imports, re-exports, links in a table of contents. */
const FORWARDING =
  /^\s*(?:import\b|from \S+ import|export (?:\*|\{|type \{)|#include|use |[-*+] \[[^\]]*\]\(#|\[[^\]]*\]: )|^(?:(?:const|var|let) [^=]+=|\}? ?=) require\(|^(?:module\.)?exports[.\w]* = [\w.]+;?$/;

/** A unit that matches the prompt. */
export interface Find {
  readonly source: Source;
  readonly unit: Unit;
  /** The terms on each line of the source. */
  readonly lineHits: readonly Hits[];
  /** The terms in its name and path, which every line of it shares. */
  readonly heading: Hits;
  /** The terms that it was scored on. */
  readonly hits: Hits;
  /** It is the definition of something that the prompt names. */
  readonly named: boolean;
  readonly score: number;
}

export function findsIn(source: Source, standing: number, matcher: Matcher, weights: Weights): Find[] {
  const lineHits = source.lines.map((line) => {
    const hits = line.length > MAX_LINE_LENGTH ? NO_HITS : matcher.hitsIn(line);
    return hits.loose && FORWARDING.test(line) ? NO_HITS : hits;
  });
  const inPath = matcher.hitsIn(source.path);
  return source.units.flatMap((unit): Find[] => {
    const own = lineHits.slice(unit.first, unit.last + 1);
    const anywhere = own.reduce(union, NO_HITS);
    if (!anywhere.loose) return [];
    const name = unit.within.at(-1)?.name ?? '';
    const inName = matcher.hitsIn(name);
    const heading = union(inPath, matcher.hitsIn(unit.within.map((entry) => entry.name).join(' ')));
    const closest = bestWindow(own, WINDOW_LINES, inName, weights);
    const named = unit.defines !== undefined && isNamed(name, matcher);
    const worth =
      0.5 * weights.of(closest) +
      0.4 * weights.of(union(closest, heading)) +
      0.2 * weights.of(union(anywhere, heading)) +
      0.4 * weights.of(bestWindow(own, 2, NO_HITS, weights)) +
      0.15 * weights.of(inPath) +
      (unit.defines ? 1 : 0.5) * weights.of(inName) * (0.2 + 0.5 * shareMatched(name, matcher)) +
      (named ? weights.of(inName) : 0);
    const score = (standing * worth) / (1 + 0.04 * Math.log(own.length));
    return [{ source, unit, lineHits, heading, hits: union(closest, heading), named, score }];
  });
}

/** The most valuable set of terms within `size` lines of each other. */
function bestWindow(lines: readonly Hits[], size: number, given: Hits, weights: Weights): Hits {
  let best = given;
  let most = 0;
  lines.forEach((first, index) => {
    if (!first.loose) return;
    const hits = lines.slice(index, index + size).reduce(union, given);
    const worth = weights.of(hits);
    if (worth > most) [best, most] = [hits, worth];
  });
  return best;
}

function isNamed(name: string, { terms }: Matcher): boolean {
  const spelled = wordsOf(name).join('');
  return terms.some(({ role, words }) => role === 'name' && words.join('') === spelled);
}

/** How much of a name the prompt accounts for: all of `parseDate` in "how are dates parsed?". */
function shareMatched(name: string, matcher: Matcher): number {
  const words = wordsOf(name.replace(/\(.*/, '')).filter((word) => !isFiller(word));
  return words.filter((word) => matcher.hitsIn(word).loose).length / Math.max(1, words.length);
}
