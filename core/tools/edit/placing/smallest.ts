import { differences, isBlank } from '../../../changes/lines';
import { indentOf } from './page';

const COMMENT = /^\s*(?:\/\/|# |#$|\/\*|\*(?: |\/|$))/;

/** A rewrite less what it changes in passing: quotes, semicolons, spacing, comments and blank lines stay as they were. */
export function smallest(before: readonly string[], after: readonly string[]): string[] {
  const lines: string[] = [];
  let at = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(before.map(gistOf), after.map(gistOf))) {
    const [old, fresh] = [before.slice(oldStart, oldEnd), after.slice(newStart, newEnd)];
    lines.push(...before.slice(at, oldStart), ...(isRewrapped(old, fresh) ? old : withRemarksOf(old, fresh)));
    at = oldEnd;
  }
  return [...lines, ...before.slice(at)];
}

/** Inside quotes every character counts. */
function gistOf(line: string): string {
  const code = line.replace(/(["'])(.*?)\1|\s+/g, (_all, quote?: string, text?: string) =>
    quote ? `"${text}"` : '',
  );
  return isBlank(line) ? '' : indentOf(line) + code.replace(/;$/, '');
}

function isRewrapped(old: readonly string[], fresh: readonly string[]): boolean {
  const [before, after] = [old, fresh].map((lines) =>
    lines
      .map((line) => gistOf(line).trim())
      .join('')
      .replace(/,(?=[)\]}])/g, ''),
  );
  return old.length !== fresh.length && before === after;
}

function withRemarksOf(old: readonly string[], fresh: readonly string[]): readonly string[] {
  const isRemark = (line: string): boolean => isBlank(line) || COMMENT.test(line);
  if (fresh.every(isRemark)) return old.every(isRemark) ? old : [];
  if (fresh.some((line) => COMMENT.test(line))) return fresh;
  const code = old.findIndex((line) => !isRemark(line));
  return code < 0
    ? [...fresh, ...old]
    : [...old.slice(0, code), ...fresh.slice(fresh.findIndex((line) => !isRemark(line)))];
}
