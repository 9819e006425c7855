import { ReinsError } from '../base/errors';
import { isBlank, toLf, withLineEndsOf } from '../base/lines';
import { CJK } from '../base/look-alikes';
import { findAlike, findExactly, findLoosely, type Span } from './patch/find';
import { withoutLineNumbers, withoutOwnNumbers } from './patch/line-numbers';
import { type Patch, replaceExact, replaceLoose, type Replacement } from './patch/replacement';
import { PatchTarget } from './patch/source';
import { respelled } from './patch/spelling';

export type Patched =
  | { readonly kind: 'patched'; readonly text: string; readonly places: number; readonly patch: Patch }
  /** `lines` holds the first line of each match, from 1. */
  | { readonly kind: 'several'; readonly lines: readonly number[] }
  | { readonly kind: 'none'; readonly patch: Patch };

interface Located {
  readonly spans: readonly Span[];
  readonly patch: Patch;
  readonly replace: (source: PatchTarget, span: Span, patch: Patch) => Replacement;
}

const MAX_PLACES = 10_000;
const MAX_ADDED_LENGTH = 4_000_000;
const WORD_CHARACTERS = new RegExp(String.raw`^(?:(?!${CJK})[\p{L}\p{N}_]){2}$`, 'u');

/**
 * Replaces the one place where `oldText` stands, or every place. It is sought exactly, then allowing
 * for white space around lines and for normal form, then without copied line numbers, then allowing
 * for look-alike characters. Content that differs in any other way never matches, and
 * text outside the match is never touched.
 */
export function patchText(text: string, sent: Patch, everyMatch = false): Patched {
  const source = new PatchTarget(text);
  const plain = { oldText: clean(sent.oldText), newText: clean(sent.newText) };
  const unnumbered = withoutLineNumbers(plain);
  const by = (step: typeof locate): Located | undefined =>
    step(source, plain, false) ?? (unnumbered && step(source, unnumbered, true));
  const located = by(locate) ?? by(locateAlike);
  if (!located) return { kind: 'none', patch: unnumbered ?? plain };

  const spans = everyMatch ? apart(located.spans) : narrowed(text, located.spans, sent.oldText);
  if (spans.length > 1 && !everyMatch) {
    return { kind: 'several', lines: spans.map(({ start }) => source.lineAt(start)) };
  }
  if (spans.length > MAX_PLACES || spans.length * sent.newText.length > MAX_ADDED_LENGTH) {
    throw new ReinsError(
      'edit_too_large',
      `One edit may change ${MAX_PLACES} places and add ${MAX_ADDED_LENGTH} characters at most.`,
      'Make smaller edits.',
    );
  }
  const firstLine = source.lineAt(spans[0]?.start ?? 0);
  const { oldText, newText } = located.patch;
  const numberedFile = /^\d+ ?\|/m.test(text);
  const patch = {
    oldText,
    newText: withLineEndKept(oldText, numberedFile ? newText : withoutOwnNumbers(newText, firstLine)),
  };
  const replacements = spans.map((span) => located.replace(source, span, patch));
  return { kind: 'patched', text: splice(source, replacements), places: spans.length, patch };
}

function locate(source: PatchTarget, patch: Patch, fromLineStart: boolean): Located | undefined {
  const { oldText } = patch;
  const startsLine = (start: number): boolean => source.lineStartBefore(start) !== undefined;
  const exact = findExactly(source.text, oldText).filter(
    ({ start }) => !fromLineStart || isBlank(oldText) || startsLine(start),
  );
  if (exact.length > 0) return { spans: exact, patch, replace: replaceExact };

  const loose = findLoosely(source.text, oldText).filter(fitsEdges(source, oldText, fromLineStart));
  return loose.length > 0 ? { spans: loose, patch, replace: replaceLoose } : undefined;
}

function locateAlike(source: PatchTarget, patch: Patch, fromLineStart: boolean): Located | undefined {
  const spans = findAlike(source.text, patch.oldText).filter(fitsEdges(source, patch.oldText, fromLineStart));
  const replace: Located['replace'] = (_source, span, sent) =>
    replaceLoose(source, span, respelled(sent, source.text.slice(span.start, span.end)));
  return spans.length > 0 ? { spans, patch, replace } : undefined;
}

/** Space at an edge of the old text can only be indentation or trailing space, and no word is cut. */
function fitsEdges(source: PatchTarget, oldText: string, fromLineStart: boolean): (span: Span) => boolean {
  const mustStartLine = fromLineStart || oldText !== oldText.trimStart();
  const mustEndLine = oldText !== oldText.trimEnd();
  const cutsWord = (at: number): boolean => at > 0 && WORD_CHARACTERS.test(source.text.slice(at - 1, at + 1));
  return ({ start, end }) =>
    (mustStartLine ? source.lineStartBefore(start) !== undefined : !cutsWord(start)) &&
    (mustEndLine ? source.lineEndAfter(end) !== undefined : !cutsWord(end));
}

/** A place that has the very line ends that were sent comes before those that do not. */
function narrowed(text: string, spans: readonly Span[], oldText: string): readonly Span[] {
  const sameLength = spans.filter(({ start, end }) => end - start === oldText.length);
  const [only] = sameLength;
  const unique = only && sameLength.length === 1 && text.startsWith(oldText, only.start);
  return unique && oldText.trim().includes('\n') ? sameLength : spans;
}

function apart(spans: readonly Span[]): Span[] {
  const taken: Span[] = [];
  for (const span of spans) if (span.start >= (taken.at(-1)?.end ?? 0)) taken.push(span);
  return taken;
}

/** A model that forgets the last line end does not mean to join two lines, unless that is all it does. */
function withLineEndKept(oldText: string, newText: string): string {
  const forgotten = oldText.endsWith('\n') && !isBlank(oldText) && /\S$/.test(newText.slice(-1));
  return forgotten && `${newText}\n` !== oldText ? `${newText}\n` : newText;
}

function splice(source: PatchTarget, replacements: readonly Replacement[]): string {
  let [result, at] = ['', 0];
  for (const { start, end, text } of replacements) {
    const ended = withLineEndsOf(source.text.slice(start, end), text, source.lineEndAt(start));
    result += source.text.slice(at, start) + ended;
    at = end;
  }
  return result + source.text.slice(at);
}

/** A byte order mark belongs to the file's format, not to its text. */
function clean(text: string): string {
  return toLf(text.replace(/^\ufeff/, ''));
}
