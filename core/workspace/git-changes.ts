/** Which files git finds changed, and where each side's content is. */
import { diffTooLarge, type Git } from './git-command';

export const GITLINK = '160000';
const MAX_UNTRACKED = 2000;
const DEPENDENCIES = /^(?:.*?\/)??node_modules\//s;
const RAW = ['--raw', '-z', '--no-abbrev', '--relative', '--find-renames', '--ignore-submodules=dirty'];

export interface Side {
  /** Unknown for an untracked file. */
  readonly mode?: string;
  /** Absent where the content is only on disk. */
  readonly object?: string;
}

export interface Change {
  readonly path: string;
  readonly renamedFrom?: string;
  readonly before?: Side;
  readonly after?: Side;
  /** Why it has no sides to compare. */
  readonly leftOut?: string;
}

/** What a commit is compared with. */
export type Target = 'files' | 'index' | { readonly commit: string };

/** Against the files, it also lists every submodule and some files that prove to be unchanged. */
export async function listChanges(
  git: Git,
  base: string,
  target: Target,
  isWanted: (path: string) => boolean,
): Promise<Change[]> {
  const raw = async (command: string, ...args: string[]): Promise<Change[]> =>
    parseRaw(await git.records([command, ...RAW, ...args, '--', '.']));
  if (target === 'index') return raw('diff-index', '--cached', '--ita-invisible-in-index', base);
  if (target !== 'files') return raw('diff-tree', '-r', base, target.commit);

  const [listed, index, modified, others] = await Promise.all([
    raw('diff-index', base),
    readIndex(git),
    git.records(['ls-files', '-z', '--modified']).then((paths) => new Set(paths)),
    git.records(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  // `diff-index` goes by time stamps. A file that was only touched has the content that the index names.
  const tracked = listed.map(({ after, ...change }): Change => {
    const object = modified.has(change.path) ? undefined : index.get(change.path)?.object;
    return { ...change, after: after && { mode: after.mode, object } };
  });
  const paths = new Set(listed.map(({ path }) => path));
  const submodules = [...index]
    .filter(([path, { mode }]) => mode === GITLINK && !paths.has(path))
    .map(([path, side]) => ({ path, before: side, after: side }));
  return [...tracked, ...submodules, ...untracked(others.filter(isWanted))];
}

function parseRaw(records: string[]): Change[] {
  const changes: Change[] = [];
  const side = (mode = '', object = ''): Side | undefined =>
    Number(mode) === 0 ? undefined : { mode, object };
  for (let at = 0; at < records.length;) {
    const [oldMode, newMode, oldObject, newObject, status = ''] = (records[at++] ?? '').slice(1).split(' ');
    const renamedFrom = status.startsWith('R') ? records[at++] : undefined;
    const path = records[at++] ?? '';
    changes.push(
      status === 'U'
        ? { path, leftOut: 'an unresolved merge conflict' }
        : { path, renamedFrom, before: side(oldMode, oldObject), after: side(newMode, newObject) },
    );
  }
  return changes;
}

async function readIndex(git: Git): Promise<Map<string, Side>> {
  const entries = await git.records(['ls-files', '-z', '--stage']);
  return new Map(
    entries.map((entry) => {
      const [mode, object, stage] = entry.slice(0, entry.indexOf('\t')).split(' ');
      return [entry.slice(entry.indexOf('\t') + 1), { mode, object: stage === '0' ? object : undefined }];
    }),
  );
}

function untracked(listed: readonly string[]): Change[] {
  const paths = new Set(listed.map((path) => DEPENDENCIES.exec(path)?.[0] ?? path));
  if (paths.size > MAX_UNTRACKED)
    throw diffTooLarge(`There are ${paths.size} untracked files, and the limit is ${MAX_UNTRACKED}.`);
  return [...paths].map((path): Change => {
    if (!path.endsWith('/')) return { path, after: {} };
    return { path, leftOut: DEPENDENCIES.test(path) ? 'installed packages' : 'a repository of its own' };
  });
}
