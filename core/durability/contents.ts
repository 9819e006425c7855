/**
 * The bytes of files, named by their SHA-256. Events, states and journal entries hold only the name.
 * New bytes wait in memory until a log or a journal names them, and are stored before it does.
 */
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PARTIAL_SUFFIX } from '../base/cache-file';
import { ReinsError, systemCode } from '../base/errors';
import { hashOf } from '../workspace/text';
import { chunksOf, LARGEST_CHUNK } from './chunks';

const LIST_SUFFIX = '.chunks';
const CACHE_BYTES = 16 * 1024 * 1024;
/** Bytes that nothing has named for this long were only compared, or belonged to an edit that failed. */
const UNNAMED_MS = 60 * 60_000;

interface Cached {
  readonly bytes: Buffer;
  readonly usedAt: number;
  readonly home?: ContentStore;
}

/** Both are shared by all sessions of the process, since a hash means the same bytes in each. Oldest first. */
const cache = new Map<string, Cached>();
const stores = new Map<string, ContentStore>();
let cachedBytes = 0;

/** Gives the name by which `recall` finds these bytes, which must not change from now on. */
export function remember(bytes: Uint8Array): string {
  const hash = hashOf(bytes);
  touch(hash, cache.get(hash)?.bytes ?? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
  return hash;
}

/** The caller must not change the buffer. `undefined` if no sound copy is left. */
export function recall(hash: string): Buffer | undefined {
  const cached = cache.get(hash);
  if (cached) return touch(hash, cached.bytes);
  for (const store of [...stores.values()].reverse()) {
    const bytes = store.read(hash);
    if (bytes) return touch(hash, bytes, store);
  }
  return undefined;
}

export function contentLost(hash: string): ReinsError {
  return new ReinsError(
    'content_lost',
    `The stored copy of a file (${hash}) is missing or damaged.`,
    'Restore the folder "contents" in the state folder from a backup, or go on in a new session.',
  );
}

/** Marks bytes as just used, and makes room by dropping the oldest of those that can be read again. */
function touch(hash: string, bytes: Buffer, home = cache.get(hash)?.home): Buffer {
  const [now, latest] = [performance.now(), [...stores.values()].at(-1)];
  if (!cache.delete(hash)) cachedBytes += bytes.length;
  for (const [old, cached] of cache) {
    if (cachedBytes <= CACHE_BYTES) break;
    if (!(cached.home ?? latest)?.isSound(old) && now - cached.usedAt < UNNAMED_MS) continue;
    cache.delete(old);
    cachedBytes -= cached.bytes.length;
  }
  cache.set(hash, { bytes, usedAt: now, home });
  return bytes;
}

/**
 * What one session's log and journal entries name. A small content is the file `HASH`. A large one is cut into
 * chunks, which its versions share, and `HASH.chunks` lists them. It is synchronous because the log is.
 */
export class ContentStore {
  readonly folder: string;

  constructor(stateDir: string, session: string) {
    this.folder = join(stateDir, 'contents', hashOf(Buffer.from(session)).slice(0, 12));
  }

  /** From now on `recall` looks here too, and here first. */
  open(): void {
    stores.delete(this.folder);
    stores.set(this.folder, this);
  }

  private has(hash: string): boolean {
    return [hash, hash + LIST_SUFFIX].some((name) => fs.existsSync(join(this.folder, name)));
  }

  /** `undefined` if it is missing or damaged. */
  read(hash: string): Buffer | undefined {
    if (!this.has(hash)) return undefined;
    const bytes = Buffer.concat(Array.from(this.chunks(hash), (chunk) => Buffer.from(chunk)));
    return hashOf(bytes) === hash ? bytes : undefined;
  }

  /**
   * Makes these contents survive a power cut. A damaged copy is mended, since the caller may be about to overwrite
   * the only other one. Gives those of which no sound copy is left anywhere.
   */
  keep(hashes: readonly string[]): string[] {
    this.open();
    const lost: string[] = [];
    for (const hash of new Set(hashes)) {
      const isStored = this.isSound(hash);
      const bytes = isStored ? cache.get(hash)?.bytes : recall(hash);
      if (bytes && !isStored) this.write(hash, bytes);
      if (bytes) touch(hash, bytes, this);
      else if (!isStored) lost.push(hash);
    }
    // The folders above may be new too.
    if (hashes.length > 0 && fs.existsSync(this.folder))
      for (const folder of [this.folder, dirname(this.folder), join(this.folder, '../..')])
        syncFolder(folder);
    return lost;
  }

  async remove(): Promise<void> {
    stores.delete(this.folder);
    await fs.promises.rm(this.folder, { recursive: true, force: true });
  }

  isSound(hash: string): boolean {
    if (!this.has(hash)) return false;
    const found = createHash('sha256');
    for (const chunk of this.chunks(hash)) found.update(chunk);
    return found.digest('hex') === hash;
  }

  /** Those that are there. All are read into one buffer, so that a check takes no memory. */
  private *chunks(hash: string): Generator<Buffer> {
    const buffer = Buffer.allocUnsafe(LARGEST_CHUNK + 1);
    const list = this.file(hash + LIST_SUFFIX)?.toString();
    for (const name of list?.match(/[\da-f]{64}/g) ?? [hash]) {
      if (!fs.existsSync(join(this.folder, name))) return;
      const fd = fs.openSync(join(this.folder, name), 'r');
      try {
        yield buffer.subarray(0, fs.readSync(fd, buffer));
      } finally {
        fs.closeSync(fd);
      }
    }
  }

  private write(hash: string, bytes: Buffer): void {
    for (const folder of [dirname(this.folder), this.folder])
      if (!fs.existsSync(folder)) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const names = chunksOf(bytes).map((chunk) => this.put(hashOf(chunk), chunk));
    if (names.length > 1) this.put(hash + LIST_SUFFIX, Buffer.from(`${names.join('\n')}\n`));
  }

  /** A file gets its name only once it is whole and synced. */
  private put(name: string, bytes: Buffer): string {
    if (this.file(name)?.equals(bytes)) return name;
    const partial = join(this.folder, randomUUID() + PARTIAL_SUFFIX);
    try {
      const fd = fs.openSync(partial, 'wx', 0o600);
      try {
        fs.writeFileSync(fd, bytes);
        fs.fsyncSync(fd);
      } finally {
        fs.closeSync(fd);
      }
      fs.renameSync(partial, join(this.folder, name));
    } catch (error) {
      fs.rmSync(partial, { force: true });
      throw error;
    }
    return name;
  }

  private file(name: string): Buffer | undefined {
    const path = join(this.folder, name);
    return fs.existsSync(path) ? fs.readFileSync(path) : undefined;
  }
}

function syncFolder(path: string): void {
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, 'r');
    fs.fsyncSync(fd);
  } catch (error) {
    // Windows and some network file systems cannot sync a folder.
    if (!['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(systemCode(error) ?? '')) throw error;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}
