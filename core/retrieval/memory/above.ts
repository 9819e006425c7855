/** Project memory from the folders between a workspace and the root of its repository. */
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { ReinsError } from '../../errors';
import { exists, readDisk } from '../../host/disk';
import { locate } from '../../host/locate';
import type { WorkspaceFile } from '../../host/ports';
import { decodeText, hashOf } from '../../host/text';
import { isGitPath, secretTest } from '../../policy/paths';

export interface FileAbove {
  /** From the workspace, as in `../AGENTS.md`. */
  readonly path: string;
  readonly read: () => Promise<Omit<WorkspaceFile, 'origin'> | undefined>;
}

/** The files of this name, in any letter case, nearest first. Outside a repository there are none. */
export async function filesAbove(
  root: string,
  name: string,
  secrets: readonly string[],
): Promise<FileAbove[]> {
  const folders: string[] = [];
  let top = root;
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
    path: pathFrom(root, file),
    read: () => readAbove(root, top, file, secrets),
  }));
}

async function readAbove(
  root: string,
  top: string,
  file: string,
  secrets: readonly string[],
): ReturnType<FileAbove['read']> {
  // Anyone can put a `.git` and an AGENTS.md into a shared folder such as /tmp. Git distrusts that too.
  const [repository, workspace] = await Promise.all([stat(join(top, '.git')), stat(root)]);
  if (repository.uid !== workspace.uid && repository.uid !== process.getuid?.())
    throw new ReinsError('unreadable', 'its repository belongs to another user.', '');
  const { canonical } = await locate(top, file).catch(() => {
    throw new ReinsError('outside_workspace', 'it leads to no file of the repository.', '');
  });
  const path = pathFrom(root, join(top, canonical));
  if (isGitPath(canonical) || [canonical, path].some(secretTest(secrets)))
    throw new ReinsError('secret', 'it may hold secrets.', '');
  const bytes = await readDisk(top, canonical);
  return bytes && { path, bytes, text: (await decodeText(bytes))?.text, hash: hashOf(bytes) };
}

function pathFrom(root: string, file: string): string {
  return relative(root, file).replaceAll(sep, '/');
}
