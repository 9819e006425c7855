import { estimateTokens } from '../../context/size';
import type { Passage } from '../passage';
import type { Find, Quest } from '../search/ranking';
import { costOf, whole, type Excerpt, type Layout } from './excerpt';
import { narrow } from './narrowing';

/** With less room than this, a passage would be a fragment. */
const MIN_ALLOWANCE = 60;
const TOKENS_PER_FIND = 100;
const RUNNERS_UP = 3;
/** How many of the best finds have their references followed. */
const FOLLOWED = 3;
/** The most that one passage may take of the budget. */
const SHARE = { unrivalled: 0.65, best: 0.42, other: 0.24, wholeFile: 0.3, reference: 0.2 };
/** A find that scores less than this share of the best is more likely to mislead than to help. */
const WORTH_SENDING = { usually: 0.48, besideDefinition: 0.6 };

interface Choice {
  readonly finds: readonly Find[];
  readonly quest: Quest;
  readonly layout: Layout;
  readonly budget: number;
  readonly referencesOf: (excerpt: Excerpt, focus: number) => Promise<Excerpt[]>;
}

/** Shares the budget among the best finds. The passages that fit come first, best first. */
export async function select(choice: Choice): Promise<Passage[]> {
  const { finds, layout, budget, referencesOf } = choice;
  const ranked = distinct(finds, Math.floor(budget / TOKENS_PER_FIND) + RUNNERS_UP);
  const [best] = ranked;
  const bar = best?.named && !choice.quest.wantsUses ? WORTH_SENDING.besideDefinition : WORTH_SENDING.usually;
  const strong = ranked.filter(({ score }) => score >= (best?.score ?? 0) * bar).length;
  const sent: Excerpt[] = [];
  const missed: Passage[] = [];
  let left = budget;
  const isSent = (path: string, line: number): boolean =>
    sent.some(({ source, lines }) => source.path === path && lines.includes(line));
  const add = (excerpt: Excerpt, limit: number): boolean => {
    const { path, lines: text } = excerpt.source;
    const lines = excerpt.lines.filter((line) => !isSent(path, line));
    if (!lines.some((line) => /[\w\u00c0-\uffff]/.test(text[line] ?? ''))) return false;
    const passage = layout.passageOf({ ...excerpt, lines });
    const fits = costOf(passage) <= Math.min(left, limit);
    if (fits) {
      left -= costOf(passage);
      sent.push({ ...excerpt, lines });
    } else {
      missed.push({ ...passage, fits });
    }
    return fits;
  };
  for (const [rank, find] of ranked.entries()) {
    if (isSent(find.source.path, find.focus)) continue;
    const share = rank > 0 ? SHARE.other : strong > 2 ? SHARE.best : SHARE.unrivalled;
    const excerpt = excerptOf(find, rank, Math.max(MIN_ALLOWANCE, Math.min(left, budget * share)), choice);
    if (!add(excerpt, rank < strong ? left : 0) || rank >= FOLLOWED) continue;
    for (const reference of await referencesOf(excerpt, find.focus))
      add(reference, (budget * SHARE.reference) / (rank + 1));
  }
  return [...sent.map((excerpt) => layout.passageOf(excerpt)), ...missed.slice(0, RUNNERS_UP)];
}

function excerptOf(find: Find, rank: number, allowance: number, { quest, layout, budget }: Choice): Excerpt {
  const { source, unit, hits, named } = find;
  const name = unit.within.at(-1)?.name;
  const matched = quest.matcher.terms
    .filter((_, index) => (hits.loose >>> index) & 1)
    .map(({ text }) => text);
  const matches = `${name ? `${name} ` : ''}matches ${matched.slice(0, 5).join(', ')}`;
  const reason = named ? `defines ${name}` : matched.length > 0 ? matches : 'the line named in the prompt';

  // A small file is easier to understand, and to edit, when it is seen whole.
  const all = rank < 2 ? whole(source, layout, Math.min(allowance, budget * SHARE.wholeFile)) : undefined;
  const header = estimateTokens(`${source.path}:${unit.last}-${unit.last}\n`);
  return { source, lines: all ?? narrow(find, layout, allowance - header), reason };
}

/** The best `count` finds, less those that repeat a better one, as a bundle repeats its sources. */
function distinct(finds: readonly Find[], count: number): Find[] {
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
