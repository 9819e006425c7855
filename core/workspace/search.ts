import { isUtf8 } from 'node:buffer';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { ReinsError } from '../base/errors';
import type { PathTest } from '../base/paths';
import { childEnvironment } from './child-environment';
import { MAX_FILE_BYTES, textFileTest } from './disk';
import type { Host, SearchQuery, SearchResult } from './ports';
import { runRipgrep } from './ripgrep';
import { systemProgram } from './windows';

export type Match = SearchResult['matches'][number];

const MAX_LINE_BYTES = 1000;
const BYTES_BEFORE_MATCH = 60;
const MAX_QUERY_LENGTH = 8000;
const NEVER_WALKED = ['.git', '.hg', '.svn', 'node_modules', '__pycache__', '.venv'];

/**
 * The arguments that make ripgrep walk the workspace. A model's glob is never among them, since
 * ripgrep lets a glob override the ignore files.
 */
export async function walkArguments(root: string): Promise<string[]> {
  const always = ['--hidden', '--path-separator=/', ...NEVER_WALKED.map((name) => `--iglob=!${name}`)];
  if (existsSync(join(root, '.git'))) return [...always, '--no-ignore-parent'];
  return (await isPartOfRepository(root)) ? always : [...always, '--no-ignore-parent', '--no-require-git'];
}

/** The nearest folder, from the root upwards, that has a `.git`. */
export function repositoryAround(root: string): string | undefined {
  if (existsSync(join(root, '.git'))) return root;
  return dirname(root) === root ? undefined : repositoryAround(dirname(root));
}

/** A repository's rules reach down into its folders, but not into one that it ignores. */
async function isPartOfRepository(root: string): Promise<boolean> {
  const top = repositoryAround(root);
  if (top === undefined || root.slice(top.length).split(sep).includes('node_modules')) return false;
  // A made-up name inside the root also reveals rules such as `build/*`, which spare the folder itself.
  const args = [
    '-C',
    root,
    '-c',
    'core.fsmonitor=false',
    'check-ignore',
    '--no-index',
    '--quiet',
    'any-name',
  ];
  return new Promise((resolve) => {
    execFile(
      systemProgram('git'),
      args,
      { env: childEnvironment(), timeout: 2000, windowsHide: true },
      (notIgnored) => resolve(notIgnored !== null),
    );
  });
}

export async function listDisk(
  host: Host,
  walk: readonly string[],
  wanted: PathTest = () => true,
  start = '',
): Promise<string[]> {
  const paths: string[] = [];
  await runRipgrep(host, {
    args: [...walk, '--files', '--null', `./${start}`],
    separator: '\0',
    onRecord(record) {
      const path = record.toString('utf8', './'.length);
      if (wanted(path)) paths.push(path);
      return true;
    },
  });
  return paths;
}

/** At most one match more than was asked for, and the same ones every time. */
export async function searchDisk(
  host: Host,
  walk: readonly string[],
  query: SearchQuery,
  wanted: PathTest,
  start = '',
): Promise<Match[]> {
  const args = [...walk, ...queryArguments(query), `--max-filesize=${MAX_FILE_BYTES}`];
  if (query.maxPerFile !== undefined) args.push(`--max-count=${query.maxPerFile}`);
  const collect = async (order: string): Promise<Match[]> => {
    const matches: Match[] = [];
    const isText = textFileTest(host.root);
    const onRecord = (record: Buffer): boolean => {
      const match = parseMatch(record);
      const path = match?.path.startsWith('./') ? match.path.slice('./'.length) : undefined;
      if (match && path !== undefined && wanted(path) && isText(path)) matches.push({ ...match, path });
      return matches.length <= query.maxMatches;
    };
    await runRipgrep(host, {
      args: [...args, order, `./${start}`],
      separator: '\n',
      onRecord,
      signal: query.signal,
    });
    return matches;
  };
  // Sorting costs ripgrep its threads, so it is asked to only when the order decides what is kept.
  const unordered = await collect('--sort=none');
  return unordered.length <= query.maxMatches ? unordered : collect('--sort=path');
}

/** Searches texts that are not on disk with the same engine, so that a pattern means the same in both. */
export async function searchTexts(
  host: Host,
  texts: ReadonlyMap<string, string>,
  query: SearchQuery,
): Promise<Match[]> {
  const limit = Math.min(query.maxPerFile ?? Infinity, query.maxMatches + 1);
  const args = [...queryArguments(query), `--max-count=${limit}`, '-'];
  const matches: Match[] = [];
  for (const [path, input] of texts) {
    const onRecord = (record: Buffer): boolean => {
      const match = parseMatch(record);
      if (match) matches.push({ ...match, path });
      return true;
    };
    await runRipgrep(host, { args, input, separator: '\n', onRecord, signal: query.signal });
  }
  return matches;
}

function queryArguments({ patterns, regex, ignoreCase }: SearchQuery): string[] {
  const all = patterns.join(' ');
  if (all.length > MAX_QUERY_LENGTH || /[\0\r\n]/.test(all)) {
    throw new ReinsError(
      'bad_query',
      `A query must be one line of at most ${MAX_QUERY_LENGTH} characters.`,
      'Search for a few distinctive words.',
    );
  }
  return [
    ...['--null', '--with-filename', '--no-heading', '--line-number', '--column', '--crlf', '--color=never'],
    ...(regex ? [] : ['--fixed-strings']),
    ...(ignoreCase ? ['--ignore-case'] : []),
    ...patterns.flatMap((pattern) => ['--regexp', pattern]),
  ];
}

/** A record is `path NUL line:column:text`. Anything else is a notice about a binary file. */
function parseMatch(record: Buffer): Match | undefined {
  const pathEnd = record.indexOf(0);
  const place = /^(\d+):(\d+):/.exec(record.toString('latin1', pathEnd + 1, pathEnd + 24));
  if (pathEnd < 0 || !place) return undefined;
  const line = record.subarray(pathEnd + 1 + place[0].length, record.at(-1) === 0x0d ? -1 : undefined);
  return {
    path: record.toString('utf8', 0, pathEnd),
    line: Number(place[1]),
    text: textAround(line, Number(place[2]) - 1),
  };
}

/** The line, or of a very long one the part that holds the match. */
function textAround(line: Buffer, offset: number): string {
  const encoding = isUtf8(line) ? 'utf8' : 'latin1';
  if (line.length <= MAX_LINE_BYTES) return line.toString(encoding);
  const start = Math.max(0, offset - BYTES_BEFORE_MATCH);
  const end = start + MAX_LINE_BYTES;
  const part = line.toString(encoding, start, end).replace(/^\uFFFD{1,3}|\uFFFD{1,3}$/g, '');
  return `${start > 0 ? '…' : ''}${part}${end < line.length ? '…' : ''}`;
}

export function byPlace(a: Match, b: Match): number {
  if (a.path === b.path) return a.line - b.line;
  return a.path < b.path ? -1 : 1;
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** A folder of which the walk finds only these, such as a `.gitkeep`, counts as ignored. */
export function isDotFile(path: string): boolean {
  return /(?:^|\/)\.[^/]*$/.test(path);
}
