/** One pass over the workspace, which finds the files worth reading and what each term is worth. */
import { posix } from 'node:path';
import type { Occurrence } from '../workspace/ports';
import type { Library } from './library';
import { COPY_PRIOR, copyTest, isBuilt } from './source';
import type { Role, Shape, Term } from './subject';
import { isIrregular, stem, wordsOf } from './vocabulary';

/** Shorter stems begin or end too many other words: `port` in `export`. */
const SAFE_LENGTH = 5;

/** Which terms a text holds, as masks with one bit for each term. */
export interface Hits {
  /** The term itself, in any inflection or case. */
  readonly exact: number;
  /** That, or a synonym, or a longer word that begins with it. */
  readonly loose: number;
}

export const NO_HITS: Hits = { exact: 0, loose: 0 };

export function union(a: Hits, b: Hits): Hits {
  return { exact: a.exact | b.exact, loose: a.loose | b.loose };
}

/** Finds the terms of a prompt in text, however the code spells them. */
export class Matcher {
  private readonly regex: RegExp;
  private readonly known = new Map<string, Hits>();

  constructor(readonly terms: readonly Term[]) {
    this.regex = new RegExp(patternFor(terms), 'g');
  }

  hitsIn(text: string): Hits {
    let hits = NO_HITS;
    for (const match of text.match(this.regex) ?? []) hits = union(hits, this.classify(match));
    return hits;
  }

  /** The terms that stand right beside another, as in `view cache` or `maxPayload`. */
  phrasesIn(text: string): Hits {
    let phrases = NO_HITS;
    let previous = NO_HITS;
    let end = -Infinity;
    for (const { 0: match, index } of text.matchAll(this.regex)) {
      const hits = this.classify(match);
      if (index - end <= 1 && hits.loose & ~previous.loose && previous.loose & ~hits.loose) {
        phrases = union(phrases, union(previous, hits));
      }
      [previous, end] = [hits, index + match.length];
    }
    return phrases;
  }

  /** The terms that one match stands for. */
  classify(match: string): Hits {
    let hits = this.known.get(match);
    if (!hits) this.known.set(match, (hits = this.judge(match)));
    return hits;
  }

  private judge(match: string): Hits {
    const words = wordsOf(match);
    const joined = words.join('');
    const stems = words.map(stem);
    let exact = 0;
    let loose = 0;
    this.terms.forEach(({ key, role, synonyms, words: { length } }, index) => {
      if (length > 1 ? joined === key || joined === `${key}s` : stems.includes(key)) exact |= 1 << index;
      const longer =
        key.length >= 4 && (joined.startsWith(key) || words.some((word) => word.startsWith(key)));
      if (longer && role === 'cognate') exact |= 1 << index;
      if (longer || synonyms.some((synonym) => stems.includes(synonym))) loose |= 1 << index;
    });
    return { exact, loose: exact | loose };
  }
}

/** Means the same to ripgrep and to JavaScript. */
function patternFor(terms: readonly Term[]): string {
  const names = terms.filter(({ words }) => words.length > 1).flatMap(spellings);
  const numbers = terms.map(({ key }) => key).filter((key) => /^\d+$/.test(key));
  const roots = terms
    .filter(({ key }) => !numbers.includes(key))
    .flatMap(({ key, synonyms, words }) =>
      words.length > 1 ? synonyms : [key, ...synonyms, ...words.filter(isIrregular)],
    )
    .map((key) => key.replace(/(?<=...)(?:y|iz)$/, ''));
  const short = roots.filter((root) => root.length < SAFE_LENGTH);
  const long = roots.filter((root) => root.length >= SAFE_LENGTH);
  const upper = roots.map((root) => root.toUpperCase());
  return [
    oneOf('', names, '[a-zA-Z0-9]*'),
    oneOf('', [...long, ...roots.map(capitalized)], '[a-z]*'),
    oneOf(String.raw`(?:\b|_)`, short, '[a-z]*'),
    oneOf(String.raw`\b`, numbers, String.raw`\b`),
    oneOf('', upper, String.raw`(?:[A-Z]*\b|[A-Z]*_)?`),
  ]
    .flat()
    .join('|');
}

