import { estimateTokens } from '../context/size';
import { lineCost, passageOf, type Excerpt } from './excerpt';
import type { Matcher } from './matcher';
import { narrow } from './narrowing';
import type { Passage } from './passage';
import type { Find } from './ranking';
import type { Weights } from './weights';

/** A find that scores less than this share of the best is more likely to mislead than to help. */
const WORTH_SENDING = 0.6;
const MIN_ALLOWANCE = 45;
const TOKENS_PER_FIND = 140;
const RUNNERS_UP = 3;

interface Choice {
  readonly finds: readonly Find[];
  readonly matcher: Matcher;
  readonly weights: Weights;
  readonly budget: number;
  readonly referencesOf: (excerpt: Excerpt) => Promise<Excerpt[]>;
}

export function costOf(passage: Passage): number {
  return estimateTokens(passage.content);
}

/** Shares the budget among the best finds. The passages that fit come first, best first. */
export async function select({ finds, matcher, weights, budget, referencesOf }: Choice): Promise<Passage[]> {
  const ranked = withoutCopies(finds, Math.floor(budget / TOKENS_PER_FIND) + RUNNERS_UP);
  const best = ranked[0]?.score ?? 0;
  const strong = ranked
    .filter(({ score }) => score >= best * WORTH_SENDING)
    .slice(0, Math.max(1, budget / TOKENS_PER_FIND));
  const claim = ({ score }: Find): number => (score / best) ** 4;
  const sent: Excerpt[] = [];
  const missed: Passage[] = [];
  let left = budget;
  const add = (excerpt: Excerpt): boolean => {
    const lines = excerpt.lines.filter(
      (line) =>
        !sent.some((other) => other.source.path === excerpt.source.path && other.lines.includes(line)),
    );
    if (!lines.some((line) => /\w/.test(excerpt.source.lines[line] ?? ''))) return true;
    const cost = costOf(passageOf({ ...excerpt, lines }));
    if (cost > left) return false;
    left -= cost;
    sent.push({ ...excerpt, lines });
    return true;
  };
  for (const [rank, find] of ranked.entries()) {
    const rivals = strong.slice(rank).reduce((sum, other) => sum + claim(other), 0);
    const share = rank < strong.length ? Math.min(1, (1.4 * claim(find)) / rivals) : 0;
    const allowance = Math.min(left * share, budget * 0.7);
    const viable = allowance >= MIN_ALLOWANCE || rank === 0;
    const excerpt = excerptOf(find, viable ? allowance : TOKENS_PER_FIND, matcher, weights);
    if (!viable || !add(excerpt)) {
      if (excerpt.lines.length > 0) missed.push({ ...passageOf(excerpt), fits: false });
    } else if (rank < 2) {
      for (const reference of await referencesOf(excerpt)) {
        if (costOf(passageOf(reference)) <= budget * 0.2) add(reference);
      }
    }
  }
  return [...sent.map(passageOf), ...missed.slice(0, RUNNERS_UP)];
}

function excerptOf(find: Find, allowance: number, matcher: Matcher, weights: Weights): Excerpt {
  const { source, unit, hits, named } = find;
  const header = estimateTokens(`${source.path}:${unit.first}-${unit.last}\n`);
  const lines = narrow(find, weights, allowance - header, (index) => lineCost(source, index));
  const name = unit.within.at(-1)?.name;
  const matched = matcher.terms.filter((_, index) => (hits.loose >>> index) & 1).map(({ text }) => text);
  const reason = named
    ? `defines ${name}`
    : `${name ? `${name} ` : ''}matches ${matched.slice(0, 5).join(', ')}`;
  return { source, lines, reason: matched.length > 0 ? reason : 'named in the prompt' };
}

/** The best `count` finds, less those that repeat a better one, as a bundle repeats its sources. */
function withoutCopies(finds: readonly Find[], count: number): Find[] {
  const kept: { find: Find; texts: Set<string> }[] = [];
  const byScore = (a: Find, b: Find): number =>
    b.score - a.score || a.source.lines.length - b.source.lines.length;
  for (const find of finds.toSorted(byScore).slice(0, count * 5)) {
    const lines = find.source.lines.slice(find.unit.first, find.unit.last + 1);
    const texts = new Set(lines.map((line) => line.replace(/\W/g, '')).filter((text) => text.length > 5));
    const repeats = (other: Set<string>): boolean =>
      [...texts].filter((text) => other.has(text)).length > 0.7 * texts.size;
    if (!kept.some((other) => other.find.source !== find.source && repeats(other.texts)))
      kept.push({ find, texts });
    if (kept.length === count) break;
  }
  return kept.map(({ find }) => find);
}
