import { differences, indentOf, isBlank, LINE_END } from '../../base/lines';

const MAX_LENGTH = 200;
const ELLIPSIS = /\.{3}|…/;
const COMMENT =
  /(?:^|[\s{(;])(?:\/\/+|\/\*+|#+|<!--|--|\(\*)(?=[\s.…([]|\w+ |[^ -~])(.*)|^(?:;+|%+|\*|'|REM) (.*)/;
const PROSE_FILE = /\.(?:md|mdx|markdown|rst|txt|adoc)$/i;
/** An ellipsis at the start of a remark, or at its end, in the spellings of several scripts. */
const OPENS_WITH_ELLIPSIS = /^[\s([（]*(?:[.。・]{3}|[…⋯])/;
const ENDS_IN_ELLIPSIS = /(?<![(,.] ?)(?:[.。・]{3,6}|[…⋯])[\s)\]）*/}>-]*$/;
/** A line of words after an ellipsis, which no spread is. */
const BARE_REMARK = /^[[(（]?(?:\.{3} |…)[\p{L}\p{M} ,.…]+[\])）]?$/u;

const POINTS_BACK =
  /\b(?:rest|remainder|remaining|existing|unchanged|unmodified|same|previous|original|other|omitted|truncated|before|snip|here|no changes?)\b/;
const CODE =
  /\b(?:code|file|functions?|methods?|class|implementation|logic|body|components?|module|script|contents?|imports|tests|config|configuration|styles|document|page|markup|template|program|unchanged|omitted|same as|as before)\b/;
const SAYS_UNCHANGED =
  /^(?:\S+ ){1,5}(?:(?:remains?|stays?|is|are) (?:unchanged|the same)|for brevity|as before)$/;
/** A comment made of nothing but these words says nothing of its own. */
const FILLER = new RegExp(
  `${POINTS_BACK.source}|${CODE.source}|\\b(?:the|of|your|my|this|all|and|is|are|as|it|to|in|for|goes|go|remains?|stays?|follows?|continues?|keep|kept|left|above|below|brevity|everything|else|lines)\\b`,
  'g',
);

/**
 * A line of `newText` that stands for code which the model did not write out. Spread syntax, a stub
 * body, a string and a comment that says something of its own are not placeholders.
 */
export function findPlaceholder(path: string, oldText: string, newText: string): string | undefined {
  const newLines = visibleLines(newText);
  const [old, fresh] = [new Set(visibleLines(oldText).map(trim)), new Set(newLines.map(trim))];
  const dropped = [...old].filter((line) => !fresh.has(line)).length;
  const prose = PROSE_FILE.test(path);
  const worded = newLines
    .find((line, index) => {
      if (old.has(trim(line)) || trim(line).length > MAX_LENGTH) return false;
      const allowance = allowanceOf(trim(line), prose);
      return dropped > allowance && !isStubBody(line, newLines[index - 1], newLines[index + 1]);
    })
    ?.trim();
  return (
    worded ?? ellipsisForCode(oldText.split(LINE_END).map(trim), newText.split(LINE_END).map(trim), prose)
  );
}

/** In any language: a new comment with an ellipsis, at a place that loses code. */
function ellipsisForCode(oldLines: string[], newLines: string[], prose: boolean): string | undefined {
  const [old, fresh] = [new Set(oldLines), new Set(newLines)];
  const remarkOf = (line: string): string | undefined =>
    line.length > MAX_LENGTH ? undefined : BARE_REMARK.test(line) ? line : remarkIn(line, prose)?.trim();
  const isCode = (line: string): boolean =>
    line !== '' && COMMENT.exec(line)?.index !== 0 && !BARE_REMARK.test(line);
  // "Wait for the server..." describes the new code beside or below it.
  const describes = (index: number): boolean =>
    newLines.slice(index, index + 2).some((line) => isCode(line) && !old.has(line));
  const suspects = newLines.flatMap((line, index) => {
    const remark = old.has(line) ? undefined : remarkOf(line);
    if (remark === undefined || old.has(remark)) return [];
    return OPENS_WITH_ELLIPSIS.test(remark) || (ENDS_IN_ELLIPSIS.test(remark) && !describes(index))
      ? index
      : [];
  });
  if (suspects.length === 0) return undefined;
  // Blank lines would split one place into several.
  const visible = [...newLines.keys()].filter((index) => newLines[index] !== '');
  const [before, after] = [oldLines.filter(Boolean), newLines.filter(Boolean)];
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(before, after)) {
    const lost = before.slice(oldStart, oldEnd).filter((line) => isCode(line) && !fresh.has(line));
    const gained = after.slice(newStart, newEnd).filter((line) => isCode(line) && !old.has(line));
    const suspect = visible.slice(newStart, newEnd).find((index) => suspects.includes(index));
    if (suspect === undefined) continue;
    if (lost.length > (describes(suspect) ? gained.length : Math.min(1, gained.length)))
      return newLines[suspect];
  }
  return undefined;
}

/** How many old lines may vanish beside this one before it counts as standing for them; -1: never fine. */
function allowanceOf(line: string, prose: boolean): number {
  // What an elided call shows in place of its text, and a model may copy.
  if (line === '[elided]') return -1;
  if (/^[[(]?(?:\.{3}|…)[\])]?$/.test(line)) return 1;
  const remark = remarkIn(line, prose)?.toLowerCase();
  if (remark === undefined) return Infinity;
  const words = remark.match(/\p{L}+/gu)?.join(' ') ?? '';
  const trailsOff = ELLIPSIS.test(remark);
  if (trailsOff && /^[\s.…()[\]*/}>-]*$/.test(remark)) return COMMENT.exec(line)?.index === 0 ? 0 : 1;
  if (!POINTS_BACK.test(words)) return Infinity;
  if (CODE.test(words) && isBlank(words.replace(FILLER, ''))) {
    const blatant = trailsOff || /\b(?:rest of|existing.* here|brevity)\b/.test(words);
    if (blatant && !prose) return -1;
    return words.includes(' ') ? 0 : 1;
  }
  const wordsStart = words.split(' ', 2).join(' ');
  if (trailsOff && POINTS_BACK.test(wordsStart)) return /^\W*(?:\.{3}|…)/.test(remark) ? 0 : 1;
  return SAYS_UNCHANGED.test(words) ? 1 : Infinity;
}

/** The comment on a line, or the line itself where it is words set off by an ellipsis or brackets. */
function remarkIn(line: string, prose: boolean): string | undefined {
  if (/^(?:\.{3}|…|[[(<]\.{0,3}) ?[a-z]+ [a-z .…]+[\])>]?$/i.test(line)) return line;
  const comment = COMMENT.exec(line);
  if (!comment || (prose && /^[#*]/.test(line))) return undefined;
  const inString = (line.slice(0, comment.index).match(/["'`]/g)?.length ?? 0) % 2 === 1;
  return inString ? undefined : (comment[1] ?? comment[2]);
}

/** In Python, `...` alone is a whole body. */
function isStubBody(line: string, previous = '', next = ''): boolean {
  const opensBody = /(?::|"""|''')$/.test(trim(previous));
  return trim(line) === '...' && opensBody && indentOf(next).length < indentOf(line).length;
}

function visibleLines(text: string): string[] {
  return text.split(LINE_END).filter((line) => !isBlank(line));
}

function trim(line: string): string {
  return line.trim();
}
