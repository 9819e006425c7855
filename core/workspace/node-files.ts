import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ReinsError, systemCode } from '../base/errors';
import { isAbsent } from './locate';
import type { FilePort, FileWrite } from './ports';
import { hashOf } from './text';
import { onceReleased } from './windows';

/** Files without an editor: there are no buffers, and each write is one atomic rename. */
export function nodeFiles(root: string): FilePort {
  return {
    unsaved: () => new Map(),
    save: () => Promise.resolve(),
    async write(writes) {
      for (const write of writes) await writeOne(root, write);
    },
  };
}

/** Follows from the target alone, so that recovery finds what a crash left without a search. */
export function temporaryPathOf(target: string, kind: 'tmp' | 'old' = 'tmp'): string {
  return join(dirname(target), `.reins-${hashOf(Buffer.from(basename(target))).slice(0, 12)}.${kind}`);
}

/** What is at a path, a link not followed; `undefined` if nothing is. */
export async function entryAt(path: string): Promise<Stats | undefined> {
  try {
    return await fs.lstat(path);
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

/** Makes the content of a file, or the names in a folder, survive a power cut. */
export async function syncPath(path: string): Promise<void> {
  try {
    const handle = await fs.open(path, 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    // Windows and some network file systems cannot sync a folder or a read-only handle.
    if (!['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  }
}

interface Permissions {
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
}

/** After a crash at any moment, `target` holds either its old bytes or all of the new ones. */
export async function replaceFile(
  target: string,
  data: Uint8Array | string,
  temporary: string,
  { mode, uid, gid }: Permissions,
): Promise<void> {
  try {
    const handle = await fs.open(temporary, 'wx', mode);
    try {
      await handle.writeFile(data);
      // Only root may give a file away, and some file systems have no owners or mode bits.
      if (uid !== undefined && gid !== undefined) await handle.chown(uid, gid).catch(ignoreUnsupported);
      if (mode !== undefined) await handle.chmod(mode & 0o7777).catch(ignoreUnsupported);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await onceReleased(() => fs.rename(temporary, target));
  } catch (error) {
    await fs.rm(temporary, { force: true });
    throw error;
  }
  await syncPath(dirname(target));
}

export function ignoreUnsupported(error: unknown): void {
  if (!['EPERM', 'EINVAL', 'ENOTSUP', 'ENOSYS'].includes(systemCode(error) ?? '')) throw error;
}

async function writeOne(root: string, { path, bytes, mode, owner }: FileWrite): Promise<void> {
  const target = join(root, path);
  const existing = await assertWritable(target, path);
  if (bytes === null) {
    if (!existing) return;
    await onceReleased(() => fs.unlink(target));
    return syncPath(dirname(target));
  }
  if (!existing) await fs.mkdir(dirname(target), { recursive: true });
  const temporary = temporaryPathOf(target);
  await fs.rm(temporary, { force: true });
  await replaceFile(target, bytes, temporary, existing ?? { mode, ...owner });
}

/** A rename would replace a link or a read-only file without complaint, so ask first. Gives the file. */
export async function assertWritable(target: string, path: string): Promise<Stats | undefined> {
  const entry = await entryAt(target);
  if (!entry) return undefined;
  if (!entry.isFile()) {
    throw new ReinsError('not_a_file', `${path} is not a regular file.`, 'Change it by hand.');
  }
  const permitted = await fs.access(target, fs.constants.W_OK).then(
    () => true,
    () => false,
  );
  if (!permitted || (entry.mode & 0o222) === 0) {
    throw new ReinsError('read_only', `${path} is read-only.`, 'Make it writable, then try again.');
  }
  return entry;
}
