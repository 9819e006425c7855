import type { Occurrence } from '../../host/ports';
import type { Shape } from '../prompt/shapes';
import type { Library } from './library';
import { NO_HITS, union, type Hits, type Matcher, patternFor } from './matcher';
import { COPY_STANDING, isBuilt } from './standing';
import type { Frequencies } from './weights';

/** A place is a stretch of this many lines: about a short function. */
const PLACE_LINES = 12;
const MAX_PLACES_KEPT = 12;
/** JavaScript this long was put together by a tool, whatever its name. */
const BUNDLE_LINES = 6000;

/** What is remembered of a file that matched: little, because there may be 200,000. */
export interface Sighting {
  readonly path: string;
  readonly standing: number;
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
  standingOf: (path: string) => number,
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
    const standing = standingOf(path) * (isBundle ? COPY_STANDING : 1);
    // Copies and tests would make a rare name look common.
    const share = standing < 0.65 || isBuilt(path) ? 0.2 : 1;
    frequencies.places += places.length * share;
    for (const { exact, loose } of places) {
      tally(frequencies.exact, exact, share);
      tally(frequencies.loose, loose, share);
    }
    sightings.push({ path, standing, together: closeTogether(places), valued, matches: matches.length });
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
