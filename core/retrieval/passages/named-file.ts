import { NO_HITS } from '../search/matcher';
import type { Find } from '../search/ranking';
import type { Source } from '../search/source';
import { opening, range, whole, type Excerpt, type Layout } from './excerpt';

const CONTEXT_LINES = 5;

/** The whole file if it fits; else the first line of each definition or section; else its start. */
export function gistOf(source: Source, layout: Layout, allowance: number): Excerpt {
  const heads = new Set(
    source.units.flatMap(({ defines }) =>
      defines && defines.kind !== 'variable' ? [defines.startLine - 1] : [],
    ),
  );
  const lines =
    whole(source, layout, allowance) ??
    opening(source, (_, index) => heads.size < 3 || heads.has(index), layout, allowance);
  return { source, lines, reason: 'named in the prompt' };
}

/** The place that `path:line` points at, if the file is that long. */
export function findAt(source: Source, line: number, score: number): Find[] {
  const focus = line - 1;
  if (source.lines[focus] === undefined) return [];
  const unit = source.units.find(
    ({ first, last }) => first <= focus && focus <= last && last - first > 2,
  ) ?? {
    first: Math.max(0, focus - CONTEXT_LINES),
    last: Math.min(source.lines.length - 1, focus + CONTEXT_LINES),
    within: [],
    defines: undefined,
  };
  const cues = range(unit.first, unit.last).map((index) => Number(index === focus));
  return [{ source, unit, focus, cues, hits: NO_HITS, named: false, score }];
}
