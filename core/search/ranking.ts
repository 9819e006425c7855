/** Scores the units of the shortlisted files. */
import { posix } from 'node:path';
import { COMMENT } from './declarations';
import { MAX_LINE_LENGTH, SLICE_LINES, type SourceFile, type Unit } from './source';
import { DEFAULT_LINE, maskOf, soundsGeneral, type Subject } from './subject';
import { type Hits, type Matcher, NO_HITS, type Criteria, union, type Weights } from './survey';
import { isFiller, wordsOf } from './vocabulary';

/**
 * What the terms in each position add to a score, as multiples of their weight. Tuned with
 * benchmarks/questions/retrieval.ts.
 */
const WORTH = {
  onLine: 0.5,
  sideBySide: 0.2,
  givenValue: 2,
  nearby: 0.4,
  nearbyOrInHeading: 0.4,
  inUnit: 0.2,
  inPath: 0.15,
  inName: 0.25,
  asWholeName: 0.55,
  definedAsNamed: 1,
};
/** What a line's score is multiplied by. */
const FACTOR = {
  shaped: 2,
  shapedBelow: 1.4,
  comment: 0.85,
  secondPlace: 0.85,
  namesake: 2,
  type: 0.8,
  repeated: 0.93,
  symbol: 2.2,
};
/** Terms further from a line than this are not about it. */
const NEAR_LINES = 5;
/** A long unit may hold a second place, this far from its best. */
const APART_LINES = 20;
const MAX_FINDS_PER_FILE = 40;
/** A longer line, such as a whole paragraph, holds many words by chance. */
const USUAL_WIDTH = 120;
/** Lines that only pass a name along: imports, re-exports, badges, links in a table of contents. */
const FORWARDING =
  /^\s*(?:import\b|from \S+ import|export (?:\*|\{|type \{)|#include|use |[-*+] \[[^\]]*\]\(#|\[[^\]]*\]: |\[?!\[)|^(?:(?:const|var|let) [^=]+=|\}? ?=) require\(|^(?:module\.)?exports[.\w]* = [A-Za-z][\w.]*;?$|^ {2}"(?:homepage|funding|url)": "http/;

/** A place that matches the prompt. */
export interface Find {
  readonly source: SourceFile;
  readonly unit: Unit;
  /** The index of its best line. */
  readonly focus: number;
  /** How well each line of the unit matches. */
  readonly cues: readonly number[];
  /** The terms that it was scored on. */
  readonly hits: Hits;
  /** It is the definition of something that the prompt names. */
  readonly named: boolean;
  readonly score: number;
  /** Why it was chosen, if not for its words. */
  readonly reason?: string;
}

/** The terms in the names that a unit lies under. They hold for each of its lines. */
interface Heading {
  readonly name: string;
  readonly inName: Hits;
  /** In the path, and in every enclosing name. */
  readonly all: Hits;
}

/** `defined` has the lines on which the editor says that a name in the prompt is defined. */
export async function findsIn(
  source: SourceFile,
  prior: number,
  criteria: Criteria,
  defined: readonly number[] = [],
): Promise<Find[]> {
  const inPath = criteria.matcher.hitsIn(source.path);
  const stemOfPath = posix.basename(source.path).replace(/\..*/, '');
  // In `uniqueItems.ts`, the functions are `uniqueItems` although none has that name.
  const isNamesake =
    isNamed(stemOfPath, criteria.matcher) &&
    !source.units.some(({ defines }) => isNamed(defines?.name ?? '', criteria.matcher));
  const finds: Find[] = [];
  let nextPause = 0;
  for (const unit of source.units) {
    if (unit.first >= nextPause) {
      nextPause += SLICE_LINES;
      await new Promise(setImmediate);
    }
    const [best, ...others] = linesIn(source, unit, inPath, criteria)
      .map((find) => (!find.named && defined.includes(find.focus) ? asDefinition(find) : find))
      .sort((a, b) => b.score - a.score);
    if (!best) continue;
    finds.push({ ...best, score: best.score * prior * factorOfKind(best, isNamesake) });
    const second = others.find(({ focus }) => Math.abs(focus - best.focus) > APART_LINES);
    if (second) finds.push({ ...second, score: second.score * prior * FACTOR.secondPlace });
  }
  const repeats = new Map<number, number>();
  return finds
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_FINDS_PER_FILE)
    .map((find) => {
      // One more place of a file with the very same terms says less than a first one elsewhere.
      const before = find.named ? 0 : (repeats.get(find.hits.loose) ?? 0);
      repeats.set(find.hits.loose, before + 1);
      return { ...find, score: find.score * FACTOR.repeated ** before };
    });
}

function factorOfKind({ source, unit, named }: Find, isNamesake: boolean): number {
  const kind = unit.within.at(-1)?.kind;
  if (kind === 'function' && isNamesake) return FACTOR.namesake;
  return kind === 'type' && !named && !source.path.endsWith('.d.ts') ? FACTOR.type : 1;
}

function asDefinition(find: Find): Find {
  return { ...find, named: true, score: find.score * FACTOR.symbol, reason: 'defined here, says the editor' };
}

/** An owner is meant only where it is to get a new member, and then not its namesake in another case. */
function isMeant(name: string, { owners, addsMember, matcher }: Criteria): boolean {
  const isOwner = owners.some((owner) => owner.toLowerCase() === name.toLowerCase());
  return isOwner ? addsMember && owners.includes(name) : isNamed(name, matcher);
}

/** One find for each line of the unit that matches. */
function linesIn(source: SourceFile, unit: Unit, inPath: Hits, criteria: Criteria): Find[] {
  const { matcher, weights } = criteria;
  const lines = source.lines
    .slice(unit.first, unit.last + 1)
    .map((line) => (line.length > MAX_LINE_LENGTH ? '' : line));
  const lineHits = lines.map((line) => {
    const hits = matcher.hitsIn(line);
    return hits.loose && !criteria.wantsUses && FORWARDING.test(line) ? NO_HITS : hits;
  });
  const anywhere = lineHits.reduce(union, NO_HITS);
  if (!anywhere.loose) return [];

  const name = unit.within.at(-1)?.name ?? '';
  const enclosing = matcher.hitsIn(unit.within.map((entry) => entry.name).join(' '));
  const heading = { name, inName: matcher.hitsIn(name), all: union(inPath, enclosing) };
  const named = unit.defines !== undefined && isMeant(name, criteria);
  const ofName = (unit.defines ? 1 : 0.5) * (WORTH.inName + WORTH.asWholeName * shareMatched(name, matcher));
  const ofUnit =
    WORTH.inUnit * weights.of(union(anywhere, heading.all)) +
    WORTH.inPath * weights.of(inPath) +
    (criteria.wantsUses ? 0 : ofName + (named ? WORTH.definedAsNamed : 0)) * weights.of(heading.inName);
  const cues = lineHits.map(
    (hits, offset) =>
      wordCue(lines, offset, hits, heading, criteria) +
      valueCue(lines[offset] ?? '', hits, heading, criteria),
  );
  const vague = maskOf(matcher.terms, 'vague', 'measure');
  const telling = (2 ** matcher.terms.length - 1) ^ vague || vague;
  return cues.flatMap((cue, offset) => {
    if (cue === 0) return [];
    const near = lineHits
      .slice(Math.max(0, offset - NEAR_LINES), offset + NEAR_LINES + 1)
      .reduce(union, heading.inName);
    const hits = union(near, heading.all);
    const worth = ofUnit + cue + WORTH.nearby * weights.of(near) + WORTH.nearbyOrInHeading * weights.of(hits);
    const score = worth / (1 + 0.02 * Math.log(lines.length));
    return hits.loose & telling
      ? [{ source, unit, focus: unit.first + offset, cues, hits, named, score }]
      : [];
  });
}

function wordCue(
  lines: readonly string[],
  offset: number,
  hits: Hits,
  heading: Heading,
  { matcher, weights, shape }: Criteria,
): number {
  if (!hits.loose) return 0;
  const [line = '', ...below] = lines.slice(offset, offset + 3);
  // The terms that lead to the unit say less about where in it to look.
  const inHeading = weights.of({ exact: hits.exact, loose: hits.loose & heading.all.exact });
  const worth =
    WORTH.onLine * (weights.of(hits) - 0.4 * inHeading) +
    WORTH.sideBySide * weights.of(matcher.phrasesIn(line));
  const fits = (text: string): boolean => shape?.line.test(text) ?? false;
  const shaped = fits(line) ? FACTOR.shaped : below.some(fits) ? FACTOR.shapedBelow : 1;
  const ofShape = shaped ** (shape?.value?.certainty ?? 1);
  return (
    (worth * ofShape * (COMMENT.test(line) ? FACTOR.comment : 1)) /
    Math.max(1, Math.sqrt(line.length / USUAL_WIDTH))
  );
}

/** For a question about a value: `timeout = 500`, or `Default: 500` under the heading `timeout`. */
function valueCue(line: string, hits: Hits, heading: Heading, { matcher, weights, shape }: Criteria): number {
  if (!shape?.value) return 0;
  const names = hits.loose ? [...line.matchAll(shape.value.binding)].map(([, name = '']) => name) : [];
  if (heading.inName.loose && DEFAULT_LINE.test(line)) names.push(heading.name);
  const worths = names.map(
    (name) => weights.of(matcher.hitsIn(name)) * (0.4 + 0.6 * shareMatched(name, matcher)),
  );
  return WORTH.givenValue * shape.value.certainty * Math.max(0, ...worths);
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

/** Words that point at the workspace. Without one, a prompt may be a general question. */
const POINTS_HERE = /\b(?:where|which|this|it|our|we|my|I|here|default|happens|when|if|fix|add|change)\b/i;
/** The share of the prompt's weight that one place must hold. */
const NEEDED = { pointed: 0.2, severalWords: 0.3, oneWord: 0.55, onlyVague: 0.7, general: 0.6 };

function isSeveral(mask: number): boolean {
  return (mask & (mask - 1)) !== 0;
}

/** Whether the prompt is about this workspace, or only shares a word with it by chance. */
export function hasFooting(
  { prompt, terms }: Subject,
  finds: readonly Find[],
  weights: Weights,
  isExpected: boolean,
): boolean {
  const names = maskOf(terms, 'name', 'phrase');
  const telling = ~maskOf(terms, 'vague', 'measure');
  const pointed = isExpected || POINTS_HERE.test(prompt);
  const isGeneral = !isExpected && soundsGeneral(prompt);
  return finds.some(({ hits }) => {
    if (hits.exact & names) return true;
    const share = weights.of(hits) / weights.total;
    const words = hits.exact & telling;
    if (!(hits.loose & telling)) return isSeveral(hits.loose) && share >= NEEDED.onlyVague;
    if (isGeneral) return isSeveral(words) && share >= NEEDED.general;
    if (pointed) return share >= NEEDED.pointed;
    return words !== 0 && share >= (isSeveral(hits.loose & telling) ? NEEDED.severalWords : NEEDED.oneWord);
  });
}
