import { posix } from 'node:path';
import { ReinsError } from '../base/errors';
import type { Workspace } from './ports';

const MIN_LIKENESS = 0.5;

/** The error for a path that leads nowhere. It names the files most likely meant. */
export async function missingFile(workspace: Workspace, path: string): Promise<ReinsError> {
  return missingPath(path, await workspace.files());
}

export function missingPath(path: string, existing: readonly string[]): ReinsError {
  // Such a name is listed with U+FFFD for its stray bytes, and nothing on disk has that name.
  if (path.includes('\ufffd') && existing.includes(path)) {
    const cause = `${path} cannot be opened, because its name is not valid UTF-8.`;
    return new ReinsError('bad_path', cause, 'Ask the user to rename it.');
  }
  const nearest = nearestPaths(path, existing);
  const cure =
    nearest.length > 0 ? `Did you mean ${nearest.join(' or ')}?` : 'Use find_files to see what does.';
  return new ReinsError('not_found', `${path} does not exist.`, cure);
}

/** Up to three paths with a like name, the best first. The folder only settles close cases. */
export function nearestPaths(path: string, existing: readonly string[]): string[] {
  const wanted = path.replaceAll('\\', '/').toLowerCase();
  const likeName = likenessTo(stemOf(wanted));
  const likePath = likenessTo(wanted);
  const ranked = existing
    .flatMap((candidate) => {
      const lower = candidate.toLowerCase();
      // `utils.ts` may well mean `utils/index.ts`.
      const name = Math.max(likeName(stemOf(lower)), 0.8 * likeName(stemOf(posix.dirname(lower))));
      return name < MIN_LIKENESS ? [] : [{ candidate, score: name + likePath(lower) / 2 }];
    })
    .sort((a, b) => b.score - a.score);
  const best = ranked[0]?.score ?? 0;
  return ranked
    .slice(0, 3)
    .filter(({ score }) => score >= 0.8 * best)
    .map(({ candidate }) => candidate);
}

function stemOf(path: string): string {
  return posix.basename(path, posix.extname(path));
}

/** The share of letter pairs in common, from 0 to 1. A pair has no order, which forgives swapped letters. */
function likenessTo(wanted: string): (text: string) => number {
  const wantedPairs = pairsOf(wanted);
  return (text) => {
    const pairs = pairsOf(text);
    let shared = 0;
    for (const pair of pairs) if (wantedPairs.has(pair)) shared += 1;
    return (2 * shared) / (pairs.size + wantedPairs.size);
  };
}

function pairsOf(text: string): Set<number> {
  const pairs = new Set<number>();
  for (let index = 0, previous = 0; index <= text.length; index += 1) {
    const code = text.charCodeAt(index) || 0;
    pairs.add((Math.min(previous, code) << 16) | Math.max(previous, code));
    previous = code;
  }
  return pairs;
}
