/** What people wrote, each with the lines that were then changed: real issues, and the messages of fixes. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parsePatch, type StructuredPatchHunk } from 'diff';
import * as z from 'zod';
import { isTestFile } from '../../core/base/file-kinds';
import { cachePath } from '../../scripts/conda';

const caseSchema = z.object({
  id: z.string(),
  set: z.enum(['issues', 'commits']),
  repository: z.string(),
  /** A commit, or a release as pip names it. */
  revision: z.string(),
  prompt: z.string(),
  answers: z.array(z.object({ path: z.string(), lines: z.array(z.number()) })),
});
export type Case = z.infer<typeof caseSchema>;

const issueSchema = z.object({
  instance_id: z.string(),
  repo: z.string(),
  base_commit: z.string().regex(/^[\da-f]{40}$/),
  created_at: z.string(),
  problem_statement: z.string(),
  patch: z.string(),
});

/** Chosen before any result was seen. Nothing is fitted to these, and their failures are not read. */
const HELD_OUT = [
  ...['scikit-learn/scikit-learn', 'astropy/astropy', 'pylint-dev/pylint', 'mwaskom/seaborn'],
  ...['vuejs/core', 'gin-gonic/gin', 'clap-rs/clap', 'google/gson', 'libuv/libuv'],
];

/** The repositories whose fixes are taken, and how their source files end. */
const FIXED: Record<string, RegExp> = {
  'honojs/hono': /\.tsx?$/,
  'vuejs/core': /\.tsx?$/,
  'caddyserver/caddy': /\.go$/,
  'gin-gonic/gin': /\.go$/,
  'tokio-rs/tokio': /\.rs$/,
  'clap-rs/clap': /\.rs$/,
  'jhy/jsoup': /\.java$/,
  'google/gson': /\.java$/,
  'redis/redis': /\.[ch]$/,
  'libuv/libuv': /\.[ch]$/,
};
const FIXES_EACH = 30;
const MAX_CHANGED_LINES = 60;
const MIN_WORDS = 5;
const IS_FIX = /\bfix(?:e[sd])?\b/i;
const IS_CHORE = /\b(?:typos?|spelling|lint\w*|clippy|docs?|javadoc|comments?|tests?|ci|warnings?)\b/i;
const TRAILER = /^(?:[\w-]+-by|PR-URL|Refs?|Fixes|Closes): .*$/gim;

/** Too large to clone: each release serves the issues filed from its date on. */
const RELEASES: Record<string, Record<string, string>> = {
  'django/django': {
    '2018-08-01': 'Django==2.1',
    '2019-04-01': 'Django==2.2',
    '2019-12-02': 'Django==3.0',
    '2020-08-04': 'Django==3.1',
    '2021-04-06': 'Django==3.2',
    '2021-12-07': 'Django==4.0',
    '2022-08-03': 'Django==4.1',
    '2023-04-03': 'Django==4.2',
  },
  'scikit-learn/scikit-learn': {
    '2017-10-23': 'scikit-learn==0.19.1',
    '2018-09-26': 'scikit-learn==0.20.0',
    '2019-05-24': 'scikit-learn==0.21.2',
    '2022-12-08': 'scikit-learn==1.2.0',
  },
  'matplotlib/matplotlib': {
    '2020-07-17': 'matplotlib==3.3.0',
    '2021-11-16': 'matplotlib==3.5.0',
    '2022-09-16': 'matplotlib==3.6.0',
    '2023-02-13': 'matplotlib==3.7.0',
  },
};
/** A source release of these cannot be fetched without compiling it. Their wheels have tests, but no documents. */
const WHEEL = '--only-binary :all: --platform manylinux1_x86_64 --platform manylinux2014_x86_64'.split(' ');

export function isHeldOut({ repository }: Case): boolean {
  return HELD_OUT.includes(repository);
}

/** `clones` holds a clone of each repository, as `owner/name`. The cases are made once, and kept in the cache. */
export function loadCases(issues: string, clones: string): Case[] {
  const kept = cachePath('search', 'cases.json');
  if (!existsSync(kept)) {
    const fixes = Object.keys(FIXED).flatMap((repository) => fixesOf(repository, clones));
    const cases = [...issuesIn(issues), ...fixes];
    writeFileSync(kept, JSON.stringify(cases));
  }
  return z.array(caseSchema).parse(JSON.parse(readFileSync(kept, 'utf8')));
}

/** The files as they were before the fix. A repository has one folder, so it holds one case at a time. */
export function treeOf(
  { repository, revision }: Pick<Case, 'repository' | 'revision'>,
  clones: string,
): string {
  if (revision.includes('==')) return releaseFolder(revision);
  const folder = cachePath('search', repository);
  mkdirSync(folder, { recursive: true });
  execFileSync('git', ['--work-tree', folder, 'read-tree', '--reset', '-u', revision], {
    cwd: path.join(clones, repository),
    env: { ...process.env, GIT_INDEX_FILE: `${folder}.index` },
  });
  return folder;
}

