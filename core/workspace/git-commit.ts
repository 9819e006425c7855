/** Commits some files as the user's own `git commit --only` would: with their hooks, filters and signing. */
import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { messageOf, ReinsError } from '../base/errors';
import { childEnvironment } from './child-environment';
import { Git, literal } from './git-command';
import { repositoryAround } from './search';
import { systemProgram } from './windows';

/** The end of what a hook printed says why it refused. */
const MOST_OUTPUT = 8000;
/** How long output may still arrive once git has gone. A hook's background process keeps the pipes open. */
const DRAIN_MS = 300;
const UNDER_WAY = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };
const STATUS = [
  'status',
  '--porcelain=v2',
  '-z',
  '--untracked-files=all',
  '--no-renames',
  '--ignore-submodules=all',
];
/** `1 XY sub mode mode mode object object path`, or `? path`. */
const ENTRY = /^(?:1 (?:\S+ ){5}(\S+) (\S+)|\?) (.*)$/s;

export interface PendingFile {
  readonly path: string;
  /** Its objects in HEAD and in the index, where it is in them. */
  readonly committed?: string;
  readonly staged?: string;
  readonly isUntracked: boolean;
}

export interface LeftOut {
  readonly path: string;
  readonly reason: 'ignored by git' | 'in a repository of its own';
}

export interface Committed {
  /** Abbreviated. */
  readonly hash: string;
  readonly paths: readonly string[];
  readonly leftOut: readonly LeftOut[];
}

/** Which of these paths a commit would hold. It writes and starts nothing, and fails if there can be no commit. */
export async function pendingFiles(
  git: Git,
  paths: readonly string[],
): Promise<{ files: PendingFile[]; leftOut: LeftOut[] }> {
  const changed = await changedFiles(git);
  await assertIdentity(git);
  const files = paths.flatMap((path) => changed.get(path) ?? []);
  const leftOut = await leftOutOf(
    git,
    paths.filter((path) => !changed.has(path)),
  );
  if (files.length > 0) return { files, leftOut };
  throw new ReinsError(
    'nothing_to_commit',
    `There is nothing to commit. ${describeLeftOut(leftOut) || 'The files are as the last commit has them.'}`,
    'See `git status` and `git log`.',
  );
}

export function describeLeftOut(leftOut: readonly LeftOut[]): string {
  const named = leftOut.map(({ path, reason }) => `${path} (${reason})`);
  return named.length > 0 ? `Left out: ${named.join(', ')}.` : '';
}

async function changedFiles(git: Git): Promise<Map<string, PendingFile>> {
  const prefix = (await git.bytes(['rev-parse', '--show-prefix'])).toString().replace(/\n$/, '');
  for (const [head, command] of Object.entries(UNDER_WAY)) {
    if ((await git.commitOf(head)) === '') continue;
    const cure = `Finish it, or run \`git ${command} --abort\`; then commit again.`;
    throw new ReinsError(
      'merge_under_way',
      `A ${command} is under way, so git commits all or nothing.`,
      cure,
    );
  }
  const changed = new Map<string, PendingFile>();
  const present = (object?: string): string | undefined => (/[^0]/.test(object ?? '') ? object : undefined);
  for (const record of await git.records([...STATUS, '--', '.'])) {
    if (record.startsWith('u ')) {
      const cure = 'Resolve those that `git status` lists, then commit again.';
      throw new ReinsError('merge_under_way', 'The repository has unresolved conflicts.', cure);
    }
    const [, committed, staged, fromTop] = ENTRY.exec(record) ?? [];
    const path = fromTop?.slice(prefix.length);
    if (path === undefined) continue;
    // After `git rm --cached` a file is listed twice: as deleted, then as untracked.
    const objects = changed.get(path) ?? { committed: present(committed), staged: present(staged) };
    changed.set(path, { ...objects, path, isUntracked: record.startsWith('?') });
  }
  return changed;
}

async function assertIdentity(git: Git): Promise<void> {
  await Promise.all(['AUTHOR', 'COMMITTER'].map((role) => git.line(['var', `GIT_${role}_IDENT`]))).catch(
    () => {
      throw new ReinsError(
        'no_identity',
        'git does not know who you are.',
        'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
      );
    },
  );
}

