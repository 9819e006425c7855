/** Shows a change to very long lines, such as those of minified code, by the parts that differ. */
import { differences, fineDifferences } from '../base/differences';

export const LONG_LINE = 400;
/** Characters kept on each side of a change. */
const MARGIN = 60;
/** Cut at separators, so that an insertion shifts no later piece. */
const PIECES = /[^\s;,]{1,64}[\s;,]*|[\s;,]+/gu;

/** Characters from `start` up to `end`. */
interface Span {
  readonly start: number;
  end: number;
}

/** Lines and those that replace them, with `…` in the long ones for each stretch that both sides have. */
export function abridge(
  removed: readonly string[],
  added: readonly string[],
  longest = LONG_LINE,
): { removed: readonly string[]; added: readonly string[] } {
  const isLong = (line: string): boolean => line.length > longest;
  if (removed.length === 0 || added.length === 0 || !(removed.some(isLong) || added.some(isLong)))
    return { removed, added };
  const { olds, news } = changedSpans(removed.join('\n'), added.join('\n'));
  return { removed: keepSpans(removed, olds, longest), added: keepSpans(added, news, longest) };
}

/** The lines of `after`, with each long one that changed cut down to its changes. */
export function aroundChanges(
  before: readonly string[],
  after: readonly string[],
  longest: number,
): string[] {
  const lines = [...after];
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(before, after)) {
    const { added } = abridge(before.slice(oldStart, oldEnd), after.slice(newStart, newEnd), longest);
    for (const [offset, line] of added.entries()) lines[newStart + offset] = line;
  }
  return lines;
}

/** In order, each with its margins. */
function changedSpans(before: string, after: string): { olds: Span[]; news: Span[] } {
  // Without the common ends, one edit is found exactly even in a text with no separator.
  const outer = narrow(before, after, { start: 0, end: before.length }, { start: 0, end: after.length });
  const [old, fresh] = [piecesOf(before, outer[0]), piecesOf(after, outer[1])];
  const olds: Span[] = [];
  const news: Span[] = [];
  for (const { oldStart, oldEnd, newStart, newEnd } of fineDifferences(old.pieces, fresh.pieces)) {
    const [gone, come] = narrow(before, after, old.span(oldStart, oldEnd), fresh.span(newStart, newEnd));
    addSpan(olds, gone);
    addSpan(news, come);
  }
  return { olds, news };
}

function narrow(before: string, after: string, old: Span, fresh: Span): [Span, Span] {
  const most = Math.min(old.end - old.start, fresh.end - fresh.start);
  let [head, tail] = [0, 0];
  while (head < most && before[old.start + head] === after[fresh.start + head]) head++;
  while (head + tail < most && before[old.end - tail - 1] === after[fresh.end - tail - 1]) tail++;
  return [
    { start: old.start + head, end: old.end - tail },
    { start: fresh.start + head, end: fresh.end - tail },
  ];
}

function piecesOf(
  text: string,
  { start, end }: Span,
): { pieces: string[]; span(from: number, to: number): Span } {
  const pieces = text.slice(start, end).match(PIECES) ?? [];
  let at = start;
  const offsets = [start, ...pieces.map((piece) => (at += piece.length))];
  return { pieces, span: (from, to) => ({ start: offsets[from] ?? end, end: offsets[to] ?? end }) };
}

function addSpan(spans: Span[], { start, end }: Span): void {
  const last = spans.at(-1);
  if (last && start - MARGIN <= last.end) last.end = end + MARGIN;
  else spans.push({ start: start - MARGIN, end: end + MARGIN });
}

/** `spans` count through the lines as one text. */
function keepSpans(lines: readonly string[], spans: readonly Span[], longest: number): string[] {
  let [offset, first] = [0, 0];
  return lines.map((line) => {
    const begins = offset;
    offset += line.length + 1;
    while ((spans[first]?.end ?? Infinity) <= begins) first++;
    if (line.length <= longest) return line;
    let [text, shown] = ['', 0];
    for (let index = first, span; (span = spans[index]) && span.start < begins + line.length; index++) {
      const start = boundary(line, Math.max(0, span.start - begins));
      const end = boundary(line, Math.min(line.length, span.end - begins));
      text += (start > shown ? '…' : '') + line.slice(start, end);
      shown = end;
    }
    return shown < line.length ? `${text}…` : text;
  });
}

/** Never between the halves of a surrogate pair. */
function boundary(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}
