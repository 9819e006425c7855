import { posix } from 'node:path';
import type { Workspace } from '../host/ports';
import { NO_HITS, union, type Hits, type Matcher } from './matcher';
import { formatOf } from './outline';
import { isBuilt } from './standing';
import type { Frequencies, Weights } from './weights';

/** A place is a stretch of this many lines: about a short function. */
const PLACE_LINES = 12;
const MAX_PLACES_KEPT = 12;
const BUILT_STANDING = 0.45;

/** What is remembered of a file that matched: little, because there may be 200,000. */
interface Sighting {
  readonly path: string;
  readonly standing: number;
  readonly anywhere: Hits;
  /** The sets of terms that occur close together. */
  readonly together: readonly Hits[];
  readonly matches: number;
}

export interface Survey {
  readonly sightings: readonly Sighting[];
  readonly frequencies: Frequencies;
}

export interface Candidate {
  readonly path: string;
  readonly standing: number;
}

/** One pass over the workspace: where the terms are, and how common each is. */
export async function survey(
  workspace: Workspace,
  matcher: Matcher,
  standingOf: (path: string) => number,
  signal: AbortSignal,
): Promise<Survey> {
  const sightings: Sighting[] = [];
  const frequencies = { exact: matcher.terms.map(() => 0), loose: matcher.terms.map(() => 0), places: 0 };
  const onFile = (path: string, matches: readonly { line: number; text: string }[]): void => {
    const places = new Map<number, Hits>();
    for (const { line, text } of matches) {
      const hits = matcher.classify(text);
      const place = Math.floor(line / PLACE_LINES);
      if (hits.loose) places.set(place, union(places.get(place) ?? NO_HITS, hits));
    }
    if (places.size === 0) return;
    const standing = standingOf(path);
    // Copies and tests would make a rare name look common.
    const share = standing < 0.65 || isBuilt(path) ? 0.2 : 1;
    frequencies.places += places.size * share;
    for (const { exact, loose } of places.values()) {
      tally(frequencies.exact, exact, share);
      tally(frequencies.loose, loose, share);
    }
    const together = closeTogether(places);
    sightings.push({ path, standing, anywhere: together.reduce(union), together, matches: matches.length });
  };
  if (matcher.terms.length > 0) await workspace.scan(matcher.pattern, onFile, signal);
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

/** The files worth reading, best first, without the copies that a build made of them. */
export function shortlist(
  { sightings }: Survey,
  matcher: Matcher,
  weights: Weights,
  definers: ReadonlySet<string>,
  count: number,
): Candidate[] {
  const hasSource = sightings.some(
    ({ path, standing }) =>
      standing === 1 && !isBuilt(path) && path.includes('/') && formatOf(path) === 'code',
  );
  const scored = sightings.map(({ path, anywhere, together, matches, standing: own }) => {
    const standing = own * (hasSource && isBuilt(path) ? BUILT_STANDING : 1);
    const inPath = matcher.hitsIn(path);
    const closest = Math.max(...together.map((hits) => weights.of(union(hits, inPath))));
    const worth = closest + 0.2 * weights.of(anywhere) + 0.5 * weights.of(inPath) + 0.2 * Math.log(matches);
    return { path, standing, score: standing * (worth + (definers.has(path) ? weights.total : 0)) };
  });
  scored.sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
  const chosen: Candidate[] = [];
  const names = new Set<string>();
  for (const candidate of scored) {
    if (chosen.length === count || candidate.score <= 0.35 * (scored[0]?.score ?? 0)) break;
    const name = posix.basename(candidate.path).replace(/\..*/, '');
    if (!isBuilt(candidate.path) || !names.has(name)) chosen.push(candidate);
    names.add(name);
  }
  return chosen;
}
