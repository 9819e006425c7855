import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { dirname } from 'node:path';
import { replaceFile, syncPath } from '../host/node-files';

/** Ends the name of a file that is still being written. Whatever a crash leaves of one is junk. */
export const PARTIAL_SUFFIX = '.partial';

/** Creates a folder, and those above it, for this user's eyes only. */
export async function makePrivateFolder(path: string): Promise<void> {
  const first = await fs.mkdir(path, { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = path; made.length >= first.length && made !== dirname(made); made = dirname(made)) {
    await syncPath(dirname(made));
  }
}

/** Writes a private file whole or not at all. Once this resolves, the file survives a power cut. */
export async function writeDurably(path: string, data: Uint8Array | string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await replaceFile(path, data, `${path}.${randomUUID()}${PARTIAL_SUFFIX}`, { mode: 0o600 });
}