async function leftOutOf(git: Git, unchanged: readonly string[]): Promise<LeftOut[]> {
  const own = repositoryAround(git.folder);
  const nested = new Set(
    unchanged.filter((path) => repositoryAround(dirname(join(git.folder, path))) !== own),
  );
  // `./` keeps a leading colon from being read as a pathspec's magic.
  const input = unchanged.flatMap((path) => (nested.has(path) ? [] : [`./${path}\0`])).join('');
  const ignored = input ? await git.records(['check-ignore', '-z', '--stdin'], input) : [];
  return [
    ...ignored.map((path): LeftOut => ({ path: path.slice('./'.length), reason: 'ignored by git' })),
    ...[...nested].map((path): LeftOut => ({ path, reason: 'in a repository of its own' })),
  ];
}

/** Commits these files as they are on disk. Whatever else is staged stays so, and after a failure all of the index does. */
export async function commitFiles(
  root: string,
  paths: readonly string[],
  message: string,
  signal?: AbortSignal,
): Promise<Committed> {
  if (message.trim() === '' || message.includes('\0'))
    throw new ReinsError('bad_message', 'The commit message is empty, or is not text.', 'Write one.');
  const git = await Git.open(root);
  const { files, leftOut } = await pendingFiles(git, paths);
  const all = files.map(({ path }) => path);
  const untracked = files.flatMap(({ path, isUntracked }) => (isUntracked ? [path] : []));
  // `--only` takes no file that the index has never heard of.
  await runGit(root, ['add', '--intent-to-add'], untracked);
  try {
    await runGit(
      root,
      ['commit', '--only', '--quiet', '--cleanup=whitespace', `--message=${message}`],
      all,
      signal,
    );
  } catch (error) {
    await runGit(root, ['rm', '--cached', '--force', '--quiet', '--ignore-unmatch'], untracked);
    throw error;
  }
  // What a hook reformats reaches the commit, but not the user's index. The commit stands even if this fails.
  await runGit(root, ['reset', '--quiet'], all).catch(() => undefined);
  return { hash: await git.line(['rev-parse', '--short', 'HEAD']), paths: all, leftOut };
}

/** Does nothing for no paths, which git would take for all. */
async function runGit(
  root: string,
  args: string[],
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<void> {
  if (paths.length === 0) return;
  signal?.throwIfAborted();
  const isGroup = process.platform !== 'win32';
  const child = spawn(systemProgram('git'), [...args, '--pathspec-from-file=-', '--pathspec-file-nul'], {
    cwd: root,
    env: childEnvironment({ NO_COLOR: '1', ELECTRON_RUN_AS_NODE: undefined }),
    detached: isGroup,
    windowsHide: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-MOST_OUTPUT)));
  child.stdin.on('error', () => undefined).end(paths.map(literal).join('\0'));
  // Not SIGKILL: git must live to remove its lock.
  const stop = (): void => {
    if (child.exitCode !== null || child.signalCode !== null || child.pid === undefined) return;
    process.kill(isGroup ? -child.pid : child.pid, 'SIGTERM');
  };
  signal?.addEventListener('abort', stop);
  const status = await new Promise<number | null>((resolve, reject) => {
    child.on('close', resolve).on('exit', (code) => setTimeout(resolve, DRAIN_MS, code).unref());
    child.on('error', (error) => reject(gitFailed(messageOf(error))));
  }).finally(() => signal?.removeEventListener('abort', stop));
  child.stdout.destroy();
  child.stderr.destroy();
  if (status === 0) return;
  if (signal?.aborted)
    throw new ReinsError(
      'cancelled',
      'The commit was stopped before git and its hooks had finished.',
      'See `git log`; if it is not there, commit in a terminal.',
    );
  // Git's own failures have the status 128.
  if (status !== 1 || args[0] !== 'commit') throw gitFailed(output.trim());
  throw new ReinsError(
    'hook_refused',
    `The commit was refused, as by a git hook:\n${output.trim() || '(no output)'}\n`,
    'Nothing was committed. Mend what it reports, then commit again.',
  );
}

function gitFailed(output: string): ReinsError {
  return new ReinsError(
    'git_failed',
    `git failed:\n${output}\n`,
    'See whether `git commit` works in this folder.',
  );
}
