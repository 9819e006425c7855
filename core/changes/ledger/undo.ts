import { ReinsError } from '../../base/errors';
import { type ChangeSet, combine, type FileChange, type FileReview } from '../change-set';
import { type Content, contentOf } from '../content';
import { reviewOf } from '../review';
import type { Entry, RecordedChange } from './entry';
import { type Found, readsAs, type WorkTree } from './work-tree';

/** Newer work is in the way. Each conflict shows a file as it is now against what would replace it. */
export class ConflictError extends ReinsError {
  constructor(
    readonly conflicts: FileReview[],
    cure = 'Compare the versions, and take the change back by hand.',
  ) {
    const paths = conflicts.map(({ path }) => path).join(', ');
    super('conflict', `Newer work is in the way in ${paths}, so nothing was changed.`, cure);
  }
}

/** One file's way from what is there now back to what it was. */
export interface Step {
  readonly change: RecordedChange;
  readonly found: Found;
  /** `newer`: taking the step would overwrite something that Reins did not write. */
  readonly verdict: 'there' | 'ours' | 'newer';
  /** The disk holds what the last entry wrote. */
  readonly written: boolean;
}

/** Compares the files of some entries, oldest first, with the disk and the buffers. */
export async function planUndo(tree: WorkTree, entries: readonly Entry[]): Promise<Step[]> {
  const histories = new Map<string, [RecordedChange, ...RecordedChange[]]>();
  const all = entries.flatMap(({ changes }) => changes);
  for (const change of all) {
    const history = histories.get(change.path);
    if (history) history.push(change);
    else histories.set(change.path, [change]);
  }
  const steps: Step[] = [];
  for (const [path, history] of histories) {
    const found = await tree.find(path);
    const [{ before: original, mode }] = history;
    const verdict = await verdictOn(found, original, history);
    const returns = verdict === 'ours' && found.content === null;
    steps.push({
      change: {
        path,
        before: found.content ?? null,
        after: original,
        mode: mode ?? found.mode,
        owner: history.find(({ after }) => after === null)?.owner,
        movedFrom: returns ? movedTo(path, all) : undefined,
      },
      found,
      verdict,
      written: found.content === history.at(-1)?.after,
    });
  }
  return steps;
}

/** The steps that make undone sets again. `reverts` know the modes of the files that they deleted. */
export async function planRedo(
  tree: WorkTree,
  sets: readonly Entry[],
  reverts: readonly Entry[],
): Promise<Step[]> {
  const modes = new Map(
    reverts.flatMap(({ changes }) => changes.map(({ path, mode }) => [path, mode] as const)),
  );
  const steps: Step[] = [];
  for (const change of sets.reduce<ChangeSet>((all, { changes }) => combine(all, changes), [])) {
    const { path, before, after, mode } = change;
    const found = await tree.find(path);
    const verdict = await verdictOn(found, after, [{ path, before: after, after: before }]);
    const from = verdict === 'newer' ? (found.content ?? null) : before;
    steps.push({
      change: { ...change, before: from, mode: modes.get(path) ?? mode },
      found,
      verdict,
      written: false,
    });
  }
  return steps;
}

/** Where these changes, oldest first, have moved a file to. */
export function movedTo(path: string, changes: ChangeSet): string | undefined {
  const last = changes.reduce((now, change) => (change.movedFrom === now ? change.path : now), path);
  return last === path ? undefined : last;
}

export function changesOf(steps: readonly Step[], verdict: Step['verdict']): RecordedChange[] {
  return steps.filter((step) => step.verdict === verdict).map(({ change }) => change);
}

export function conflictsOf(steps: readonly Step[]): Promise<FileReview[]> {
  const newer = steps.filter(({ verdict }) => verdict === 'newer');
  return reviewOf(
    newer.map(({ change, found: { unsaved } }) =>
      unsaved === undefined ? change : { ...change, before: contentOf(Buffer.from(unsaved)) },
    ),
  );
}

async function verdictOn(
  { content, unsaved }: Found,
  original: Content,
  history: readonly FileChange[],
): Promise<Step['verdict']> {
  if (content === original) return 'there';
  if (unsaved !== undefined && !(await readsAs(original, unsaved))) return 'newer';
  // Walking back one write at a time also notices work that was done between two of them.
  const oldest = history.reduceRight((now, { before, after }) => (now === after ? before : now), content);
  return oldest === original ? 'ours' : 'newer';
}
