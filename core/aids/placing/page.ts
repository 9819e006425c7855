/** The files that a model was shown, and how its lines take the place of theirs. */
import { differences, indentOf, isBlank } from '../../base/lines';
import { quotedLines } from '../../search/declarations';
import { grammarOf } from '../../workspace/syntax-tree';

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

interface Line {
  readonly text: string;
  /** The text without its choice of quotes, semicolons and spacing. */
  readonly gist: string;
  /** A comment or part of a docstring. */
  readonly isRemark: boolean;
}

const REMARK_OR_STRING =
  /(^[ \t]*\/\*[^]*?(?:\*\/|$(?![^]))|\/\/.*|#(?: .*|$)|(?<=:\n)[ \t]*"""[^]*?""")|"""[^]*?"""|`[^`]*`|"[^"\n]*"|'[^'\n]*'/gm;
/** A string, a template or a pattern, where every character counts; or space that parts no two words. */
const LITERAL_OR_SPACE = /(["'])(.*?)\1|(`.*|(?<=[(,=:!&|?] ?)\/.+\/|(?<=\w) (?=\w))|\s+/g;
/** The grammars in which both kinds of quote mean the same. */
const FREE_FORM = /script|tsx|python/;

export function wordsOf(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}_$]+/gu));
}

export function isWhollyShown({ page, start, end }: Omit<Splice, 'lines'>): boolean {
  return page.lines.slice(start, end).every((line, offset) => isBlank(line) || page.isShown(start + offset));
}

/** The lines moved as one, so that `own` becomes this indentation. */
export function indented(lines: readonly string[], indent: string, own = indentOf(lines[0] ?? '')): string[] {
  return lines.map((line) => (line.startsWith(own) && line !== '' ? indent + line.slice(own.length) : line));
}

export function marked(path: string, lines: readonly string[]): Line[] {
  const code = lines
    .join('\n')
    .replace(REMARK_OR_STRING, (all, remark?: string) => (remark ? all.replace(/.+/g, '') : all))
    .split('\n');
  const [quoted, isFree] = [quotedLines(lines), FREE_FORM.test(grammarOf(path) ?? '')];
  return lines.map((text, index) => {
    const isRemark = !isBlank(text) && isBlank(code[index] ?? '');
    const isExact = !isFree || isRemark || quoted.has(index) || isBlank(text);
    return { text, isRemark, gist: isExact ? text.trimEnd() : gistOf(text) };
  });
}

function gistOf(text: string): string {
  const code = text.replace(LITERAL_OR_SPACE, (_all, quote?: string, quoted?: string, kept?: string) =>
    quote ? `"${quoted}"` : (kept ?? ''),
  );
  return indentOf(text) + code.replace(/;$/, '');
}

/** The code on one line, to compare it whatever its comments and wrapping. */
export function codeOf(path: string, lines: readonly string[]): string {
  return unwrapped(marked(path, lines).filter(isCode));
}

/** Every line that `after` adds or changes. What it only re-quotes or re-wraps, and comments that it omits, stay. */
export function smallest(path: string, before: readonly string[], after: readonly string[]): string[] {
  const [olds, freshes] = [marked(path, before), marked(path, after)];
  const gists = (lines: readonly Line[]): string[] => lines.map(({ gist }) => gist);
  const lines: Line[] = [];
  let at = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(gists(olds), gists(freshes))) {
    lines.push(
      ...olds.slice(at, oldStart),
      ...merged(olds.slice(oldStart, oldEnd), freshes.slice(newStart, newEnd)),
    );
    at = oldEnd;
  }
  return [...lines, ...olds.slice(at)].map(({ text }) => text);
}

function merged(old: readonly Line[], fresh: readonly Line[]): readonly Line[] {
  if (fresh.some(({ isRemark }) => isRemark)) return fresh;
  const [oldCode, code] = [old.filter(isCode), fresh.filter(isCode)];
  if (code.length === 0) return oldCode.length > 0 ? [] : old;
  if (oldCode.length === 0) return [...fresh, ...old];
  if (oldCode.length === code.length)
    return old.map((line) => (isCode(line) ? (code.shift() ?? line) : line));
  if (unwrapped(oldCode) === unwrapped(code)) return old;
  return [...old.slice(0, old.findIndex(isCode)), ...fresh.slice(fresh.findIndex(isCode))];
}

function isCode({ text, isRemark }: Line): boolean {
  return !isRemark && !isBlank(text);
}

/** A line break counts only between two words, as after `return`. */
function unwrapped(lines: readonly Line[]): string {
  return lines
    .map(({ gist }) => gist.trim())
    .join('\n')
    .replace(/,\n(?=[)\]}])|(?<!\w)\n|\n(?!\w)/g, '');
}
