import { join, posix } from 'node:path';
import { ReinsError } from '../../base/errors';
import { findPlaceholder } from '../../changes/patch/placeholder';
import { missingFile } from '../../workspace/nearest';
import { assertWritable, entryAt } from '../../workspace/node-files';
import type { Workspace, WorkspaceFile } from '../../workspace/ports';
import type { ToolContext } from '../file-tool';

export interface Target extends WorkspaceFile {
  /** Its permission bits, if it is on disk. */
  readonly mode: number | undefined;
}

/** A file that exists, can be written, and has not changed since the model saw it. */
export async function openTarget(path: string, { workspace, seen }: ToolContext): Promise<Target> {
  const file = await workspace.read(path);
  if (!file) throw await missingFile(workspace, path);
  if (file.origin !== 'staged' && (seen.get(file.path) ?? file.hash) !== file.hash) {
    throw new ReinsError(
      'stale',
      `${file.path} has changed since you read it.`,
      'Make the edit again, on the file as it is now.',
    );
  }
  const entry = await assertWritable(join(workspace.root, file.path), file.path);
  return { ...file, mode: entry && entry.mode & 0o7777 };
}

/** A path resolves to a link's target, which is not what somebody who deletes the link means. */
export async function refuseLink(written: string, workspace: Workspace): Promise<void> {
  const { dir, base } = posix.parse(posix.normalize(written.replaceAll('\\', '/')));
  const folder = join(workspace.root, await workspace.resolve(dir));
  const entries = await Promise.all(
    [base, base.normalize('NFC'), base.normalize('NFD')].map((name) => entryAt(join(folder, name))),
  );
  if (entries.some((entry) => entry?.isSymbolicLink())) {
    throw new ReinsError('symlink', `${written} is a symbolic link.`, 'Ask the user to move or delete it.');
  }
}

/** The canonical form of a path at which a file can be created. */
export async function vacantPath(written: string, workspace: Workspace, cure: string): Promise<string> {
  const path = await workspace.resolve(written);
  if (/[\\/]$/.test(written)) {
    throw new ReinsError('is_folder', `${written} names a folder.`, 'Give the path of a file in it.');
  }
  if (await workspace.read(path)) throw new ReinsError('exists', `${path} already exists.`, cure);
  for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
    const entry = await entryAt(join(workspace.root, folder));
    if (entry?.isDirectory()) break;
    if (entry ?? (await workspace.read(folder))) {
      throw new ReinsError('not_a_folder', `${folder} is a file, not a folder.`, 'Choose another path.');
    }
  }
  return path;
}

export function refusePlaceholder(path: string, oldText: string, newText: string): void {
  const placeholder = findPlaceholder(path, oldText, newText);
  if (placeholder === undefined) return;
  throw new ReinsError(
    'placeholder',
    `The line "${placeholder}" stands in for code that is not written out.`,
    'Write every line in full. To keep lines as they are, leave them out of the edit.',
  );
}
