/** Chooses which finds are sent. */
import type { Evidence } from '../context/item';
import { COMMENT } from './declarations';
import type { Definition, Library } from './library';
import {
  costOf,
  type Layout,
  narrow,
  type Passage,
  range,
  type Snippet,
  whole,
  wholeDefinition,
} from './passages';
import { type Find, hasFooting } from './ranking';
import type { Findings } from './search';
import { DELEGATING_LINES, extentOf, isProductCode, type SourceFile, unitAt } from './source';
import { maskOf, type Subject } from './subject';
import { type Matcher, NO_HITS, type Criteria } from './survey';

/** A line that the prompt points at outranks whatever its words match, by this factor. */
const CONTEXT_LINES = 5;
const POINTED_AT = 1.5;
const NAMED_AHEAD = 1.1;
/** What a find keeps of its score in a second look, when its best line has been shown. */
const SEEN_IN_PART = 0.65;

/** The terms that say more than which file is meant. */
export function topicOf({ terms }: Subject): number {
  return maskOf(terms, 'name', 'phrase', 'proper', 'word', 'cognate');
}

export function findsWorthSending(
  subject: Subject,
  { places, sources, finds, criteria }: Findings,
  isAboutWorkspace: boolean,
): Find[] {
  const top = finds.reduce((most, { score }) => Math.max(most, score), 1);
  const lines = places.files.flatMap(({ path, line }) => {
    const source = sources.find((loaded) => loaded.path === path);
    return source && line !== undefined
      ? findAt(source, line, top * POINTED_AT, 'the line named in the prompt')
      : [];
  });
  const grounded =
    places.files.length > 0
      ? topicOf(subject) !== 0
      : hasFooting(subject, finds, criteria.weights, isAboutWorkspace);
  return grounded ? [...lines, ...finds] : lines;
}

/** The function that a prompt names is the one to change or blame, whatever else has more of its words. */
export function namedFirst(finds: readonly Find[]): Find[] {
  const ranked = finds.toSorted((a, b) => b.score - a.score);
  const named = ranked.find(
    (find) => find.named && find.unit.defines?.kind === 'function' && isProductCode(find.source.path),
  );
  const [best] = ranked;
  if (!best || !named || best.named || best.reason) return ranked;
  return ranked.map((find) => (find === named ? { ...find, score: best.score * NAMED_AHEAD } : find));
}

/** A find, moved to the best of its lines that the model has not seen. */
export function unseen(find: Find, held: readonly Evidence[]): Find[] {
  const { source, unit, focus, score } = find;
  if (!isHeld(held, source, focus)) return [find];
  const cues = find.cues.map((cue, offset) =>
    isHeld(held, source, unit.first + offset) || !/\w/.test(source.lines[unit.first + offset] ?? '')
      ? 0
      : cue + 1 / (1 + Math.abs(unit.first + offset - focus)),
  );
  const best = Math.max(...cues);
  return best > 0
    ? [{ ...find, cues, focus: unit.first + cues.indexOf(best), score: score * SEEN_IN_PART }]
    : [];
}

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
  readonly criteria: Criteria;
  readonly layout: Layout;
  readonly library: Library;
  readonly manner: Manner;
  readonly held: readonly Evidence[];
  readonly budget: number;
}

/** Shares the budget among the best finds. The passages that fit come first, best first. */
export async function select(choice: Choice): Promise<Passage[]> {
  const { finds, criteria, layout, library, manner, held, budget } = choice;
  const ranked = distinct(finds, Math.floor(budget / TOKENS_PER_FIND) + RUNNERS_UP);
  const [best] = ranked;
  const bar = best?.named && !criteria.wantsUses ? manner.barBesideDefinition : manner.bar;
  const strong = ranked.filter(({ score }) => score >= (best?.score ?? 0) * bar).length;
  const shareOfBest = strong > 2 && !manner.wholeWithin ? SHARE.best : SHARE.unrivalled;
  const sent: Snippet[] = [];
  const missed: Passage[] = [];
  let left = budget;
  const isSent = (path: string, line: number): boolean =>
    sent.some(({ source, lines }) => source.path === path && lines.includes(line));
  const add = (excerpt: Snippet, limit: number): boolean => {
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
    // Shown only the head of the class to change, a model invents its members.
    const withSiblings = criteria.addsMember || (find.named && unit.defines?.kind === 'class');
    const intact = manner.wholeWithin ? wholeDefinition(find, layout, room, withSiblings) : undefined;
    const lines =
      intact ?? bestLines(find, rank, Math.max(MIN_ALLOWANCE, Math.min(room, budget * share)), choice);
    const excerpt = { source, lines, reason: reasonFor(find, criteria) };
    // Part of a function invites a rewrite that loses the rest.
    const isWhole = intact?.every((line) => !isSent(source.path, line)) ?? false;
    const isWanted = rank < strong && (!manner.wholeWithin || isWhole || (isRival && rank < 2));
    if (!add(excerpt, isWanted ? room : 0) || rank >= manner.followed) continue;
    for (const reference of await referencesOf(excerpt, find.focus, criteria.matcher, library))
      add(reference, (budget * SHARE.reference) / (rank + 1));
  }
  // What the model still has keeps its share of the budget, or weaker matches would take its place.
  const isNew = ({ source, lines }: Snippet): boolean =>
    lines.some((line) => saysSomething(source, line) && !isHeld(held, source, line));
  return [...sent.filter(isNew).map((excerpt) => layout.passageOf(excerpt)), ...missed.slice(0, RUNNERS_UP)];
}

