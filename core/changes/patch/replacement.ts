import { counterparts, countLineEnds, indentOf, isBlank, LINE_END } from '../../base/lines';
import type { Span } from './find';
import { type IndentPair, Reindenter, widthOf } from './indentation';
import type { PatchTarget } from './source';

/** Both texts have LF line ends. */
export interface Patch {
  readonly oldText: string;
  readonly newText: string;
}

/** What takes the place of a span. Its line ends are still to be given the file's form. */
export interface Replacement extends Span {
  readonly text: string;
}

/** At an exact match the new text is written as sent, unless the match starts inside indentation. */
export function replaceExact(source: PatchTarget, span: Span, patch: Patch): Replacement {
  const { oldText, newText } = patch;
  const startsBlank = isBlank(oldText.split('\n', 1)[0] ?? '');
  const lineStart = (startsBlank ? undefined : source.lineStartBefore(span.start)) ?? span.start;
  const missing = source.text.slice(lineStart, span.start);
  if (missing === '') return { ...span, text: newText };
  if (isBlank(newText) && oldText.endsWith('\n')) return { ...span, start: lineStart, text: newText };
  // Further old lines matched with their indentation, so the model knows the file's depth.
  if (oldText.trim().includes('\n')) return { ...span, text: newText };

  const sent = indentOf(oldText);
  const actual = missing + sent;
  const lines = newText.split('\n');
  const [first = '', ...rest] = lines;
  if (isAtFileDepth(patch, actual)) return { ...span, start: lineStart, text: newText };
  if (!continuesAtFileDepth(lines, widthOf(actual)) && !(sent === '' && leavesBlock(lines))) {
    const reindenter = new Reindenter([{ sent, actual }], lines, source.indentUnit);
    return { ...span, start: lineStart, text: lines.map((line) => reindenter.apply(line)).join('\n') };
  }
  const inSpaces = actual.includes('\t') && !newText.includes('\t');
  const restyler = new Reindenter([{ sent: '', actual: '' }], rest, source.indentUnit);
  const continuation = inSpaces ? rest.map((line) => restyler.apply(line)) : rest;
  const indent = indentOf(first) === sent ? actual : missing + indentOf(first);
  return { ...span, start: lineStart, text: [indent + first.trimStart(), ...continuation].join('\n') };
}

/**
 * `span` runs from the first visible character of the old text to its last. Lines that the patch
 * only repeats keep the file's bytes; the others take the file's indentation.
 */
export function replaceLoose(source: PatchTarget, span: Span, patch: Patch): Replacement {
  const [sent, fresh] = [piecesOf(patch.oldText), piecesOf(patch.newText)];
  const start = source.lineStartBefore(span.start) ?? span.start;
  const [oldLines, newLines] = [sent.body.split('\n'), fresh.body.split('\n')];
  const sources = counterparts(oldLines.map(trimEnd), newLines.map(trimEnd));
  const keepsLast = sources.some(({ index, kept }) => kept && index === oldLines.length - 1);
  const takesSpace = keepsLast || sent.after > 0 || sent.body !== trimEnd(sent.body);
  const end = (takesSpace ? source.lineEndAfter(span.end) : undefined) ?? span.end;

  const fileLines = source.text.slice(start, end).split(LINE_END);
  const pairs = pairsOf(oldLines, fileLines, source.lineStartBefore(span.start) === undefined);
  const known = pairs.filter((pair) => pair !== undefined);
  const opening = { sent: indentOf(sent.body), actual: indentOf(fileLines[0] ?? '') };
  const asSent = known.every((pair) => pair.sent === pair.actual) || isAtFileDepth(patch, opening.actual);
  const reindenter = new Reindenter(asSent ? [] : known, newLines, source.indentUnit);
  const lines = newLines.map((line, at) => {
    const { index = 0, kept = false } = sources[at] ?? {};
    if (kept) return fileLines[index] ?? line;
    if (at === 0 && !pairs[0] && indentOf(line) === opening.sent) return opening.actual + line.trimStart();
    return asSent ? line : reindenter.apply(line, pairs[index]);
  });
  return withEdges(source, { start, end, text: lines.join('\n') }, sent, fresh);
}