/** Terms hold only letters, digits, spaces, `_`, `-` and `.`. */
function oneOf(before: string, texts: readonly string[], after: string): string[] {
  const longestFirst = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return texts.length > 0 ? [`${before}(?:${longestFirst.join('|').replaceAll('.', '[.]')})${after}`] : [];
}

function spellings({ text, words }: Term): string[] {
  if (/^\d/.test(text)) return [text];
  if (text.includes(' ')) return [text, text.toLowerCase(), capitalized(text)];
  const pascal = words.map(capitalized).join('');
  const snake = words.join('_');
  const camel = pascal.charAt(0).toLowerCase() + pascal.slice(1);
  const joined = words.join('');
  const header = words.map(capitalized).join('-');
  return [
    text,
    camel,
    pascal,
    snake,
    snake.toUpperCase(),
    words.join('-'),
    header,
    joined,
    joined.toUpperCase(),
  ];
}

function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** A place is a stretch of this many lines: about a short function. */
const PLACE_LINES = 12;
const MAX_PLACES_KEPT = 12;
/** JavaScript this long was put together by a tool, whatever its name. */
const BUNDLE_LINES = 6000;

/** What is remembered of a file that matched: little, because there may be 200,000. */
export interface Sighting {
  readonly path: string;
  readonly prior: number;
  /** The sets of terms that occur close together. */
  readonly together: readonly Hits[];
  /** The terms that are given a literal value, if the prompt asks for one. */
  readonly valued: Hits;
  readonly matches: number;
}

interface Place {
  readonly number: number;
  exact: number;
  loose: number;
}

interface Meaning {
  readonly hits: Hits;
  readonly hasValue: boolean;
}

export interface Survey {
  readonly sightings: readonly Sighting[];
  readonly frequencies: Frequencies;
}

/** One pass over the workspace: where the terms are, and how common each is. */
export async function survey(
  library: Library,
  matcher: Matcher,
  shape: Shape | undefined,
  priorOf: (path: string) => number,
): Promise<Survey> {
  const sightings: Sighting[] = [];
  const frequencies = { exact: matcher.terms.map(() => 0), loose: matcher.terms.map(() => 0), places: 0 };
  const meaningOf = interpreter(matcher, shape);
  const onFile = (path: string, matches: readonly Occurrence[]): void => {
    const places: Place[] = [];
    let valued = NO_HITS;
    for (const { line, text } of matches) {
      const { hits, hasValue } = meaningOf(text);
      if (!hits.loose) continue;
      if (hasValue) valued = union(valued, hits);
      const number = Math.floor(line / PLACE_LINES);
      let place = places.at(-1);
      if (place?.number !== number) places.push((place = { number, exact: 0, loose: 0 }));
      place.exact |= hits.exact;
      place.loose |= hits.loose;
    }
    if (places.length === 0) return;
    const isBundle = (matches.at(-1)?.line ?? 0) > BUNDLE_LINES && /\.[cm]?js$/.test(path);
    const prior = priorOf(path) * (isBundle ? COPY_PRIOR : 1);
    // Copies and tests would make a rare name look common.
    const share = prior < 0.65 || isBuilt(path) ? 0.2 : 1;
    frequencies.places += places.length * share;
    for (const { exact, loose } of places) {
      tally(frequencies.exact, exact, share);
      tally(frequencies.loose, loose, share);
    }
    sightings.push({ path, prior, together: closeTogether(places), valued, matches: matches.length });
  };
  // Vague words would be most of the matches, and tell the least.
  const telling = matcher.terms.filter(({ role }) => role !== 'vague');
  const terms = patternFor(telling.length > 0 ? telling : matcher.terms);
  const pattern = shape?.value ? `(?:${terms})(?:${shape.value.suffix})?` : terms;
  if (terms !== '') await library.scan(pattern, onFile);
  return { sightings, frequencies };
}

