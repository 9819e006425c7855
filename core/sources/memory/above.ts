/** Project memory from the folders between a workspace and the root of its repository. */
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { failureOf, ReinsError } from '../../base/errors';
import { exists } from '../../workspace/disk';
import type { Workspace, WorkspaceFile } from '../../workspace/ports';

/** Opens a folder above the workspace, with the same secrets hidden. */
export type OpenAbove = (root: string) => Workspace;

export interface FileAbove {
  /** From the workspace, as in `../AGENTS.md`. */
  readonly path: string;
  readonly read: () => Promise<WorkspaceFile | undefined>;
}

/** The files of this name, in any letter case, nearest first. Outside a repository there are none. */
export async function filesAbove(workspace: Workspace, name: string, open: OpenAbove): Promise<FileAbove[]> {
  const folders: string[] = [];
  let top = workspace.root;
  while (!(await exists(join(top, '.git')))) {
    if (dirname(top) === top) return [];
    top = dirname(top);
    folders.push(top);
  }
  const listed = await Promise.all(
    folders.map(async (folder) => {
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
      return entries
        .filter((entry) => entry.name.toLowerCase() === name.toLowerCase() && !entry.isDirectory())
        .map((entry) => join(folder, entry.name));
    }),
  );
  return listed.flat().map((file) => ({
    path: pathFrom(workspace.root, file),
    read: () => readAbove(workspace, open(top), file),
  }));
}

async function readAbove(
  workspace: Workspace,
  repository: Workspace,
  file: string,
): Promise<WorkspaceFile | undefined> {
  // Anyone can put a `.git` and an AGENTS.md into a shared folder such as /tmp. Git distrusts that too.
  const [git, folder] = await Promise.all([stat(join(repository.root, '.git')), stat(workspace.root)]);
  if (git.uid !== folder.uid && git.uid !== process.getuid?.())
    throw new ReinsError('unreadable', 'its repository belongs to another user.', '');
  const found = await repository.read(pathFrom(repository.root, file)).catch((error: unknown) => {
    if (failureOf(error).code !== 'outside_workspace') throw error;
    throw new ReinsError('outside_workspace', 'it leads out of the repository.', '');
  });
  if (!found) return undefined;
  const path = pathFrom(workspace.root, join(repository.root, found.path));
  // A link back into the workspace is subject to the patterns that are written for it.
  return path.startsWith('../') ? { ...found, path } : workspace.read(path);
}

function pathFrom(root: string, file: string): string {
  return relative(root, file).replaceAll(sep, '/');
}
