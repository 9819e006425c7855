import type { Occurrence, Workspace } from '../../host/ports';
import type { Shape } from '../prompt/shapes';
import { NO_HITS, union, type Hits, type Matcher } from './matcher';
import { COPY_STANDING, isBuilt } from './standing';
import type { Frequencies } from './weights';

/** A place is a stretch of this many lines: about a short function. */
const PLACE_LINES = 12;
const MAX_PLACES_KEPT = 12;
/** JavaScript this long was put together by a tool, whatever its name. */
const BUNDLE_LINES = 6000;

/** What is remembered of a file that matched: little, because there may be 200,000. */
interface Sighting {
  readonly path: string;
  readonly standing: number;
  readonly anywhere: Hits;
  /** The sets of terms that occur close together. */
  readonly together: readonly Hits[];
  /** The terms that are given a literal value, if the prompt asks for one. */
  readonly valued: Hits;
  readonly matches: number;
}

export interface Survey {
  readonly sightings: readonly Sighting[];
  readonly frequencies: Frequencies;
}

/** One pass over the workspace: where the terms are, and how common each is. */
export async function survey(
  workspace: Workspace,
  matcher: Matcher,
  shape: Shape | undefined,
  standingOf: (path: string) => number,
  signal: AbortSignal,
): Promise<Survey> {
  const sightings: Sighting[] = [];
  const frequencies = { exact: matcher.terms.map(() => 0), loose: matcher.terms.map(() => 0), places: 0 };
  const given = shape?.value && new RegExp(shape.value.suffix);
  const pattern = given ? `(?:${matcher.pattern})(?:${given.source})?` : matcher.pattern;
  const onFile = (path: string, matches: readonly Occurrence[]): void => {
    const places = new Map<number, Hits>();
    let valued = NO_HITS;
    for (const { line, text } of matches) {
      const end = given ? text.search(given) : -1;
      const hits = matcher.classify(end > 0 ? text.slice(0, end) : text);
      if (end > 0) valued = union(valued, hits);
      const place = Math.floor(line / PLACE_LINES);
      if (hits.loose) places.set(place, union(places.get(place) ?? NO_HITS, hits));
    }
    if (places.size === 0) return;
    const isBundle = (matches.at(-1)?.line ?? 0) > BUNDLE_LINES && /\.[cm]?js$/.test(path);
    const standing = standingOf(path) * (isBundle ? COPY_STANDING : 1);
    // Copies and tests would make a rare name look common.
    const share = standing < 0.65 || isBuilt(path) ? 0.2 : 1;
    frequencies.places += places.size * share;
    for (const { exact, loose } of places.values()) {
      tally(frequencies.exact, exact, share);
      tally(frequencies.loose, loose, share);
    }
    const together = closeTogether(places);
    sightings.push({
      path,
      standing,
      anywhere: together.reduce(union),
      together,
      valued,
      matches: matches.length,
    });
  };
  if (matcher.terms.length > 0) await workspace.scan(pattern, onFile, signal);
  return { sightings, frequencies };
}

function tally(counts: number[], mask: number, share: number): void {
  for (let index = 0; mask >>> index !== 0; index += 1) {
    if ((mask >>> index) & 1) counts[index] = (counts[index] ?? 0) + share;
  }
}

/** Joins each place with the next, and drops the sets that another contains. */
function closeTogether(places: ReadonlyMap<number, Hits>): Hits[] {
  const contains = (a: Hits, b: Hits): boolean => (b.exact & ~a.exact) === 0 && (b.loose & ~a.loose) === 0;
  let kept: Hits[] = [];
  for (const [place, own] of places) {
    const hits = union(own, places.get(place + 1) ?? NO_HITS);
    if (kept.some((other) => contains(other, hits))) continue;
    kept = kept.filter((other) => !contains(hits, other));
    kept.push(kept.length < MAX_PLACES_KEPT ? hits : union(hits, kept.pop() ?? NO_HITS));
  }
  return kept;
}
