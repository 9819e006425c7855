/** Recognises a session's workspace after it was moved or renamed within its file system. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';

export const placeSchema = z.object({
  version: z.literal(1),
  workspace: z.string(),
  /** The folder's inode and time of birth, where the file system keeps both. An inode alone is soon reused. */
  identity: z.string().optional(),
});
export type Place = z.infer<typeof placeSchema>;

export function placeOf(workspace: string): Place {
  return { version: 1, workspace, identity: identityOf(workspace) };
}

export function hasMovedTo(place: Place | undefined, folder: string): boolean {
  return place?.identity !== undefined && place.identity === identityOf(folder);
}

/** Looks where it was, at the current folder and those above it, and beside where it was. */
export function findAgain(place: Place | undefined): string | undefined {
  if (!place) return undefined;
  for (const folder of candidatesFor(place.workspace)) if (hasMovedTo(place, folder)) return folder;
  return undefined;
}

function* candidatesFor(workspace: string): Generator<string> {
  yield workspace;
  try {
    for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) yield folder;
    for (const name of fs.readdirSync(dirname(workspace))) yield join(dirname(workspace), name);
  } catch {
    // The folder above is gone too.
  }
}

function identityOf(folder: string): string | undefined {
  try {
    const { ino, birthtimeNs } = fs.lstatSync(folder, { bigint: true });
    return ino > 0n && birthtimeNs > 0n ? `${ino}-${birthtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}
