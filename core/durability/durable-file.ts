import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { dirname } from 'node:path';
import { PARTIAL_SUFFIX } from '../base/cache-file';
import { systemCode } from '../base/errors';
import { replaceFile, syncPath } from '../workspace/node-files';

/** Creates a folder, and those above it, for this user's eyes only. */
export async function makePrivateFolder(path: string): Promise<void> {
  const parent = dirname(path);
  // Not `recursive`, with which Node reports a full or read-only disk as ENOENT.
  const make = (): Promise<void> => fs.mkdir(path, { mode: 0o700 });
  try {
    await make().catch(async (error: unknown) => {
      if (systemCode(error) !== 'ENOENT' || parent === path) throw error;
      await makePrivateFolder(parent);
      await make();
    });
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return;
    throw error;
  }
  await syncPath(parent);
}

/** Writes a private file whole or not at all. Once this resolves, the file survives a power cut. */
export async function writeDurably(path: string, data: Uint8Array | string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await replaceFile(path, data, `${path}.${randomUUID()}${PARTIAL_SUFFIX}`, { mode: 0o600 });
}
