/** Edits that say themselves what they replace: search and replace blocks, and diffs. */
import { differences } from '../../base/lines';
import { patchText } from '../../changes/patch';
import type { Patch } from '../../changes/patch/replacement';
import type { Page, Splice } from './page';

const SEARCH_AND_REPLACE =
  /^<{5,9} ?SEARCH *\n((?:(?![<=]{5}).*\n)*)={5,9} *\n((?:(?![<>]{5}).*\n)*)>{5,9} ?REPLACE/gm;
const DIFF = /^```diff *\n([^]*?)^```/gm;

/** `undefined` if the answer has no such edit. Nothing, if any of them has no one place: half is worse than none. */
export function bySearch(answer: string, pages: readonly Page[]): Splice[] | undefined {
  const patches = [
    ...[...answer.matchAll(SEARCH_AND_REPLACE)].map(([, oldText = '', newText = '']) => ({
      oldText,
      newText,
    })),
    ...[...answer.matchAll(DIFF)].flatMap(([, diff = '']) => hunksOf(diff)),
  ];
  if (patches.length === 0) return undefined;
  const places = patches.map((patch) =>
    pages.map((page) => splicesOf(page, patch)).filter((found) => found.length > 0),
  );
  return places.every((found) => found.length === 1) ? places.flat(2) : [];
}

function hunksOf(diff: string): Patch[] {
  const side = (hunk: string, other: string): string =>
    hunk
      .split('\n')
      .filter((line) => !line.startsWith(other))
      .map((line) => line.replace(/^[-+ ]/, ''))
      .join('\n');
  return diff
    .replace(/^(?:diff |index |--- |\+\+\+ ).*\n/gm, '')
    .split(/^@@.*\n/m)
    .filter((hunk) => /^[-+]/m.test(hunk))
    .map((hunk) => ({ oldText: side(hunk, '+'), newText: side(hunk, '-') }));
}

function splicesOf(page: Page, patch: Patch): Splice[] {
  const result = patch.oldText.trim() === '' ? undefined : patchText(page.lines.join('\n'), patch);
  if (result?.kind !== 'patched') return [];
  const lines = result.text.split('\n');
  const splices = differences(page.lines, lines).map(({ oldStart, oldEnd, newStart, newEnd }) => ({
    page,
    start: oldStart,
    end: oldEnd,
    lines: lines.slice(newStart, newEnd),
  }));
  const isShown = ({ start, end }: Splice): boolean =>
    page.lines.slice(start, end).every((line, offset) => line.trim() === '' || page.isShown(start + offset));
  return splices.every(isShown) ? splices : [];
}
