import { posix } from 'node:path';
import { escapeRegExp } from '../../base/text';
import type { Workspace } from '../../workspace/ports';

const MOST_MATCHES = 200;
const SEARCH_MS = 1500;
const FOLDER_MODULE = /^(?:index|__init__|mod)$/;

/** The name by which other files import this one. */
function moduleName(path: string): string {
  const { dir, name } = posix.parse(path);
  return FOLDER_MODULE.test(name) && dir ? posix.basename(dir) : name;
}

/** Files with a line that looks like an import of one of `paths`, the nearest first. None if that takes long. */
export async function importersOf(
  workspace: Workspace,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const names = paths.map((path) => escapeRegExp(moduleName(path)));
  const found = await workspace
    .search({
      patterns: [
        `\\b(import|from|require|use|include)\\b.{0,200}[^A-Za-z0-9_](${names.join('|')})([^A-Za-z0-9_]|$)`,
      ],
      regex: true,
      maxPerFile: 1,
      maxMatches: MOST_MATCHES,
      signal: AbortSignal.any([signal, AbortSignal.timeout(SEARCH_MS)]),
    })
    .catch(() => undefined);
  const distance = (path: string): number =>
    Math.min(...paths.map((to) => posix.relative(path, to).split('/').length));
  return (found?.matches ?? []).map(({ path }) => path).sort((one, other) => distance(one) - distance(other));
}
