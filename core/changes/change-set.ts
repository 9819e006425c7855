import * as z from 'zod';

/** One file's bytes before and after, in base64. `null` is "no such file". */
export const fileChangeSchema = z.object({
  /** Canonical, so an edit through a symlink names the target. */
  path: z.string(),
  before: z.string().nullable(),
  after: z.string().nullable(),
  /** Permission bits of a file that is moved or deleted. */
  mode: z.number().int().optional(),
  /** On the new half of a move. */
  movedFrom: z.string().optional(),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

/** At most one entry a path. While it is only staged, reads and searches see it as an overlay. */
export type ChangeSet = readonly FileChange[];

export const hunkSchema = z.object({
  /** Derived from the path and the lines: a verdict follows a hunk that moves, and never passes to other bytes. */
  id: z.string(),
  oldStart: z.number().int(),
  newStart: z.number().int(),
  /** Unified diff lines, each led by a space, `-` or `+`, without line ends. */
  lines: z.array(z.string()),
});
export type Hunk = z.infer<typeof hunkSchema>;

/** A file change as a person reviews it. */
export const fileReviewSchema = z.object({
  path: z.string(),
  kind: z.enum(['created', 'changed', 'deleted', 'moved']),
  movedFrom: z.string().optional(),
  before: z.string(),
  after: z.string(),
  /** Never empty: a move, an empty file or a binary one has one hunk that stands for the whole. */
  hunks: z.array(hunkSchema),
});
export type FileReview = z.infer<typeof fileReviewSchema>;

export function pathsOf(changes: ChangeSet): string[] {
  return changes.map(({ path }) => path);
}

/** A path of the set that is also a folder above another. No disk can hold both. */
export function fileAndFolderIn(changes: ChangeSet): string | undefined {
  const paths = new Set(pathsOf(changes));
  for (const path of paths) {
    const above = foldersAbove(path).find((folder) => paths.has(folder));
    if (above !== undefined) return above;
  }
  return undefined;
}

/** Outermost first. */
export function foldersAbove(path: string): string[] {
  const parts = path.split('/');
  return parts.slice(1).map((_, depth) => parts.slice(0, depth + 1).join('/'));
}

/** Lays later changes over earlier ones; a file that ends up as it began drops out. */
export function combine(earlier: ChangeSet, later: ChangeSet): FileChange[] {
  const byPath = new Map(earlier.map((change) => [change.path, change]));
  for (const change of later.map((each) => withOrigin(each, earlier))) {
    const first = byPath.get(change.path);
    byPath.set(change.path, first ? { ...first, ...change, before: first.before } : change);
  }
  return [...byPath.values()].filter((change) => change.before !== change.after);
}

/** A file that is moved again, before it reached the disk, still comes from where it began. */
function withOrigin(change: FileChange, earlier: ChangeSet): FileChange {
  const stop = earlier.find(({ path, before }) => path === change.movedFrom && before === null);
  return stop ? { ...change, movedFrom: stop.movedFrom, mode: stop.mode } : change;
}