/** Reads a match: a term, and perhaps the start of a value given to it. The same few recur all over a tree. */
function interpreter(matcher: Matcher, shape: Shape | undefined): (match: string) => Meaning {
  const suffix = shape?.value && new RegExp(shape.value.suffix);
  const known = new Map<string, Meaning>();
  return (match) => {
    let meaning = known.get(match);
    if (!meaning) {
      const end = suffix ? match.search(suffix) : -1;
      meaning = { hits: matcher.classify(end > 0 ? match.slice(0, end) : match), hasValue: end > 0 };
      known.set(match, meaning);
    }
    return meaning;
  };
}

function tally(counts: number[], mask: number, share: number): void {
  for (let index = 0; mask >>> index !== 0; index += 1) {
    if ((mask >>> index) & 1) counts[index] = (counts[index] ?? 0) + share;
  }
}

/** Joins each place with the next, and drops the sets that another contains. */
function closeTogether(places: readonly Place[]): Hits[] {
  const contains = (a: Hits, b: Hits): boolean => (b.exact & ~a.exact) === 0 && (b.loose & ~a.loose) === 0;
  let kept: Hits[] = [];
  for (const [index, place] of places.entries()) {
    const next = places[index + 1];
    const hits = union(place, next?.number === place.number + 1 ? next : NO_HITS);
    if (kept.some((other) => contains(other, hits))) continue;
    kept = kept.filter((other) => !contains(hits, other));
    kept.push(kept.length < MAX_PLACES_KEPT ? hits : union(hits, kept.pop() ?? NO_HITS));
  }
  return kept;
}

const FEW_FILES = 4;
/** Files scored before other work gets a turn. */
const BATCH = 500;
/** Standings, against 1 for a source file. */
const IN_NAMED_FOLDER = 1.5;
const NAMED_FILE = 2;
/** The share of the best file's score that another needs. */
const WORTH_READING = 0.35;

interface Candidate {
  readonly path: string;
  readonly prior: number;
}

/** Names that so many files use that the one defining them might not be read. */
export function widespreadNames({ sightings }: Survey, terms: readonly Term[]): string[] {
  const filesWith = (index: number): number =>
    sightings.filter(({ together }) => together.some(({ exact }) => (exact >>> index) & 1)).length;
  return terms
    .filter(({ role }, index) => role === 'name' && filesWith(index) > FEW_FILES)
    .map(({ text }) => text);
}

/** The files worth reading: those that the prompt names, then the best `count`, less a build's copies. */
export async function shortlist(
  { sightings }: Survey,
  criteria: Criteria,
  places: Places,
  definers: ReadonlySet<string>,
  count: number,
  isWide: boolean,
): Promise<Candidate[]> {
  const isCopy = copyTest(sightings.map(({ path }) => path));
  let scored: (Candidate & { score: number })[] = [];
  for (let start = 0; start < sightings.length; start += BATCH) {
    await new Promise(setImmediate);
    for (const sighting of sightings.slice(start, start + BATCH)) {
      const { path, prior: own } = sighting;
      const inNamedFolder = places.folders.some((folder) => path.startsWith(`${folder}/`));
      const prior = inNamedFolder && own > 0 ? IN_NAMED_FOLDER : own * (isCopy(path) ? COPY_PRIOR : 1);
      const worth = worthOf(sighting, criteria) + (definers.has(path) ? criteria.weights.total : 0);
      scored.push({ path, prior, score: prior * worth });
    }
    scored = scored.sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1)).slice(0, count * 10);
  }

  const chosen = new Map(places.files.map(({ path }) => [path, { path, prior: NAMED_FILE }]));
  const limit = chosen.size + count;
  const names = new Set<string>();
  for (const { path, prior, score } of scored) {
    if (chosen.size === limit || score <= (isWide ? 0 : WORTH_READING) * (scored[0]?.score ?? 0)) break;
    const name = posix.basename(path).replace(/\..*/, '');
    const repeats = (isCopy(path) || isBuilt(path)) && names.has(name);
    if (!repeats && !chosen.has(path)) chosen.set(path, { path, prior });
    names.add(name);
  }
  return [...chosen.values()];
}

