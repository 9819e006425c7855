/** Code that is only a part of something goes where the lines most like it are. */
import { indentOf } from '../../base/lines';
import { likenessOf } from '../../changes/patch/closest';
import { indented, type Page, type Splice } from './page';

/** Below this, a first or last line is not the old one rewritten. */
const LEAST_LIKENESS = 0.6;
const MOST_LINES = 200;

interface Fit extends Splice {
  readonly score: number;
}

/** Nothing, unless one place is more like the code than every other. */
export function byLikeness(code: string, pages: readonly Page[]): Splice[] {
  const lines = code
    .trimEnd()
    .replace(/^\s*\n/, '')
    .split('\n');
  if (lines.length > MOST_LINES) return [];
  const [best, next] = pages.flatMap((page) => fitsOn(page, lines)).sort((a, b) => b.score - a.score);
  return best && best.score >= LEAST_LIKENESS && best.score > (next?.score ?? 0) ? [best] : [];
}

function fitsOn(page: Page, lines: readonly string[]): Fit[] {
  const isLike = (old: string | undefined, fresh: string | undefined): boolean =>
    likenessOf(old ?? '', fresh ?? '') >= LEAST_LIKENESS;
  const fits: Fit[] = [];
  for (const [start, first] of page.lines.entries()) {
    if (!page.isShown(start) || !isLike(first, lines[0])) continue;
    const fresh = indented(lines, indentOf(first));
    const most = lines.length === 1 ? 1 : lines.length + 2;
    for (let end = start + 1; end <= start + most && page.isShown(end - 1); end++) {
      const last = page.lines[end - 1] ?? '';
      if (!isLike(last, fresh.at(-1)) || indentOf(last) !== indentOf(fresh.at(-1) ?? '')) continue;
      const score = likenessOf(page.lines.slice(start, end).join(' '), fresh.join(' '));
      fits.push({ page, start, end, lines: fresh, score });
    }
  }
  return fits;
}
