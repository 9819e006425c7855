/** Reads the log and the blame. As with a diff, git starts no other program for it. */
import { ReinsError } from '../base/errors';
import { baseOf } from './git';
import { Git, literal } from './git-command';

/** The format is ours, and names no signature, so no configuration can bring in gpg or a diff driver. */
const LOG = [
  'log',
  '-z',
  '--format=%h%x00%as%x00%aN%x00%B',
  '--encoding=UTF-8',
  '--no-show-signature',
  '--no-notes',
  '--no-patch',
  '--no-textconv',
  '--no-ext-diff',
];
/** A list of commits to pass over may name any file, which git would quote in its complaint. */
const BLAME = ['blame', '--incremental', '--no-textconv', '--no-ignore-revs-file'];

export interface Commit {
  /** Abbreviated. */
  readonly hash: string;
  readonly date: string;
  readonly author: string;
  readonly message: string;
}

export async function openHistory(root: string, signal?: AbortSignal): Promise<Git> {
  const git = await Git.open(root, signal);
  if ((await git.commitOf('HEAD')) !== '') return git;
  throw new ReinsError('no_commits', 'This branch has no commits yet.', 'Go on without its history.');
}

async function commitsOf(git: Git, args: readonly string[], input?: string): Promise<Commit[]> {
  const fields = await git.records([...LOG, ...args], input);
  return Array.from({ length: fields.length / 4 }, (_, index) => {
    const [hash = '', date = '', author = '', message = ''] = fields.slice(index * 4, index * 4 + 4);
    return { hash, date, author, message: message.trim() };
  });
}

/** The latest commits that changed a folder, or a file under any of its names. */
export async function logOf(git: Git, path: string, isFolder: boolean, most: number): Promise<Commit[]> {
  // Even the pathspec of everything would hide merges.
  const isAll = path === '.' && (await git.line(['rev-parse', '--show-prefix'])) === '';
  const follow = isFolder ? '--no-follow' : '--follow';
  return commitsOf(git, [`--max-count=${most}`, follow, 'HEAD', '--', ...(isAll ? [] : [literal(path)])]);
}

/** The commits with these hashes, in that order. */
export function commitsNamed(git: Git, hashes: readonly string[]): Promise<Commit[]> {
  if (hashes.length === 0) return Promise.resolve([]);
  return commitsOf(git, ['--no-walk=unsorted', '--stdin', '--'], `${hashes.join('\n')}\n`);
}

/** The latest commits since HEAD left a branch, without merges. */
export async function commitsSince(root: string, branch: string, most: number): Promise<Commit[]> {
  const git = await Git.open(root);
  if ((await git.commitOf('HEAD')) === '') return [];
  const base = await baseOf(git, { kind: 'branch', branch });
  return commitsOf(git, [`--max-count=${most}`, '--no-merges', '--no-follow', `${base}..HEAD`, '--', '.']);
}

/** By line number, the commit that last changed each of these lines of `bytes`. One that is in no commit is absent. */
export async function blameOf(
  git: Git,
  { path, bytes }: { readonly path: string; readonly bytes: Uint8Array },
  start: number,
  end: number,
): Promise<Map<number, Commit>> {
  const blame = new Map<number, Commit>();
  if ((await git.line(['ls-tree', 'HEAD', '--', literal(path)])) === '') return blame;
  const output = await git.bytes(
    [...BLAME, '--contents', '-', `-L${start},${end}`, '--', `./${path}`],
    bytes,
  );
  const runs = [...output.toString().matchAll(/^(?!0+ )([\da-f]{40,}) \d+ (\d+) (\d+)$/gm)];
  const hashes = [...new Set(runs.map(([, hash = '']) => hash))];
  const commits = await commitsNamed(git, hashes);
  for (const [, hash = '', first, count] of runs) {
    const commit = commits[hashes.indexOf(hash)];
    for (let at = 0; commit && at < Number(count); at++) blame.set(Number(first) + at, commit);
  }
  return blame;
}