function worthOf(
  { path, together, valued, matches }: Sighting,
  { matcher, weights, shape }: Criteria,
): number {
  const inPath = matcher.hitsIn(path);
  const closest = Math.max(...together.map((hits) => weights.of(union(hits, inPath))));
  const elsewhere = 0.2 * weights.of(together.reduce(union)) + 0.2 * Math.log(matches);
  return (
    closest + elsewhere + 0.5 * weights.of(inPath) + 0.6 * (shape?.value?.certainty ?? 0) * weights.of(valued)
  );
}

/** What ranking knows of the prompt. */
export interface Criteria {
  readonly matcher: Matcher;
  readonly weights: Weights;
  readonly shape: Shape | undefined;
  readonly wantsUses: boolean;
  /** `Cache` in `Cache.copy`: it says where, and its member says what. */
  readonly owners: readonly string[];
  readonly addsMember: boolean;
}

/** The files and folders that a prompt names. */
export interface Places {
  readonly files: readonly { path: string; line: number | undefined }[];
  readonly folders: readonly string[];
  /** The prompt names folders, and nothing to look for in them. */
  readonly onlyListed: boolean;
  /** Every file of the workspace, unless the prompt names no place. */
  readonly all: readonly string[];
  /** File names that the workspace does not have. */
  readonly missing: readonly string[];
}

const BY_ROLE = {
  name: 1.3,
  phrase: 1.3,
  proper: 1.1,
  word: 1,
  cognate: 1,
  guess: 1,
  measure: 1,
  part: 0.4,
  path: 0.25,
  vague: 0.35,
} as const;
/** Vague words are not counted, but taken to be in this share of all places. */
const VAGUE_SHARE = 0.15;
const GUESSES: readonly Role[] = ['guess', 'measure'];
/** A plain word is often rare only because code has another for it. */
const MOST_FOR_WORD = 3;
const OWN_NAME = 0.2;
const INHERITED = 0.8;
const LOOSE = 0.7;
/** Keeps rarity meaningful in a workspace of a few lines. */
const MIN_PLACES = 40;

/** In how many places each term was seen, and how many places held any. */
export interface Frequencies {
  readonly exact: readonly number[];
  readonly loose: readonly number[];
  readonly places: number;
}

/** What finding each term is worth: the rarer in this workspace, the more. */
export class Weights {
  /** The worth of a place that held every term. */
  readonly total: number;
  private readonly exact: number[];
  private readonly loose: number[];

  constructor(terms: readonly Term[], frequencies: Frequencies, projectWords: readonly string[]) {
    const weigh = (counts: readonly number[]): number[] =>
      terms.map((term, index) => {
        const count = term.role === 'vague' ? frequencies.places * VAGUE_SHARE : (counts[index] ?? 0);
        const measured = Math.log(1 + (frequencies.places + MIN_PLACES) / (2 + count));
        const rarity = term.role === 'word' ? Math.min(measured, MOST_FOR_WORD) : measured;
        // "How does Express route?" is not about the places that say Express.
        if (term.role !== 'name' && term.words.every((word) => projectWords.includes(word)))
          return rarity * OWN_NAME;
        return rarity * BY_ROLE[term.role] * (term.inherited ? INHERITED : 1);
      });
    this.exact = weigh(frequencies.exact);
    this.loose = weigh(frequencies.loose).map((weight) => weight * LOOSE);
    const isGuess = ({ role }: Term, index: number): boolean =>
      GUESSES.includes(role) || (role === 'cognate' && frequencies.loose[index] === 0);
    this.total = terms.reduce(
      (sum, term, index) => sum + (isGuess(term, index) ? 0 : (this.exact[index] ?? 0)),
      0,
    );
  }

  of({ exact, loose }: Hits): number {
    let sum = 0;
    for (let index = 0; loose >>> index !== 0; index += 1) {
      if ((loose >>> index) & 1) sum += ((exact >>> index) & 1 ? this.exact : this.loose)[index] ?? 0;
    }
    return sum;
  }
}
