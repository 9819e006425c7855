export type EntryKind = 'function' | 'class' | 'type' | 'module' | 'variable' | 'section' | 'key';

/** A named part of a file. Lines count from 1, and `endLine` is the part's last. */
export interface OutlineEntry {
  readonly name: string;
  readonly kind: EntryKind;
  readonly startLine: number;
  readonly endLine: number;
  /** How many entries enclose it. */
  readonly depth: number;
}

export type Part = Omit<OutlineEntry, 'depth'>;

/** Gives each part its depth. `parts` must be in the order of the file, outer before inner. */
export function nest(parts: readonly Part[]): OutlineEntry[] {
  const open: Part[] = [];
  return parts.map((part) => {
    while (!encloses(open.at(-1), part)) open.pop();
    return { ...part, depth: open.push(part) - 1 };
  });
}

function encloses(outer: Part | undefined, inner: Part): boolean {
  return !outer || (outer.endLine >= inner.endLine && outer.endLine > outer.startLine);
}
