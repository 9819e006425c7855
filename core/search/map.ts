/** A short map of a repository: its languages, its layout, and the modules that the others lean on. */
import { posix } from 'node:path';
import { isBuilt, isProductCode, moduleOf } from './kinds';
import type { Library } from './library';
import type { Passage } from './passages';

export const MAP_LABEL = 'map of the repository';
/** A smaller project is taken in with one listing. */
const MIN_FILES = 30;
/** In a larger one, another pass would hold up the first request. */
const MAX_FILES_SCANNED = 5000;
const MOST = { languages: 3, folders: 10, modules: 5, names: 3 };
/** A folder with more than this share of the source is shown by its own folders. */
const CROWDED = 0.4;
const MAX_DEPTH = 3;
const TEST_FOLDER = /^(?:[^/]+\/)*?(?:tests?|specs?|__tests__)\//;
const IMPORT = String.raw`^(?:import |from \S+ import |use |#include "|\} from |.{1,80} = require\().{1,200}`;

/** It has no counts and lists by name, so an edit leaves it as it was, and the server's cache with it. */
export async function mapOf(library: Library): Promise<Passage[]> {
  const all = await library.files();
  const sources = all.filter((path) => isProductCode(path) && !isBuilt(path));
  if (sources.length < MIN_FILES) return [];
  const testFolders = all.flatMap((path) => TEST_FOLDER.exec(path)?.[0] ?? []);
  const languages = commonest(
    sources.map((path) => posix.extname(path)),
    MOST.languages,
  );
  const main = sources.filter((path) => languages.includes(posix.extname(path)));
  const rows = {
    Languages: languages,
    Source: foldersOf(sources, 1)
      .sort((a, b) => b.size - a.size)
      .slice(0, MOST.folders)
      .map(({ folder }) => folder),
    Tests: commonest(testFolders, 2),
    'Most imported': all.length > MAX_FILES_SCANNED ? [] : await centralModules(main, library),
  };
  const lines = Object.entries(rows).flatMap(([title, entries]) =>
    entries.length > 0 ? [`${title}: ${entries.toSorted().join(', ')}`] : [],
  );
  return [
    {
      label: MAP_LABEL,
      content: ['Map of the repository', ...lines].join('\n'),
      reason: "the project's layout",
      fits: true,
    },
  ];
}

function foldersOf(
  paths: readonly string[],
  depth: number,
  total = paths.length,
): { folder: string; size: number }[] {
  return [...tally(paths.map((path) => folderOf(path, depth)))].flatMap(([folder, size]) =>
    size > total * CROWDED && depth < MAX_DEPTH
      ? foldersOf(
          paths.filter((path) => folderOf(path, depth) === folder),
          depth + 1,
          total,
        )
      : [{ folder, size }],
  );
}

function folderOf(path: string, depth: number): string {
  return `${posix.dirname(path).split('/').slice(0, depth).join('/')}/`;
}

/** Each as `path (names)`. Imports are matched by name, so a module that shares its name shares the count. */
async function centralModules(sources: readonly string[], library: Library): Promise<string[]> {
  const words: string[] = [];
  await library.scan(IMPORT, (path, found) => {
    if (isProductCode(path)) words.push(...new Set(found.flatMap(({ text }) => text.match(/[\w-]+/g) ?? [])));
  });
  const [imports, namesakes] = [tally(words), tally(sources.map(moduleOf))];
  const weightOf = (path: string): number =>
    (imports.get(moduleOf(path)) ?? 0) / (namesakes.get(moduleOf(path)) ?? 1);
  const likeliest = sources.filter((path) => weightOf(path) > 1).sort((a, b) => weightOf(b) - weightOf(a));
  const modules: string[] = [];
  for (const path of likeliest.slice(0, MOST.modules * 2)) {
    const defined = (await library.read(path))?.units.flatMap(({ defines }) =>
      defines?.depth === 0 && defines.kind !== 'variable' ? [defines.name] : [],
    );
    const names = [...new Set(defined)]
      .sort((a, b) => (imports.get(b) ?? 0) - (imports.get(a) ?? 0))
      .slice(0, MOST.names);
    if (names.length > 0 && modules.push(`${path} (${names.sort().join(', ')})`) === MOST.modules) break;
  }
  return modules;
}

function tally(values: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** Less those that have under a twentieth of all. */
function commonest(values: readonly string[], most: number): string[] {
  const counts = [...tally(values)].filter(([value, count]) => value !== '' && count * 20 >= values.length);
  return counts
    .sort((a, b) => b[1] - a[1])
    .slice(0, most)
    .map(([value]) => value);
}