/** Whether the model can still see a line, and its file is unchanged since. */
function isHeld(held: readonly Evidence[], source: SourceFile, index: number): boolean {
  return held.some(
    ({ path, hash, startLine, endLine }) =>
      path === source.path && hash === source.hash && startLine <= index + 1 && index < endLine,
  );
}

function saysSomething({ lines }: SourceFile, index: number): boolean {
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

function reasonFor({ unit, hits, named, reason }: Find, { matcher }: Criteria): string {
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

const MAX_REFERENCES = 2;
const MAX_NAMES = 8;
const MAX_DEFINITION_LINES = 14;
const CONSTANT = /^[A-Z][A-Z\d_]+$|^default[A-Z]/;

/**
 * The short definitions that an excerpt leans on: the value of a constant, the body of a helper.
 * Only those are followed that the prompt bears on, by their name or by the line that uses them.
 */
export async function referencesOf(
  excerpt: Snippet,
  focus: number,
  matcher: Matcher,
  library: Library,
): Promise<Snippet[]> {
  if (excerpt.source.format !== 'code') return [];
  const names = namesUsed(excerpt, focus, matcher).slice(0, MAX_NAMES);
  const definitions = await library.definitionsOf(names, excerpt.source, {
    isWorthPass: (name) => /^[A-Z]+_/.test(name),
  });
  const found = names.flatMap((name): Snippet[] => {
    const [defined] = definitions.get(name) ?? [];
    const definition = defined ? linesOf(defined) : valueOf(name, excerpt.source);
    if (!definition || definition.lines.length > MAX_DEFINITION_LINES) return [];
    const shown =
      definition.source === excerpt.source && definition.lines.some((line) => excerpt.lines.includes(line));
    return shown ? [] : [{ ...definition, reason: `defines ${name}, which ${excerpt.source.path} uses` }];
  });
  return found.slice(0, MAX_REFERENCES);
}

/** Constants on the lines that match or follow a match; then other names, from the best lines only. */
function namesUsed({ source, lines }: Snippet, focus: number, matcher: Matcher): string[] {
  const code = lines.filter((index) => !COMMENT.test(source.lines[index] ?? ''));
  const nearest = code.toSorted((a, b) => Math.abs(a - focus - 0.5) - Math.abs(b - focus - 0.5));
  const matches = (text: string | undefined): boolean => matcher.hitsIn(text ?? '').loose !== 0;
  const names = nearest.flatMap((index) => {
    const line = source.lines[index] ?? '';
    const best = (index >= focus && index <= focus + 1) || code.length <= DELEGATING_LINES;
    if (!best && !matches(line) && !matches(source.lines[index - 1])) return [];
    const used = line.match(/\b[A-Za-z_]\w{3,60}\b/g) ?? [];
    return used.filter((name) => CONSTANT.test(name) || (best && /[a-z][A-Z_]/.test(name) && matches(name)));
  });
  return [...new Set(names)];
}

type Lines = Omit<Snippet, 'reason'>;

function linesOf({ source, unit }: Definition): Lines {
  const { startLine = 1, endLine = 1 } = unit.defines ?? {};
  return { source, lines: range(startLine - 1, endLine - 1) };
}

/** The line that gives a local variable, a field or an option its literal value. */
function valueOf(name: string, source: SourceFile): Lines | undefined {
  const assignment = new RegExp(String.raw`\b${name}(?: = |: )(?:[1-9]|['"].+['"]|\[.+\])`);
  const index = source.lines.findIndex((line) => assignment.test(line.slice(0, 200)) && !COMMENT.test(line));
  return index < 0 ? undefined : { source, lines: [index] };
}

/** The place that `path:line` points at, if the file is that long. */
export function findAt(source: SourceFile, line: number, score: number, reason: string): Find[] {
  const focus = line - 1;
  if (source.lines[focus] === undefined) return [];
  const own = unitAt(source, focus);
  const unit =
    own && (own.within.at(-1)?.kind === 'function' || own.last - own.first > 2)
      ? own
      : {
          first: Math.max(0, focus - CONTEXT_LINES),
          last: Math.min(source.lines.length - 1, focus + CONTEXT_LINES),
          within: [],
          defines: undefined,
        };
  const cues = range(unit.first, unit.last).map((index) => Number(index === focus));
  return [{ source, unit, focus, cues, hits: NO_HITS, named: false, score, reason }];
}
