/** Notices the files that a process writes, among those that the ignore rules allow. */
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Host } from '../../workspace/ports';
import { listDisk, walkArguments } from '../../workspace/search';

const BATCH = 500;
/** Such a folder asks to be left out of backups, as the caches of cargo, pytest, mypy and ruff do. */
const CACHE_TAG = '/CACHEDIR.TAG';

/** Gives a function that lists what has been created, written or deleted since. */
export async function watchWrites(host: Host): Promise<() => Promise<string[]>> {
  const before = await stampsOf(host);
  return async () => {
    const after = await stampsOf(host);
    const paths = new Set([...before.keys(), ...after.keys()]);
    return [...paths].filter((path) => before.get(path) !== after.get(path)).sort();
  };
}

async function stampsOf(host: Host): Promise<Map<string, string>> {
  const all = await listDisk(host, await walkArguments(host.root));
  const caches = all
    .filter((path) => path.endsWith(CACHE_TAG))
    .map((tag) => tag.slice(0, 1 - CACHE_TAG.length));
  const paths = all.filter((path) => !caches.some((cache) => path.startsWith(cache)));
  const stamps = new Map<string, string>();
  for (let start = 0; start < paths.length; start += BATCH) {
    const batch = paths.slice(start, start + BATCH).map(async (path) => {
      const stats = await lstat(join(host.root, path)).catch(() => undefined);
      if (stats) stamps.set(path, `${stats.size} ${stats.mtimeMs}`);
    });
    await Promise.all(batch);
  }
  return stamps;
}
