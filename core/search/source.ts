/** A file cut into units. */
import { ReinsError } from '../base/errors';
import { linesOf } from '../base/lines';
import type { Workspace } from '../workspace/ports';
import { blockEnds, COMMENT, type OutlineEntry } from './declarations';
import { type Format, formatOf, quickOutline } from './outline';

const MAX_SOURCE_LENGTH = 1024 * 1024;
/** A longer file is worked through in slices, with a turn for other work between them. */
export const SLICE_LINES = 4000;
/** Longer lines are data or minified code. */
export const MAX_LINE_LENGTH = 1200;
/** A definition this short is read whole, and with the function that it lies in. */
const MAX_INLINE_LINES = 16;
/** A function this short leaves its work to those that it calls. */
export const DELEGATING_LINES = 5;
export const CONSTRUCTOR = /^(?:constructor|__init__|initialize)$/;
const DECORATOR = /^\s*(?:@[\w.]+|#\[|\[\w.*\]$)/;
/** `a.get =` above `a.header = function`. */
const ALIAS = /^[\w$.]+ =$/;

/** A file, cut into units. Line indexes count from 0 here. */
export interface SourceFile {
  readonly path: string;
  readonly hash: string;
  readonly format: Format;
  readonly lines: readonly string[];
  readonly units: readonly Unit[];
}

/** Lines that are read together: a function with its comment, a section, a statement between them. */
export interface Unit {
  readonly first: number;
  readonly last: number;
  /** The definitions or sections that it lies in, outermost first. */
  readonly within: readonly OutlineEntry[];
  /** The innermost of them, if the unit begins it. */
  readonly defines: OutlineEntry | undefined;
}

/** `undefined` for a file that is missing, binary, too large or off limits. */
export async function readText(
  workspace: Workspace,
  path: string,
): Promise<{ path: string; hash: string; text: string } | undefined> {
  const file = await workspace.read(path).catch((error: unknown) => {
    if (error instanceof ReinsError) return undefined;
    throw error;
  });
  if (file?.text === undefined || file.text.length > MAX_SOURCE_LENGTH) return undefined;
  return { path: file.path, hash: file.hash, text: file.text };
}

export async function readSource(workspace: Workspace, path: string): Promise<SourceFile | undefined> {
  const file = await readText(workspace, path);
  if (!file) return undefined;
  const lines = linesOf(file.text);
  const format = formatOf(path);
  const units: Unit[] = [];
  for (let start = 0; start < lines.length; start += SLICE_LINES) {
    if (start > 0) await new Promise(setImmediate);
    const slice = lines.slice(start, start + SLICE_LINES);
    for (const unit of cut(slice, format, quickOutline(path, slice))) units.push(shifted(unit, start));
  }
  return { path: file.path, hash: file.hash, format, lines, units };
}

export function unitAt({ units }: SourceFile, index: number): Unit | undefined {
  return units.find(({ first, last }) => first <= index && index <= last);
}

/** The whole function that a unit is part of, less its comment. Of a class, only the unit's own lines. */
export function extentOf({ first, last, within }: Unit): { first: number; last: number } {
  const entry = within.at(-1);
  if (!entry || entry.kind === 'section') return { first, last };
  return entry.kind === 'function' || entry.kind === 'variable'
    ? { first: entry.startLine - 1, last: entry.endLine - 1 }
    : { first: Math.max(first, entry.startLine - 1), last };
}

function shifted(unit: Unit, by: number): Unit {
  if (by === 0) return unit;
  const within = unit.within.map((entry) => ({
    ...entry,
    startLine: entry.startLine + by,
    endLine: entry.endLine + by,
  }));
  return { first: unit.first + by, last: unit.last + by, within, defines: unit.defines && within.at(-1) };
}

function cut(lines: readonly string[], format: Format, entries: readonly OutlineEntry[]): Unit[] {
  const owners = ownersOf(lines, format, entries);
  const units: Unit[] = [];
  for (let first = 0, last = 0; first < lines.length; first = last += 1) {
    const within = owners[first] ?? [];
    while (last + 1 < lines.length && owners[last + 1] === owners[first]) last += 1;
    const inner = within.at(-1);
    const defines = inner && inner.startLine > first ? inner : undefined;
    if (inner || format === 'prose') units.push({ first, last, within, defines });
    else for (const unit of statements(lines, first, last)) units.push(unit);
  }
  return units;
}

/** For each line, the chain of entries that it belongs to. Lines of one entry share one array. */
function ownersOf(
  lines: readonly string[],
  format: Format,
  entries: readonly OutlineEntry[],
): (readonly OutlineEntry[])[] {
  const owners = new Array<readonly OutlineEntry[]>(lines.length).fill([]);
  let overloadsStart: number | undefined;
  entries.forEach((entry, index) => {
    const start = format === 'prose' ? entry.startLine - 1 : commentStart(lines, entry.startLine - 1);
    const first = overloadsStart ?? start;
    const overloaded =
      entry.kind === 'function' && entries[index + 1]?.name === entry.name && hasNoBody(entry, lines);
    overloadsStart = overloaded ? first : undefined;
    const outer = owners[entry.startLine - 1] ?? [];
    if (!overloaded && standsAlone(entry, outer.at(-1))) owners.fill([...outer, entry], first, entry.endLine);
  });
  return owners;
}

function hasNoBody({ startLine, endLine }: OutlineEntry, lines: readonly string[]): boolean {
  const last = lines[endLine - 1] ?? '';
  return (
    /[^}];$|\.\.\.$/.test(last) ||
    (/\bfunction /.test(lines[startLine - 1] ?? '') && !/\};?$|^\s*end$/.test(last))
  );
}

function standsAlone(entry: OutlineEntry, parent: OutlineEntry | undefined): boolean {
  const isShort = ({ startLine, endLine }: OutlineEntry): boolean => endLine - startLine < MAX_INLINE_LINES;
  if (!parent || entry.kind === 'section') return true;
  if (CONSTRUCTOR.test(entry.name) && isShort(entry)) return false;
  if (isShort(parent)) return false;
  if (parent.kind === 'class' || parent.kind === 'module') return true;
  return !isShort(entry) || (entry.kind === 'function' && parent.kind !== 'function');
}

/** Where the comment and decorators above a line begin. One blank line may follow a block comment. */
export function commentStart(lines: readonly string[], index: number): number {
  let first = ALIAS.test(lines[index - 1] ?? '') ? index - 1 : index;
  if (lines[first - 1]?.trim() === '' && lines[first - 2]?.endsWith('*/')) first -= 1;
  for (let above = lines[first - 1]; above !== undefined; above = lines[first - 1]) {
    if (!COMMENT.test(above) && !DECORATOR.test(above)) break;
    first -= 1;
  }
  return first;
}

/** Cuts the lines outside every definition at the blank lines between their blocks. */
function statements(lines: readonly string[], from: number, to: number): Unit[] {
  const stretch = lines.slice(from, to + 1);
  const ends = blockEnds(stretch);
  const units: Unit[] = [];
  let first = 0;
  for (let index = 0; index <= stretch.length; index = (ends[index] ?? index) + 1) {
    const line = stretch[index];
    if (line !== undefined && (line.trim() !== '' || stretch[index - 1]?.endsWith('*/'))) continue;
    if (index > first)
      units.push({ first: from + first, last: from + index - 1, within: [], defines: undefined });
    first = index + 1;
  }
  return units;
}
