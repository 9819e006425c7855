import { posix } from 'node:path';
import type { Term } from '../prompt/subject';
import { union } from './matcher';
import type { Places } from './places';
import type { Quest } from './ranking';
import { COPY_STANDING, copyTest, isBuilt } from './standing';
import type { Sighting, Survey } from './survey';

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
  readonly standing: number;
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
  quest: Quest,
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
      const { path, standing: own } = sighting;
      const inNamedFolder = places.folders.some((folder) => path.startsWith(`${folder}/`));
      const standing = inNamedFolder && own > 0 ? IN_NAMED_FOLDER : own * (isCopy(path) ? COPY_STANDING : 1);
      const worth = worthOf(sighting, quest) + (definers.has(path) ? quest.weights.total : 0);
      scored.push({ path, standing, score: standing * worth });
    }
    scored = scored.sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1)).slice(0, count * 10);
  }

  const chosen = new Map(places.files.map(({ path }) => [path, { path, standing: NAMED_FILE }]));
  const limit = chosen.size + count;
  const names = new Set<string>();
  for (const { path, standing, score } of scored) {
    if (chosen.size === limit || score <= (isWide ? 0 : WORTH_READING) * (scored[0]?.score ?? 0)) break;
    const name = posix.basename(path).replace(/\..*/, '');
    const repeats = (isCopy(path) || isBuilt(path)) && names.has(name);
    if (!repeats && !chosen.has(path)) chosen.set(path, { path, standing });
    names.add(name);
  }
  return [...chosen.values()];
}

function worthOf({ path, together, valued, matches }: Sighting, { matcher, weights, shape }: Quest): number {
  const inPath = matcher.hitsIn(path);
  const closest = Math.max(...together.map((hits) => weights.of(union(hits, inPath))));
  const elsewhere = 0.2 * weights.of(together.reduce(union)) + 0.2 * Math.log(matches);
  return (
    closest + elsewhere + 0.5 * weights.of(inPath) + 0.6 * (shape?.value?.certainty ?? 0) * weights.of(valued)
  );
}
