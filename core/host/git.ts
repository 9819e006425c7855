import { execFile } from 'node:child_process';
import { readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { failureOf, ReinsError, systemCode } from '../errors';
import { DEFAULT_SECRETS, secretTest, type PathTest } from '../policy/paths';
import { childEnvironment } from './child-environment';
import { readDisk } from './disk';
import { decodeText } from './text';
import { systemProgram } from './windows';

export type DiffScope = (
  { readonly kind: 'working' | 'staged' } | { readonly kind: 'branch'; readonly branch: string }
) & {
  /** Only these files. */
  readonly paths?: readonly string[];
};

export interface FilePatch {
  readonly path: string;
  /** In git's unified format, header included. */
  readonly patch: string;
}

const MAX_DIFF_BYTES = 64 * 1024 * 1024;
const MAX_UNTRACKED = 2000;
const TIME_LIMIT_MS = 60_000;

/** No helper program runs, the index is not written, and no setting of the user's changes the format. */
const SETTINGS = [
  'core.fsmonitor=false',
  'core.quotePath=false',
  'diff.autoRefreshIndex=false',
  'diff.suppressBlankEmpty=false',
];
const DIFF = [
  ...['diff', '--no-ext-diff', '--no-textconv', '--no-color', '--relative', '--find-renames', '--unified=3'],
  ...['--src-prefix=a/', '--dst-prefix=b/', '--submodule=short', '--ignore-submodules=dirty'],
];

/**
 * What changed in the workspace, by path and less secrets. `working` compares the files with HEAD and
 * `branch` with where HEAD left that branch; both count untracked files.
 */
export async function gitDiff(
  root: string,
  scope: DiffScope,
  secrets: readonly string[] = DEFAULT_SECRETS,
): Promise<FilePatch[]> {
  const isSecret = secretTest(secrets);
  const base = await baseOf(root, scope);
  const wanted = scope.paths && new Set(scope.paths);
  const isUnwanted: PathTest = (path) => wanted?.has(path) === false;
  const patches = splitPatches(await git(root, [...DIFF, base, '--', '.']), isSecret);
  const tracked = patches.filter(({ path }) => !isUnwanted(path));
  const untracked =
    scope.kind === 'staged' ? [] : await untrackedPatches(root, (path) => isSecret(path) || isUnwanted(path));
  return [...tracked, ...untracked].sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}

/** Only a commit's hash goes on to `git diff`, never a name that someone typed. */
async function baseOf(root: string, scope: DiffScope): Promise<string> {
  const head = await commitOf(root, 'HEAD');
  if (scope.kind === 'staged') return '--cached';
  if (scope.kind !== 'branch')
    return head || (await git(root, ['hash-object', '-t', 'tree', '--stdin'])).trim();
  const other = /^-|\p{Cc}/u.test(scope.branch) ? '' : await commitOf(root, scope.branch);
  if (other === '') {
    throw new ReinsError(
      'unknown_branch',
      `There is no branch "${scope.branch}".`,
      'Name one that `git branch --all` lists.',
    );
  }
  return (head && (await git(root, ['merge-base', other, head])).trim()) || other;
}

async function commitOf(root: string, name: string): Promise<string> {
  const hash = (await git(root, ['rev-parse', '--quiet', '--verify', `${name}^{commit}`])).trim();
  return /^[\da-f]+$/.test(hash) ? hash : '';
}

function splitPatches(diff: string, isSecret: PathTest): FilePatch[] {
  return diff.split(/(?<=\n)(?=diff --git )/).flatMap((patch) => {
    const names = /^diff --git (.*)/.exec(patch)?.[1];
    if (names === undefined) return [];
    const [, from, to] = /\nrename from (.*)\nrename to (.*)/.exec(patch) ?? [];
    // Without a rename the header holds the same name twice, so its middle is the space between them.
    const path =
      to === undefined ? unquote(names.slice((names.length + 1) / 2)).slice('b/'.length) : unquote(to);
    return isSecret(path) || (from !== undefined && isSecret(unquote(from))) ? [] : [{ path, patch }];
  });
}

/** git writes a name with unusual characters as a C string. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, (_, code: string) => {
    if (code.length === 3) return String.fromCharCode(parseInt(code, 8));
    return '\x07\b\t\n\v\f\r'['abtnvfr'.indexOf(code)] ?? code;
  });
}

async function untrackedPatches(root: string, isLeftOut: PathTest): Promise<FilePatch[]> {
  const listed = await git(root, [
    'ls-files',
    '-z',
    '--others',
    '--exclude-standard',
    '--exclude=node_modules',
  ]);
  const paths = listed.split('\0').filter((path) => path !== '' && !path.endsWith('/') && !isLeftOut(path));
  if (paths.length > MAX_UNTRACKED) throw tooLarge(`There are ${paths.length} untracked files.`);
  const patches: FilePatch[] = [];
  let size = 0;
  for (const path of paths) {
    const patch = `diff --git a/${path} b/${path}\nnew file\n${await newContent(root, path)}\n`;
    size += patch.length;
    if (size > MAX_DIFF_BYTES) throw tooLarge('The untracked files are too large to review.');
    patches.push({ path, patch });
  }
  return patches;
}

async function newContent(root: string, path: string): Promise<string> {
  // As git does, show where a link points and not what is there, which may be outside or secret.
  let text = await readlink(join(root, path)).catch(() => undefined);
  try {
    text ??= (await decodeText((await readDisk(root, path)) ?? new Uint8Array()))?.text;
  } catch (error) {
    return failureOf(error).cause;
  }
  if (text === undefined) return `Binary files /dev/null and b/${path} differ`;
  if (text === '') return 'The file is empty.';
  const lines = text.replace(/\n$/, '').split('\n');
  return `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n+${lines.join('\n+')}`;
}

/** Exit status 1 is git's plain "no", and gives an empty answer. */
function git(root: string, args: readonly string[]): Promise<string> {
  const env = childEnvironment({ LC_ALL: 'C', GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' });
  const options = { env, maxBuffer: MAX_DIFF_BYTES, timeout: TIME_LIMIT_MS, windowsHide: true };
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  return new Promise((resolve, reject) => {
    const child = execFile(
      systemProgram('git'),
      ['-C', root, ...settings, ...args],
      options,
      (error, stdout, stderr) => {
        if (error === null || error.code === 1) resolve(stdout);
        else reject(gitError(error, stderr));
      },
    );
    child.stdin?.on('error', () => undefined).end();
  });
}

function gitError(error: Error, stderr: string): ReinsError {
  if (systemCode(error) === 'ENOENT') {
    return new ReinsError('no_git', 'git was not found.', 'Install git and put it on the PATH.');
  }
  if (systemCode(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
    return tooLarge('The diff is too large to review.');
  if (stderr.includes('not a git repository')) {
    return new ReinsError(
      'no_repository',
      'This folder is not in a git repository, so it has no changes to review.',
      'Run `git init`, or ask about the files in ASK mode.',
    );
  }
  const reason = stderr.trim().split('\n')[0] || 'it did not finish in time';
  return new ReinsError(
    'git_failed',
    `git failed: ${reason}.`,
    'See whether `git status` works in this folder.',
  );
}

function tooLarge(cause: string): ReinsError {
  return new ReinsError(
    'diff_too_large',
    cause,
    'Add generated files to .gitignore, or stage a part and review that.',
  );
}
