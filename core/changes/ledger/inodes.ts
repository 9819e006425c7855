/**
 * A rename is atomic, but gives the path a new inode: without the old one's other hard links, ACL, extended attributes
 * and owner. So the old inode gets a spare name before the write. Afterwards it takes the new bytes under that name,
 * and is renamed back. The path itself holds whole bytes at every moment.
 */
import type { BigIntStats } from 'node:fs';
import fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { systemCode } from '../../base/errors';
import { isAbsent } from '../../workspace/locate';
import { entryAt, ignoreUnsupported, syncPath, temporaryPathOf } from '../../workspace/node-files';
import { onceReleased } from '../../workspace/windows';
import type { ChangeSet } from '../change-set';
import { type Content, contentOf } from '../content';
import { isStartOf } from './partial';

/** There is no file, or its inode is held already; or no link can be made here, as on FAT. */
const NOT_LINKED = [
  'ENOENT',
  'EEXIST',
  'EPERM',
  'EACCES',
  'ENOTSUP',
  'ENOSYS',
  'EINVAL',
  'EISDIR',
  'EMLINK',
  'EXDEV',
];

/** Takes only paths that `WorkTree.find` allows. */
export class Inodes {
  constructor(private readonly root: string) {}

  async hold(changes: ChangeSet): Promise<void> {
    for (const { path } of changes) {
      // A move that is taken back half way: the file's own inode is still held under its old path.
      const arrival = changes.find(({ movedFrom }) => movedFrom === path);
      if (arrival && (await entryAt(this.spareOf(arrival.path)))) continue;
      await fs.link(join(this.root, path), this.spareOf(path)).catch((error: unknown) => {
        if (!NOT_LINKED.includes(systemCode(error) ?? '')) throw error;
      });
    }
  }

  /** Gives each file the inode that is held for it or for the other half of its move, and lets go of the rest. */
  async giveBack(changes: ChangeSet): Promise<void> {
    const paths = new Set(changes.map(({ path }) => path));
    const inUse = new Set<string | undefined>();
    for (const path of paths) inUse.add(idOf(await fileAt(join(this.root, path))));
    const claims = [...paths].map((path) => ({ path, from: path }));
    for (const { path, movedFrom } of changes) {
      if (movedFrom === undefined || !paths.has(movedFrom)) continue;
      claims.push({ path, from: movedFrom }, { path: movedFrom, from: path });
    }
    const [served, given] = [new Set<string>(), new Set<string>()];
    for (const { path, from } of claims) {
      const [spare, target] = [this.spareOf(from), join(this.root, path)];
      const held = served.has(path) || given.has(from) ? undefined : await fileAt(spare);
      const file = held && (await fileAt(target));
      if (!held || file?.dev !== held.dev) continue;
      const bytes = await fs.readFile(target);
      if (!bytes.equals(await fs.readFile(spare))) {
        // Another file of the set has this inode, and is to keep other bytes.
        if (inUse.has(idOf(held))) continue;
        await overwrite(spare, bytes, Number(held.mode));
      }
      await rename(spare, target);
      served.add(path);
      given.add(from);
      inUse.add(idOf(held));
    }
    await this.release(changes);
  }

  /** Takes a write back without needing any room, if the held inode still has the old bytes. */
  async putBack(path: string, content: Content): Promise<boolean> {
    if (content === null || (await this.heldContent(path)) !== content) return false;
    await rename(this.spareOf(path), join(this.root, path));
    return true;
  }

  /** After a crash, somebody may have written to a held inode through another of its names. That work stays. */
  async releaseChanged(changes: ChangeSet): Promise<void> {
    for (const change of changes) {
      const held = await this.heldContent(change.path);
      const isOurs = ({ before, after }: ChangeSet[number]): boolean =>
        isStartOf(held, before) || isStartOf(held, after);
      if (held !== null && !changes.some(isOurs)) await this.release([change]);
    }
  }

  async release(changes: ChangeSet): Promise<void> {
    for (const { path } of changes) await fs.rm(this.spareOf(path), { force: true });
  }

  private async heldContent(path: string): Promise<Content> {
    const spare = this.spareOf(path);
    return (await entryAt(spare))?.isFile() ? contentOf(await fs.readFile(spare)) : null;
  }

  private spareOf(path: string): string {
    return temporaryPathOf(join(this.root, path), 'old');
  }
}

async function overwrite(path: string, bytes: Buffer, mode: number): Promise<void> {
  const handle = await fs.open(path, 'r+');
  try {
    await handle.truncate();
    await handle.writeFile(bytes);
    // A write clears the set-user-id bit.
    await handle.chmod(mode & 0o7777).catch(ignoreUnsupported);
    await handle.sync();
  } catch (error) {
    // On a full disk, the rollback needs the room.
    await handle.truncate().catch(() => undefined);
    throw error;
  } finally {
    await handle.close();
  }
}

async function rename(spare: string, target: string): Promise<void> {
  await onceReleased(() => fs.rename(spare, target));
  await syncPath(dirname(target));
}

/** The number of an inode may not fit a double. */
async function fileAt(path: string): Promise<BigIntStats | undefined> {
  try {
    const entry = await fs.lstat(path, { bigint: true });
    return entry.isFile() ? entry : undefined;
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

function idOf(file: BigIntStats | undefined): string | undefined {
  return file && `${file.dev}:${file.ino}`;
}
