/** The tests that are most likely to notice a change, to be run before the rest. */
import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { escapeRegExp } from '../../base/text';
import { isTestFile } from '../../base/file-kinds';
import type { Check, Host } from '../../workspace/ports';
import { searchDisk, walkArguments } from '../../workspace/search';
import { behind } from './prepare';
import { Project } from './project';
import { rewritten } from './rewrite';
import { MOST_FILES, narrowed, testFilesOf } from './selection';

/** With a larger share of the test files, a run of their own saves too little. */
const LARGEST_SHARE = 0.5;
const MOST_IMPORTS = 2000;
const MOST_NAMES = 50;
/** Such a file is imported by the name of its folder. */
const FOLDER_MODULE = /^(?:index|__init__|mod)$/;
const TEST_AFFIX = /^test[_-]|[._-](?:tests?|spec)$|^Test(?=[A-Z])|(?:Tests?|Spec)$/g;

/** Changed tests and those named after a changed file, and those that import one unless they are too many. */
export async function nearestTests(
  host: Host,
  check: Check,
  changedPaths: readonly string[],
): Promise<string[]> {
  const project = await Project.open(host);
  const { only } = await behind(project, check);
  const narrowing = only?.runner.narrowing;
  if (!only || !narrowing) return [];
  const tests = testFilesOf(narrowing, only);
  const most = Math.min(MOST_FILES, tests.length * LARGEST_SHARE);
  if (most < 1) return [];

  // Where tests are named as such, the other files of their folder are helpers.
  const byName = tests.filter((path) => isTestFile(posix.basename(path)));
  const candidates = byName.length > tests.length / 2 ? byName : tests;
  const sources = changedPaths.filter((path) => !candidates.includes(path));
  const names = [...new Set(sources.map(moduleOf))].filter(Boolean).slice(0, MOST_NAMES);
  const subjects = new Set(names.map(plain));
  const goFolders = sources.filter((path) => path.endsWith('.go')).map((path) => posix.dirname(path));
  const named = candidates.filter(
    (path) =>
      changedPaths.includes(path) ||
      subjects.has(plain(posix.parse(path).name.replace(TEST_AFFIX, ''))) ||
      goFolders.includes(posix.dirname(path)),
  );
  const wider = [...new Set([...named, ...(await importersOf(host, names, new Set(candidates)))])];
  const paths = (wider.length <= most ? wider : named).sort();
  if (paths.length > most) return [];
  const words = await narrowed(narrowing, only, { paths });
  return words && (await rewritten(project, check.command, check.cwd, { words, isPartial: true }))
    ? paths
    : [];
}

function moduleOf(path: string): string {
  const { name, dir } = posix.parse(path);
  return FOLDER_MODULE.test(name) ? posix.basename(dir) : name;
}

/** `user-store`, `user_store` and `UserStore` are one name. */
function plain(name: string): string {
  return name.replace(/[_-]/g, '').toLowerCase();
}

async function importersOf(
  host: Host,
  names: readonly string[],
  tests: ReadonlySet<string>,
): Promise<string[]> {
  const words = names.filter((name) => /^[\w.-]{1,100}$/.test(name)).map(escapeRegExp);
  if (words.length === 0) return [];
  const pattern = String.raw`\b(?:import|from|require|use|using)\b.*\b(?:${words.join('|')})\b`;
  const query = { patterns: [pattern], regex: true, maxPerFile: 1, maxMatches: MOST_IMPORTS };
  // Reading files is the cost, so only the top folders that hold tests are searched.
  const tops = [...new Set([...tests].map((path) => path.replace(/\/.*/, '')))];
  const others = (await readdir(host.root)).filter((name) => /^[\w.-]+$/.test(name) && !tops.includes(name));
  const walk = [
    ...(await walkArguments(host.root)),
    ...others.slice(0, MOST_NAMES).map((name) => `--glob=!/${name}/`),
  ];
  const matches = await searchDisk(host, walk, query, (path) => tests.has(path));
  return matches.map(({ path }) => path);
}