function issuesIn(file: string): Case[] {
  const rows = readFileSync(file, 'utf8').trim().split('\n');
  return rows.flatMap((row): Case[] => {
    const issue = issueSchema.parse(JSON.parse(row));
    const { repo: repository } = issue;
    const release = Object.entries(RELEASES[repository] ?? {}).findLast(([date]) => date < issue.created_at);
    const revision = release?.[1] ?? issue.base_commit;
    const answers = parsePatch(issue.patch).flatMap(({ oldFileName = '', hunks }) => {
      const name = oldFileName.replace(release ? /^a\/(?:lib\/)?/ : /^a\//, '');
      const inRelease = release && path.join(releaseFolder(revision), name);
      if (inRelease && !existsSync(inRelease)) return [];
      const text = inRelease && readFileSync(inRelease, 'utf8');
      const lines = hunks.map((hunk) => changedLines(hunk, text));
      return lines.every((some) => some.length > 0) ? [{ path: name, lines: lines.flat() }] : [];
    });
    const prompt = issue.problem_statement;
    return answers.length > 0
      ? [{ id: issue.instance_id, set: 'issues', repository, revision, prompt, answers }]
      : [];
  });
}

/** The latest small fixes that change one source file, whatever tests and documents they change besides. */
function fixesOf(repository: string, clones: string): Case[] {
  const format = '--format=%x01%H%x02%B%x02';
  const log = git(clones, repository, 'log', '-4000', '--no-merges', '--no-renames', '--name-status', format);
  const cases: Case[] = [];
  for (const entry of log.split('\x01')) {
    const [commit = '', message = '', changes = ''] = entry.split('\x02');
    const [subject = ''] = message.split('\n');
    if (!IS_FIX.test(subject) || IS_CHORE.test(subject) || subject.split(' ').length < MIN_WORDS) continue;
    const sources = changes
      .split('\n')
      .filter((row) => FIXED[repository]?.test(row) && !isTestFile(row.slice(2)));
    const [status, name = ''] = sources[0]?.split('\t') ?? [];
    if (sources.length !== 1 || status !== 'M') continue;
    const revision = `${commit}^`;
    const hunks = parsePatch(git(clones, repository, 'diff', revision, commit, '--', name))[0]?.hunks ?? [];
    const size = hunks.flatMap(({ lines }) => lines).filter((line) => /^[-+]/.test(line)).length;
    if (size === 0 || size > MAX_CHANGED_LINES) continue;
    const answers = [{ path: name, lines: hunks.flatMap((hunk) => changedLines(hunk)) }];
    const [id, prompt] = [`${repository}@${commit.slice(0, 10)}`, message.replace(TRAILER, '').trim()];
    if (cases.push({ id, set: 'commits', repository, revision, prompt, answers }) === FIXES_EACH) break;
  }
  return cases;
}

/** The lines that a hunk removes, and the one above each pure insertion. None if `text` lacks its old lines. */
function changedLines(hunk: StructuredPatchHunk, text?: string): number[] {
  const { oldStart, lines } = hunk;
  const old = lines.flatMap((line) => (/^[- ]/.test(line) ? [line.slice(1)] : [])).join('\n');
  const at = text?.indexOf(old) ?? 0;
  if (at < 0) {
    // A release may differ in the lines around a change, of which one on each side is kept.
    const inner = lines.slice(
      Number(lines[1]?.startsWith(' ')),
      lines.length - Number(lines.at(-2)?.startsWith(' ')),
    );
    return inner.length < lines.length ? changedLines({ ...hunk, lines: inner }, text) : [];
  }
  if (text?.includes(old, at + 1)) return [];
  let number = text === undefined ? oldStart : text.slice(0, at).split('\n').length;
  let lastWritten = number;
  return lines.flatMap((line, index) => {
    if (line.startsWith('+'))
      return lines[index - 1]?.startsWith('-') || lines[index - 1]?.startsWith('+') ? [] : [lastWritten];
    if (line.slice(1).trim() !== '') lastWritten = number;
    number += 1;
    return line.startsWith('-') ? [number - 1] : [];
  });
}

function releaseFolder(release: string): string {
  const folder = cachePath('search', release);
  if (existsSync(folder)) return folder;
  const cwd = `${folder}.part`;
  const tree = path.join(cwd, 'tree');
  mkdirSync(tree, { recursive: true });
  const isSource = release.startsWith('Django');
  const python = /==(?:0|3\.3)\./.test(release) ? '3.6' : '3.9';
  const form = isSource ? ['--no-binary', 'Django'] : [...WHEEL, '--python-version', python];
  execFileSync('python3', ['-m', 'pip', 'download', '--quiet', '--no-deps', ...form, release], { cwd });
  const archive = readdirSync(cwd).find((name) => name !== 'tree') ?? '';
  if (isSource) execFileSync('tar', ['-xzf', archive, '-C', tree, '--strip-components=1'], { cwd });
  else execFileSync('python3', ['-m', 'zipfile', '-e', archive, tree], { cwd });
  renameSync(tree, folder);
  rmSync(cwd, { recursive: true });
  return folder;
}

function git(clones: string, repository: string, ...args: string[]): string {
  return execFileSync('git', args, {
    cwd: path.join(clones, repository),
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
}
