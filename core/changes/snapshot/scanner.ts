/**
 * Knows every listed file's exact bytes without keeping most of them. A file is read once, and again when its stamp
 * moves. If the blob that git's index names gives those very bytes, git keeps them; otherwise a copy stays in memory.
 */
import { createHash } from 'node:crypto';
import fs, { type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import * as z from 'zod';
import { readCache, writeCache } from '../../base/cache-file';
import { makePrivateFolder } from '../../durability/durable-file';
import { stateFoldersIn } from '../../durability/state-dir';
import { MAX_FILE_BYTES } from '../../workspace/disk';
import type { Host } from '../../workspace/ports';
import { hashOf } from '../../workspace/text';
import { type GitBlob, Lister, type Listing } from './listing';

const MEGABYTE = 1024 * 1024;
/** For all copies. Files over a megabyte may fill only half, so that data does not crowd out source. */
const COPY_BYTES = 128 * MEGABYTE;
/** Work between two turns of the event loop. */
const SLICE_MS = 10;
/** With fewer files to read, the stamps on disk would save nothing. */
const WORTH_SAVING = 200;

type Stamp = Pick<Stats, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs' | 'mode'>;

interface Known {
  /** The git blob id of the bytes on disk. For a link, its target; for a file that was not read, its stamp. */
  readonly id: string;
  /** A second write may have left the same stamp. */
  readonly isRacy?: boolean;
  /** The blob that holds the bytes, perhaps with LF for CRLF. */
  readonly oid?: string;
  readonly copy?: Buffer;
}

export interface Seen extends Stamp, Known {
  readonly path: string;
  readonly absolute: string;
}

export interface Scan {
  readonly files: ReadonlyMap<string, Seen>;
  readonly tracked: Listing['tracked'];
}

const stampsSchema = z.object({
  version: z.literal(1),
  /** Path, id, oid if it is another, then the stamp. */
  files: z.array(
    z.tuple([z.string(), z.string(), z.string(), z.number(), z.number(), z.number(), z.number(), z.number()]),
  ),
});

export class Scanner {
  private readonly lister: Lister;
  private readonly stampsPath: string;
  private last: Scan['files'] | undefined;

  constructor(
    private readonly host: Host,
    private readonly stateDir: string,
  ) {
    this.lister = new Lister(host);
    this.stampsPath = join(stateDir, 'stamps', `${hashOf(Buffer.from(host.root)).slice(0, 16)}.json`);
  }

  /** Gives the same map of files for as long as nothing changes. */
  async scan(): Promise<Scan> {
    const listing = this.lister.list();
    // The listing is another process's work, so it is started first and the stamps are taken meanwhile.
    const [{ tracked, untracked }, [last, moved]] = await Promise.all([listing, this.compareStamps()]);
    const hidden = stateFoldersIn(this.host.root, this.stateDir).map((folder) => `${folder}/`);
    const [same, unknown] = [new Array<Seen>(), new Array<string>()];
    let copied = 0;
    const place = (path: string, oid?: string): void => {
      if (hidden.length > 0 && hidden.some((folder) => `${path}/`.startsWith(folder))) return;
      const seen = last.get(path);
      // A blob that has left the index may be pruned.
      if (!seen || moved.has(seen) || (seen.oid !== undefined && seen.oid !== oid))
        return void unknown.push(path);
      same.push(seen);
      copied += seen.copy?.length ?? 0;
    };
    tracked.forEach(({ oid }, path) => place(path, oid));
    for (const path of untracked) place(path);

    const fresh: Seen[] = [];
    await inSlices(unknown, (path) => {
      const seen = this.look(path, tracked.get(path), copied);
      if (seen) fresh.push(seen);
      copied += seen?.copy?.length ?? 0;
    });
    const files = fresh.length === 0 && same.length === last.size ? last : byPath(same.concat(fresh));
    this.last = files;
    if (fresh.filter(isSettledInGit).length >= WORTH_SAVING) await this.saveStamps(files);
    return { files, tracked };
  }

  /** `undefined` if neither a file nor a link is there. */
  look(path: string, blob?: GitBlob, copied = 0): Seen | undefined {
    const lookedAt = Date.now();
    const absolute = join(this.host.root, path);
    const stats = statsOf(absolute);
    if (!stats || !(stats.isFile() || stats.isSymbolicLink())) return undefined;
    const { size, mtimeMs, ctimeMs } = stats;
    const seen = (known: Known): Seen => seenAs(this.host.root, path, stats, known);
    const unread = { id: `unread ${size} ${mtimeMs} ${ctimeMs}` };
    const hasRoom = copied + size <= (size > MEGABYTE ? COPY_BYTES / 2 : COPY_BYTES);
    // A file system that counts whole seconds may count two at a time.
    const tick = mtimeMs % 1000 === 0 ? 2000 : 50;
    const isRacy = [ctimeMs, mtimeMs].some((time) => Math.abs(lookedAt - time) < tick);
    try {
      if (stats.isSymbolicLink()) return seen({ isRacy, id: `link ${fs.readlinkSync(absolute)}` });
      if (size > MAX_FILE_BYTES || !(blob || hasRoom)) return seen(unread);
      const bytes = readPlain(absolute);
      const id = blobId(bytes);
      if (blob && (blob.oid === id || isCheckoutOf(blob.oid, bytes)))
        return seen({ isRacy, id, oid: blob.oid });
      return seen({ isRacy, id, copy: hasRoom ? bytes : undefined });
    } catch {
      return seen(unread);
    }
  }

  /** The files as they were last seen, and those of them that may have changed. */
  private async compareStamps(): Promise<[Scan['files'], Set<Seen>]> {
    await breathe();
    const [last, moved] = [this.last ?? this.savedStamps(), new Set<Seen>()];
    await inSlices(last.values(), (seen) => {
      const stats = seen.isRacy ? undefined : statsOf(seen.absolute);
      if (!stats || !isSameStamp(stats, seen)) moved.add(seen);
    });
    return [last, moved];
  }

  private savedStamps(): Scan['files'] {
    const rows = readCache(this.stampsPath, stampsSchema)?.files ?? [];
    return byPath(
      rows.map(([path, id, oid, ino, size, mtimeMs, ctimeMs, mode]) =>
        seenAs(this.host.root, path, { ino, size, mtimeMs, ctimeMs, mode }, { id, oid: oid || id }),
      ),
    );
  }

  /** Spares the next process the reading. It holds no file's content. */
  private async saveStamps(seen: Scan['files']): Promise<void> {
    const files = [...seen.values()]
      .filter(isSettledInGit)
      .map(({ path, id, oid, ino, size, mtimeMs, ctimeMs, mode }) => [
        path,
        id,
        oid === id ? '' : oid,
        ino,
        size,
        mtimeMs,
        ctimeMs,
        mode,
      ]);
    await makePrivateFolder(dirname(this.stampsPath)).catch(() => undefined);
    writeCache(this.stampsPath, { version: 1, files });
  }
}

/** Spelled out, since a scan is much slower over objects of many shapes. */
function seenAs(root: string, path: string, stamp: Stamp, { id, isRacy, oid, copy }: Known): Seen {
  const { ino, size, mtimeMs, ctimeMs, mode } = stamp;
  return { path, absolute: `${root}/${path}`, ino, size, mtimeMs, ctimeMs, mode, id, isRacy, oid, copy };
}

function byPath(files: readonly Seen[]): Scan['files'] {
  const map = new Map<string, Seen>();
  for (const seen of files) map.set(seen.path, seen);
  return map;
}

function isSettledInGit({ oid, isRacy }: Seen): boolean {
  return oid !== undefined && !isRacy;
}

/** Synchronous, since handing so small a job to another thread costs more than doing it. */
export function statsOf(absolute: string): Stats | undefined {
  try {
    return fs.lstatSync(absolute, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function blobId(bytes: Uint8Array, algorithm = 'sha1'): string {
  return createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** Follows no link, and does not wait for a pipe that has taken the file's place. */
export function readPlain(absolute: string): Buffer {
  const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  const fd = fs.openSync(absolute, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  try {
    return fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function withCrlf(bytes: Buffer): Buffer {
  return Buffer.from(bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1');
}

/** Whether the blob is these bytes, as they are or with every LF checked out as CRLF. */
function isCheckoutOf(oid: string, bytes: Buffer): boolean {
  const algorithm = oid.length === 64 ? 'sha256' : 'sha1';
  if (algorithm === 'sha256' && blobId(bytes, algorithm) === oid) return true;
  if (!bytes.includes('\r\n')) return false;
  const stored = Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return blobId(stored, algorithm) === oid && withCrlf(stored).equals(bytes);
}

function isSameStamp(a: Stamp, b: Stamp): boolean {
  return (
    a.ctimeMs === b.ctimeMs &&
    a.mtimeMs === b.mtimeMs &&
    a.size === b.size &&
    a.ino === b.ino &&
    a.mode === b.mode
  );
}

async function inSlices<T>(items: Iterable<T>, work: (item: T) => void): Promise<void> {
  let [count, since] = [0, performance.now()];
  for (const item of items) {
    work(item);
    if (++count % 32 !== 0 || performance.now() - since < SLICE_MS) continue;
    await breathe();
    since = performance.now();
  }
}
