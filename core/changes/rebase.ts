import { ReinsError } from '../base/errors';
import { type Difference, differences, LINE_END, withLineEndsOf } from '../base/lines';
import type { FileChange } from './change-set';
import { contentOf, decodeContent, encodeContent } from './content';

interface Edit extends Difference {
  readonly lines: readonly string[];
}

/**
 * Places a change again on a file that is no longer its base; `undefined` if both touch the same
 * lines. Where the file already holds the change, the result's `before` equals its `after`.
 */
export async function rebase(
  change: FileChange,
  current: Uint8Array | null,
): Promise<FileChange | undefined> {
  const before = contentOf(current);
  if (before === change.before || before === change.after) return { ...change, before };
  if (before === null || change.before === null || change.after === null) return undefined;
  const [base, ours, theirs] = await Promise.all([change.before, change.after, before].map(decodeContent));
  if (!base || !ours || !theirs) return undefined;
  const merged = merge(base.text.split(LINE_END), ours.text.split(LINE_END), theirs.text.split(LINE_END));
  if (!merged) return undefined;
  try {
    const after = await encodeContent(withLineEndsOf(theirs.text, merged.join('\n')), theirs.format);
    return { ...change, before, after };
  } catch (error) {
    if (error instanceof ReinsError) return undefined;
    throw error;
  }
}

function merge(base: string[], ours: string[], theirs: string[]): string[] | undefined {
  const edits = [...editsOf(base, ours), ...editsOf(base, theirs)];
  edits.sort((a, b) => a.oldStart - b.oldStart || a.oldEnd - b.oldEnd);
  const pieces: (readonly string[])[] = [];
  let last: Edit | undefined;
  for (const edit of edits) {
    if (last && isSame(last, edit)) continue;
    // Two insertions at one place have no right order.
    if (last && (edit.oldStart < last.oldEnd || edit.oldEnd === last.oldStart)) return undefined;
    pieces.push(base.slice(last?.oldEnd ?? 0, edit.oldStart), edit.lines);
    last = edit;
  }
  return [...pieces, base.slice(last?.oldEnd ?? 0)].flat();
}

function editsOf(base: string[], changed: string[]): Edit[] {
  return differences(base, changed).map((part) => ({
    ...part,
    lines: changed.slice(part.newStart, part.newEnd),
  }));
}

function isSame(a: Edit, b: Edit): boolean {
  const sameLines = a.lines.length === b.lines.length && a.lines.every((line, at) => line === b.lines[at]);
  return a.oldStart === b.oldStart && a.oldEnd === b.oldEnd && sameLines;
}
