import type { ChangeSet } from '../../changes/change-set';
import { bytesOf, type Content, contentOf } from '../../changes/content';
import type { Workspace } from '../../host/ports';
import { hashOf } from '../../host/text';

export async function currentBytes(workspace: Workspace, path: string): Promise<Content> {
  return contentOf((await workspace.read(path))?.bytes ?? null);
}

export function fingerprintOf(shown: unknown): string {
  return hashOf(Buffer.from(JSON.stringify(shown))).slice(0, 32);
}

/** For the model's record of what it knows: the hash of each file on one side of a change. */
export function hashesOf(changes: ChangeSet, side: 'before' | 'after'): Record<string, string> {
  return Object.fromEntries(
    changes.map((change) => {
      const bytes = bytesOf(change[side]);
      return [change.path, bytes ? hashOf(bytes) : ''];
    }),
  );
}
