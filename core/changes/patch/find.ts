import { countLineEnds } from '../../base/lines';
import { CJK, plainForm } from '../../base/look-alikes';

/** A range of a file's text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A text with some differences ironed out, and the way from its offsets back to the original's. */
interface View {
  readonly text: string;
  /** -1 where no match may start or end, such as between a letter and its accent. */
  readonly origins: Int32Array;
}

const LINE_END_OR_LETTER = /\r\n?|[^\r\n][\u0300-\u036f\u3099\u309a]+/g;
/** Normalizing is quadratic in a run of marks, and no script needs more than a few. */
const SPACE_OR_CLUSTER = /\s+|.\p{M}{1,16}|\P{ASCII}/gu;
const IS_CJK = new RegExp(CJK, 'u');

/** Every place where `wanted` stands, allowing for line ends only. Places may overlap. */
export function findExactly(text: string, wanted: string): Span[] {
  const iron = (piece: string): string => (piece.startsWith('\r') ? '\n' : piece);
  return find(viewOf(text, LINE_END_OR_LETTER, iron), wanted);
}

/** Allows also for the space around each line and for Unicode normal form, but for nothing in between. */
export function findLoosely(text: string, wanted: string): Span[] {
  const view = viewOf(text, SPACE_OR_CLUSTER, loosen);
  return find(view, viewOf(wanted.trim(), SPACE_OR_CLUSTER, loosen).text);
}

/** Allows also for characters that look alike, and for spaces beside Chinese and Japanese text. */
export function findAlike(text: string, wanted: string): Span[] {
  const view = (some: string): View =>
    viewOf(some, SPACE_OR_CLUSTER, (piece, at) => {
      if (countLineEnds(piece) > 0) return loosen(piece);
      if (piece.trim() !== '') return plainForm(piece);
      const neighbours = some.charAt(at - 1) + some.charAt(at + piece.length);
      return IS_CJK.test(neighbours) ? '' : plainForm(piece);
    });
  // Space that is ironed out after a match is no part of it.
  return find(view(text), view(wanted.trim()).text).map(({ start, end }) => ({
    start,
    end: start + text.slice(start, end).trimEnd().length,
  }));
}

function loosen(piece: string): string {
  const breaks = countLineEnds(piece);
  return breaks > 0 ? '\n'.repeat(breaks) : piece.normalize('NFD');
}

function viewOf(original: string, pieces: RegExp, iron: (piece: string, at: number) => string): View {
  const changed: { at: number; from: string; to: string }[] = [];
  const text = original.replace(pieces, (from: string, at: number) => {
    const to = iron(from, at);
    if (to !== from || (from.length > 1 && from.trim() !== '')) changed.push({ at, from, to });
    return to;
  });
  const origins = new Int32Array(text.length + 1).fill(-1);
  let [source, target] = [0, 0];
  for (const { at, from, to } of [...changed, { at: original.length, from: '', to: '' }]) {
    while (source <= at) origins[target++] = source++;
    source += from.length - 1;
    target += to.length - 1;
  }
  return { text, origins };
}

function find({ text, origins }: View, wanted: string): Span[] {
  const halvesPair = (at: number): boolean => (text.codePointAt(at - 1) ?? 0) > 0xffff;
  return occurrences(text, wanted)
    .filter((at) => !halvesPair(at) && !halvesPair(at + wanted.length))
    .map((at) => ({ start: origins[at] ?? -1, end: origins[at + wanted.length] ?? -1 }))
    .filter(({ start, end }) => start >= 0 && end >= 0);
}

/** Knuth-Morris-Pratt: a loop over `indexOf` is quadratic on repetitive text. */
function occurrences(text: string, wanted: string): number[] {
  if (wanted === '') return [];
  const fallback = new Int32Array(wanted.length);
  const advance = (matched: number, code: number): number => {
    while (matched > 0 && wanted.charCodeAt(matched) !== code) matched = fallback[matched - 1] ?? 0;
    return wanted.charCodeAt(matched) === code ? matched + 1 : 0;
  };
  for (let at = 1; at < wanted.length; at++)
    fallback[at] = advance(fallback[at - 1] ?? 0, wanted.charCodeAt(at));
  const found: number[] = [];
  for (let at = 0, matched = 0; at < text.length; at++) {
    matched = advance(matched, text.charCodeAt(at));
    if (matched === wanted.length) found.push(at + 1 - matched);
  }
  return found;
}
