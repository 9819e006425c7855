import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../base/errors';
import { makePrivateFolder } from './durable-file';
import { isRunning, ownStamp } from './process-stamp';

export interface Lock {
  /** Harmless to call twice. */
  release(): Promise<void>;
}

const HOLDER = /^\d+-[\w.]+-[\da-f]{8}$/;
const POLL_MS = 15;
/** Each further attempt means that another taker came and went in between. */
const MAX_ATTEMPTS = 8;

/**
 * Takes the lock at `path`, or gives `undefined` if a live process has it, this one included.
 *
 * A lock is a folder that holds one file, named after its holder. It is taken by renaming a ready
 * folder into place, which fails while the one there has a file in it. To take over is to delete the
 * dead holder's file by its own name, so a slow second taker can never remove the winner's.
 */
export async function tryLock(path: string): Promise<Lock | undefined> {
  const holder = `${await ownStamp()}-${randomUUID().slice(0, 8)}`;
  const ready = `${path}.${holder}`;
  await makePrivateFolder(dirname(path));
  await fs.mkdir(ready, { mode: 0o700 });
  let taken = false;
  try {
    await fs.writeFile(join(ready, holder), '', { mode: 0o600 });
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      taken = await moveInto(ready, path);
      if (taken) return { release: () => vacate(path, [holder]) };
      const holders = await holdersOf(path);
      if (await anyRunning(holders)) break;
      await vacate(path, holders);
      if (holders.length > 0) await sweep(path, holder);
    }
    return undefined;
  } finally {
    if (!taken) await fs.rm(ready, { recursive: true, force: true });
  }
}

/** Like `tryLock`, but waits for a live holder, up to a time limit. */
export async function waitForLock(path: string, timeoutMs: number): Promise<Lock | undefined> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const lock = await tryLock(path);
    if (lock || performance.now() >= deadline) return lock;
    await sleep(POLL_MS * (1 + Math.random()));
  }
}

async function anyRunning(holders: readonly string[]): Promise<boolean> {
  return (await Promise.all(holders.map(isRunning))).includes(true);
}

async function moveInto(ready: string, path: string): Promise<boolean> {
  try {
    await fs.rename(ready, path);
    return true;
  } catch (error) {
    // Windows says EPERM when the target exists.
    if (['ENOTEMPTY', 'EEXIST', 'EPERM'].includes(systemCode(error) ?? '')) return false;
    throw error;
  }
}

async function holdersOf(path: string): Promise<string[]> {
  try {
    return await fs.readdir(path);
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return [];
    throw error;
  }
}

async function vacate(path: string, holders: readonly string[]): Promise<void> {
  for (const holder of holders) await fs.rm(join(path, holder), { force: true });
  // This fails only if the next holder has already moved in, and an empty folder locks nothing.
  await fs.rmdir(path).catch(() => undefined);
}

/** Removes the ready folders of processes that died while taking the lock. */
async function sweep(path: string, own: string): Promise<void> {
  const prefix = `${basename(path)}.`;
  for (const name of await fs.readdir(dirname(path))) {
    const holder = name.startsWith(prefix) ? name.slice(prefix.length) : '';
    if (holder !== own && HOLDER.test(holder) && !(await isRunning(holder))) {
      await fs.rm(join(dirname(path), name), { recursive: true, force: true });
    }
  }
}
