import type { ChangeSet } from '../../changes/change-set';
import type { Workspace } from '../../host/ports';
import { hashOf } from '../../host/text';

/** A file as a change set holds it: base64, or `null` if there is none. */
export async function currentBytes(workspace: Workspace, path: string): Promise<string | null> {
  const file = await workspace.read(path);
  return file ? Buffer.from(file.bytes).toString('base64') : null;
}

export function fingerprintOf(shown: unknown): string {
  return hashOf(Buffer.from(JSON.stringify(shown))).slice(0, 32);
}

/** For the model's record of what it knows: the hash of each file on one side of a change. */
export function hashesOf(changes: ChangeSet, side: 'before' | 'after'): Record<string, string> {
  return Object.fromEntries(
    changes.map(({ path, [side]: bytes }) => [
      path,
      bytes === null ? '' : hashOf(Buffer.from(bytes, 'base64')),
    ]),
  );
}