/** A text as its lines from the first visible one to the last, and the line ends around them. */
interface Pieces {
  readonly before: number;
  readonly body: string;
  readonly after: number;
}

function piecesOf(text: string): Pieces {
  if (isBlank(text)) return { before: 0, body: '', after: countLineEnds(text) };
  const start = text.lastIndexOf('\n', text.length - text.trimStart().length) + 1;
  const lineEnd = text.indexOf('\n', text.trimEnd().length);
  const end = lineEnd < 0 ? text.length : lineEnd;
  const [before, after] = [countLineEnds(text.slice(0, start)), countLineEnds(text.slice(end))];
  return { before, body: text.slice(start, end), after };
}

/** Line ends around both texts stay as the file has them; only a difference between them is an edit. */
function withEdges(source: PatchTarget, core: Replacement, sent: Pieces, fresh: Pieces): Replacement {
  let { start, end } = core;
  let [before, after] = [fresh.before - sent.before, fresh.after - sent.after];
  for (; after < 0 && source.pastLineEnd(end) !== undefined; after++) end = source.pastLineEnd(end) ?? end;
  // A last line without a line end is deleted together with the line end before it.
  if (core.text === '' && after < 0 && end === core.end && before === 0) before = -1;
  for (; before < 0; before++) start = source.beforeLineEnd(start) ?? start;
  return { start, end, text: '\n'.repeat(before) + core.text + '\n'.repeat(Math.max(0, after)) };
}

/** The first line says nothing if it starts mid-line, or if it alone lost its indentation. */
function pairsOf(oldLines: string[], fileLines: string[], midLine: boolean): (IndentPair | undefined)[] {
  const [first, ...rest] = oldLines.map((line, index) =>
    isBlank(line) ? undefined : { sent: indentOf(line), actual: indentOf(fileLines[index] ?? '') },
  );
  const others = rest.filter((pair) => pair !== undefined);
  const trimmed =
    first?.sent === '' && others.length > 0 && others.every((pair) => pair.sent === pair.actual);
  return [midLine || (trimmed && first.actual !== '') ? undefined : first, ...rest];
}

/** The old text lost its indentation, but the new text has the file's. */
function isAtFileDepth({ oldText, newText }: Patch, actual: string): boolean {
  const [sent, fresh] = [piecesOf(oldText).body, piecesOf(newText).body];
  return indentOf(fresh) === actual && indentOf(sent) !== actual && fresh.trim() !== sent.trim();
}

/** Whether the lines after the first are already indented for a first line at `depth`. */
function continuesAtFileDepth([first = '', ...rest]: string[], depth: number): boolean {
  const depths = rest.filter((line) => !isBlank(line)).map((line) => widthOf(indentOf(line)));
  const [secondDepth] = depths;
  if (secondDepth === undefined || isBlank(first)) return false;
  if (opensBlock(first)) return secondDepth > depth && depths.every((width) => width >= depth);
  return secondDepth >= depth;
}

/** A bare line, followed by the end of its block, is followed by lines at the file's own depths. */
function leavesBlock([first = '', ...rest]: string[]): boolean {
  const closes = /^\s*[)\]}]/.test(rest.find((line) => !isBlank(line)) ?? '');
  return !opensBlock(first) && (closes || (rest[0] === '' && /^(?:return|pass|raise)\b/.test(first)));
}

function opensBlock(line: string): boolean {
  const [code = ''] = line.trim().split(/ (?:#|\/\/) /, 1);
  return /(?:[:{([]|=>|\b(?:do|then|begin))$|^(?:(?:if|unless|while|def) [^:;{}]*|<\w[^<]*[^/]>)$/.test(
    code.trimEnd(),
  );
}

function trimEnd(line: string): string {
  return line.trimEnd();
}
