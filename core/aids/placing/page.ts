import { indentOf } from '../../base/lines';

/** A file of which the model was shown a part. Lines have no ends. */
export interface Page {
  readonly path: string;
  readonly lines: readonly string[];
  /** For a line counted from 0. */
  isShown(index: number): boolean;
}

/** `lines` take the place of the page's lines `[start, end)`. */
export interface Splice {
  readonly page: Page;
  readonly start: number;
  readonly end: number;
  readonly lines: readonly string[];
}

/** The lines moved as one, so that the first has this indentation. */
export function indented(lines: readonly string[], indent: string): string[] {
  const own = indentOf(lines[0] ?? '');
  return lines.map((line) => (line.startsWith(own) && line !== '' ? indent + line.slice(own.length) : line));
}
