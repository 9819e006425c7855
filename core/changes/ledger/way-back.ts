import { ReinsError } from '../../errors';
import type { FileChange, FileReview } from '../change-set';
import { contentOf, type Content } from '../content';
import { reviewOf } from '../review';
import type { Entry } from './entry';
import { readsAs, type Found, type WorkTree } from './work-tree';

/** Newer work is in the way. Each conflict shows a file as it is now against what would replace it. */
export class ConflictError extends ReinsError {
  constructor(readonly conflicts: FileReview[]) {
    const paths = conflicts.map(({ path }) => path).join(', ');
    super(
      'conflict',
      `Newer work is in the way in ${paths}, so nothing was changed.`,
      'Compare the versions, and take the change back by hand.',
    );
  }
}

/** One file's way from what is there now back to what it was. */
export interface Step {
  readonly change: FileChange;
  readonly found: Found;
  /** `newer`: taking the step would overwrite something that Reins did not write. */
  readonly verdict: 'there' | 'ours' | 'newer';
  /** The disk holds what the last entry wrote. */
  readonly written: boolean;
}

/** Compares the files of some entries, oldest first, with the disk and the buffers. */
export async function wayBack(tree: WorkTree, entries: readonly Entry[]): Promise<Step[]> {
  const histories = new Map<string, [FileChange, ...FileChange[]]>();
  for (const change of entries.flatMap(({ changes }) => changes)) {
    const history = histories.get(change.path);
    if (history) history.push(change);
    else histories.set(change.path, [change]);
  }
  const steps: Step[] = [];
  for (const [path, history] of histories) {
    const found = await tree.find(path);
    const [{ before: original, mode }] = history;
    steps.push({
      change: { path, before: found.content ?? null, after: original, mode: mode ?? found.mode },
      found,
      verdict: await verdictOn(found, original, history),
      written: found.content === history.at(-1)?.after,
    });
  }
  return steps;
}

export function changesOf(steps: readonly Step[], verdict: Step['verdict']): FileChange[] {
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
