import { join } from 'node:path';
import { entryAt } from '../../workspace/node-files';
import type { ChangeSet } from '../change-set';

/** An edit reaches every hard link of its file, and these may lie outside the workspace, as in a package store. */
export async function linkCautions(root: string, changes: ChangeSet): Promise<string[]> {
  const cautions: string[] = [];
  for (const { path, before, after, movedFrom } of changes) {
    const origin = changes.find((change) => change.path === movedFrom) ?? { path, before };
    if (after === null || origin.before === null || origin.before === after) continue;
    const others = ((await entryAt(join(root, origin.path)))?.nlink ?? 1) - 1;
    if (others > 0)
      cautions.push(
        `${origin.path} has ${others === 1 ? 'another hard link' : `${others} other hard links`}, which will change with it.`,
      );
  }
  return cautions;
}
