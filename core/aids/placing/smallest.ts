import { differences, indentOf, isBlank } from '../../base/lines';

interface Line {
  readonly text: string;
  /** Blank, a comment or part of a docstring. */
  readonly isRemark: boolean;
}

const REMARK_OR_STRING =
  /(^[ \t]*\/\*[^]*?(?:\*\/|$(?![^]))|\/\/.*|#(?: .*|$)|(?<=:\n)[ \t]*"""[^]*?""")|"""[^]*?"""|`[^`]*`|"[^"\n]*"|'[^'\n]*'/gm;
/** A string, a template or a pattern, where every character counts; or space that parts no two words. */
const LITERAL_OR_SPACE = /(["'])(.*?)\1|(`.*|(?<=[(,=:!&|?] ?)\/.+\/|(?<=\w) (?=\w))|\s+/g;

/** A rewrite less what it changes in passing: quotes, semicolons, spacing, comments and blank lines stay as they were. */
export function smallest(before: readonly string[], after: readonly string[]): string[] {
  const [olds, freshes] = [marked(before), marked(after)];
  const lines: Line[] = [];
  let at = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(olds.map(gistOf), freshes.map(gistOf))) {
    const [old, fresh] = [olds.slice(oldStart, oldEnd), freshes.slice(newStart, newEnd)];
    lines.push(...olds.slice(at, oldStart), ...(isRewrapped(old, fresh) ? old : withRemarksOf(old, fresh)));
    at = oldEnd;
  }
  return [...lines, ...olds.slice(at)].map(({ text }) => text);
}

function marked(lines: readonly string[]): Line[] {
  const code = lines
    .join('\n')
    .replace(REMARK_OR_STRING, (all, remark?: string) => (remark ? all.replace(/.+/g, '') : all))
    .split('\n');
  return lines.map((text, index) => ({ text, isRemark: isBlank(code[index] ?? '') }));
}

function gistOf({ text }: Line): string {
  const code = text.replace(LITERAL_OR_SPACE, (_all, quote?: string, quoted?: string, kept?: string) =>
    quote ? `"${quoted}"` : (kept ?? ''),
  );
  return isBlank(text) ? '' : indentOf(text) + code.replace(/;$/, '');
}

function isRewrapped(old: readonly Line[], fresh: readonly Line[]): boolean {
  const [before, after] = [old, fresh].map((lines) =>
    lines
      .map((line) => gistOf(line).trim())
      .join('\n')
      .replace(/,\n(?=[)\]}])|\n/g, ''),
  );
  return old.length !== fresh.length && before === after;
}

function withRemarksOf(old: readonly Line[], fresh: readonly Line[]): readonly Line[] {
  const isCode = ({ isRemark }: Line): boolean => !isRemark;
  const code = fresh.filter(isCode);
  if (code.length === 0) return old.some(isCode) ? [] : old;
  if (fresh.some(({ text, isRemark }) => isRemark && !isBlank(text))) return fresh;
  if (!old.some(isCode)) return [...fresh, ...old];
  if (old.filter(isCode).length === code.length)
    return old.map((line) => (isCode(line) ? (code.shift() ?? line) : line));
  return [...old.slice(0, old.findIndex(isCode)), ...fresh.slice(fresh.findIndex(isCode))];
}
