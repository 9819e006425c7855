import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { ReinsError } from '../base/errors';
import { DEFAULT_SECRETS, isGitPath, type PathTest, secretTest } from '../base/paths';
import { exists } from './disk';
import { type Change, GITLINK, listChanges, type Target } from './git-changes';
import { Git } from './git-command';
import { type FileDiff, readChanges } from './git-contents';

export type { FileDiff };

/** Why a secret file is left out. */
export const SECRET = 'may hold secrets';

export type DiffScope = (
  { readonly kind: 'working' | 'staged' } | { readonly kind: 'branch'; readonly branch: string }
) & {
  /** Only these files. */
  readonly paths?: readonly string[];
};

/** One repository's part of a diff. */
interface Comparison {
  readonly git: Git;
  /** What leads its paths: the folder of a submodule, with a slash. */
  readonly prefix: string;
  readonly base: string;
  readonly target: Target;
  readonly isSecret: PathTest;
  readonly isWanted: PathTest;
}

/**
 * Every changed file of the workspace and then of its submodules, with its text or the reason why that is left out.
 * `working` compares the files with HEAD and `branch` with where HEAD left that branch; both count untracked files.
 */
export async function* gitDiff(
  root: string,
  scope: DiffScope,
  secrets: readonly string[] = DEFAULT_SECRETS,
): AsyncGenerator<FileDiff> {
  const git = await Git.open(root);
  const { paths } = scope;
  yield* filesOf({
    git,
    prefix: '',
    base: await baseOf(git, scope),
    target: scope.kind === 'staged' ? 'index' : 'files',
    isSecret: secretTest(secrets),
    isWanted: (path) => paths?.some((wanted) => `${path}/`.startsWith(`${wanted}/`)) ?? true,
  });
}

/** The same for what a commit, given by its hash, changed against its first parent. */
export async function* commitDiff(
  git: Git,
  commit: string,
  secrets: readonly string[],
  within = '.',
): AsyncGenerator<FileDiff> {
  yield* filesOf({
    git,
    prefix: '',
    base: (await git.commitOf(`${commit}^`)) || (await emptyTree(git)),
    target: { commit },
    isSecret: secretTest(secrets),
    isWanted: (path) => within === '.' || `${path}/`.startsWith(`${within}/`),
  });
}

function emptyTree(git: Git): Promise<string> {
  return git.line(['hash-object', '-t', 'tree', '--stdin']);
}

/** The hash of what a scope compares with. */
export async function baseOf(git: Git, scope: DiffScope): Promise<string> {
  const head = await git.commitOf('HEAD');
  if (scope.kind !== 'branch') return head || emptyTree(git);
  const other = await git.commitOf(scope.branch);
  if (other === '') {
    throw new ReinsError(
      'unknown_branch',
      `There is no branch "${scope.branch}".`,
      'Name one that `git branch --all` lists.',
    );
  }
  return (head && (await git.line(['merge-base', other, head]))) || other;
}

async function* filesOf(comparison: Comparison): AsyncGenerator<FileDiff> {
  const { git, prefix, base, target, isSecret, isWanted } = comparison;
  const changes = await listChanges(git, base, target, (path) => isWanted(prefix + path));
  changes.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
  const readable: Change[] = [];
  const submodules: Change[] = [];
  for (const change of changes) {
    const { before, after, renamedFrom } = change;
    const path = prefix + change.path;
    const isSame = before?.object === after?.object && before?.mode === after?.mode && !renamedFrom;
    // A forged index can hold any name.
    if (isGitPath(path) || path.split(/[\\/]/).includes('..')) yield leftOut(path, 'outside the workspace');
    else if (before?.mode === GITLINK || after?.mode === GITLINK) submodules.push(change);
    else if (!isWanted(path)) continue;
    else if (change.leftOut) yield leftOut(path, change.leftOut);
    else if (isSame && before) continue;
    else if (isSecret(path) || (renamedFrom && isSecret(prefix + renamedFrom))) yield leftOut(path, SECRET);
    else readable.push(change);
  }
  for await (const file of readChanges(git, readable))
    yield { ...file, path: prefix + file.path, isInSubmodule: prefix !== '' };
  for (const submodule of submodules) yield* submoduleFiles(comparison, submodule);
}

/** Git is never left to enter a submodule by itself: it would run the filters configured there. */
async function* submoduleFiles(outer: Comparison, change: Change): AsyncGenerator<FileDiff> {
  const { before, after, renamedFrom } = change;
  const path = outer.prefix + change.path;
  const named = (reason: string): FileDiff[] => (outer.isWanted(path) ? [leftOut(path, reason)] : []);
  if (before?.mode !== after?.mode || !before?.object)
    return yield* named('a submodule that was added or removed');
  if (renamedFrom) yield* named('a submodule that was moved');
  const folder = join(outer.git.folder, change.path);
  const hasMoved = before.object !== after?.object;
  if (!(await exists(join(folder, '.git'))) || (await realpath(folder)) !== folder)
    return yield* hasMoved ? named('a submodule that is not checked out') : [];

  const target = outer.target === 'files' ? 'files' : { commit: after?.object ?? '' };
  try {
    const git = await Git.open(folder);
    // With a broken `.git`, git takes the folder for a part of the repository around it.
    if ((await git.line(['rev-parse', '--show-prefix'])) !== '') return yield* named('a broken submodule');
    let isEmpty = true;
    for await (const file of filesOf({ ...outer, git, prefix: `${path}/`, base: before.object, target })) {
      isEmpty = false;
      yield file;
    }
    if (isEmpty && hasMoved) yield* named('a submodule at another commit with the same files');
  } catch (error) {
    if (!(error instanceof ReinsError)) throw error;
    yield* named(`a submodule that cannot be compared: ${error.failure.cause}`);
  }
}

function leftOut(path: string, reason: string): FileDiff {
  return { path, before: '', after: '', notes: [], leftOut: reason };
}
