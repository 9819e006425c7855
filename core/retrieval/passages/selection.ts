import type { Evidence } from '../../context/item';
import type { Passage } from '../passage';
import type { Library } from '../search/library';
import type { Find, Quest } from '../search/ranking';
import { extentOf, type Source } from '../search/source';
import { costOf, whole, wholeDefinition, type Excerpt, type Layout } from './excerpt';
import { narrow } from './narrowing';
import { referencesOf } from './references';

/** With less room than this, a passage would be a fragment. */
const MIN_ALLOWANCE = 60;
const TOKENS_PER_FIND = 100;
const RUNNERS_UP = 3;
/** A find with this share of the best score may as well be the one meant. */
const RIVAL = 0.9;
/** The most that one passage may take of the budget. */
const SHARE = { unrivalled: 0.65, best: 0.42, other: 0.24, wholeFile: 0.3, reference: 0.2 };

/** How the budget is spent. */
interface Manner {
  /** A find that scores less than this share of the best is more likely to mislead than to help. */
  readonly bar: number;
  /** The same, when the best is the definition of a name in the prompt. */
  readonly barBesideDefinition: number;
  /** How many of the best finds have their references followed. */
  readonly followed: number;
  /** Functions are sent whole, and all but the best and its rivals must stay within this share of the budget. */
  readonly wholeWithin?: number;
  /** A passage leaves out each line that the model still has. */
  readonly onlyUnseen?: boolean;
}

export const MANNERS = {
  answer: { bar: 0.48, barBesideDefinition: 0.7, followed: 3 },
  wider: { bar: 0.3, barBesideDefinition: 0.3, followed: 3, onlyUnseen: true },
  change: { bar: 0.7, barBesideDefinition: 0.8, followed: 1, wholeWithin: 0.6 },
  repair: { bar: 0.58, barBesideDefinition: 0.58, followed: 1, wholeWithin: 0.7 },
  suspects: { bar: 0.45, barBesideDefinition: 0.45, followed: 1, wholeWithin: 0.9 },
} satisfies Record<string, Manner>;

interface Choice {
  readonly finds: readonly Find[];
  readonly quest: Quest;
  readonly layout: Layout;
  readonly library: Library;
  readonly manner: Manner;
  readonly held: readonly Evidence[];
  readonly budget: number;
}

/** Shares the budget among the best finds. The passages that fit come first, best first. */
export async function select(choice: Choice): Promise<Passage[]> {
  const { finds, quest, layout, library, manner, held, budget } = choice;
  const ranked = distinct(finds, Math.floor(budget / TOKENS_PER_FIND) + RUNNERS_UP);
  const [best] = ranked;
  const bar = best?.named && !quest.wantsUses ? manner.barBesideDefinition : manner.bar;
  const strong = ranked.filter(({ score }) => score >= (best?.score ?? 0) * bar).length;
  const shareOfBest = strong > 2 && !manner.wholeWithin ? SHARE.best : SHARE.unrivalled;
  const sent: Excerpt[] = [];
  const missed: Passage[] = [];
  let left = budget;
  const isSent = (path: string, line: number): boolean =>
    sent.some(({ source, lines }) => source.path === path && lines.includes(line));
  const add = (excerpt: Excerpt, limit: number): boolean => {
    const lines = excerpt.lines.filter((line) => !isSent(excerpt.source.path, line));
    if (!lines.some((line) => saysSomething(excerpt.source, line))) return false;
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
    const { source, unit, focus } = find;
    if (isSent(source.path, focus) || (manner.wholeWithin && isSent(source.path, extentOf(unit).first)))
      continue;
    const share = rank > 0 || manner.onlyUnseen ? SHARE.other : shareOfBest;
    const isRival = find.score >= (best?.score ?? 0) * RIVAL;
    const room = !isRival ? left - budget * (1 - (manner.wholeWithin ?? 1)) : left;
    const intact = manner.wholeWithin ? wholeDefinition(find, layout, room, quest.addsMember) : undefined;
    const lines =
      intact ?? bestLines(find, rank, Math.max(MIN_ALLOWANCE, Math.min(room, budget * share)), choice);
    const excerpt = { source, lines, reason: reasonFor(find, quest) };
    // Part of a function invites a rewrite that loses the rest.
    const isWhole = intact?.every((line) => !isSent(source.path, line)) ?? false;
    const isWanted = rank < strong && (!manner.wholeWithin || isWhole || (isRival && rank < 2));
    if (!add(excerpt, isWanted ? room : 0) || rank >= manner.followed) continue;
    for (const reference of await referencesOf(excerpt, find.focus, quest.matcher, library))
      add(reference, (budget * SHARE.reference) / (rank + 1));
  }
  // What the model still has keeps its share of the budget, or weaker matches would take its place.
  const isNew = ({ source, lines }: Excerpt): boolean =>
    lines.some((line) => saysSomething(source, line) && !isHeld(held, source, line));
  return [...sent.filter(isNew).map((excerpt) => layout.passageOf(excerpt)), ...missed.slice(0, RUNNERS_UP)];
}

/** Whether the model can still see a line, and its file is unchanged since. */
export function isHeld(held: readonly Evidence[], source: Source, index: number): boolean {
  return held.some(
    ({ path, hash, startLine, endLine }) =>
      path === source.path && hash === source.hash && startLine <= index + 1 && index < endLine,
  );
}

function saysSomething({ lines }: Source, index: number): boolean {
  return /[\w\u00c0-\uffff]/.test(lines[index] ?? '');
}

function bestLines(
  find: Find,
  rank: number,
  allowance: number,
  { layout, budget, manner, held }: Choice,
): number[] {
  const { source } = find;
  const room = allowance - layout.overhead(source);
  if (manner.onlyUnseen) return narrow(find, layout, room, (index) => isHeld(held, source, index));
  // A small file is easier to understand, and to edit, when it is seen whole.
  const all = rank < 2 ? whole(source, layout, Math.min(allowance, budget * SHARE.wholeFile)) : undefined;
  return all ?? narrow(find, layout, room);
}

function reasonFor({ unit, hits, named, reason }: Find, { matcher }: Quest): string {
  const name = unit.within.at(-1)?.name;
  const matched = matcher.terms.filter((_, index) => (hits.loose >>> index) & 1).map(({ text }) => text);
  return (
    reason ??
    (named ? `defines ${name}` : `${name ? `${name} ` : ''}matches ${matched.slice(0, 5).join(', ')}`)
  );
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
