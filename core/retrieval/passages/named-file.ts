import type { LineRange } from '../../host/ports';
import type { LookQuery, Passage } from '../passage';
import type { Subject } from '../prompt/subject';
import type { Library } from '../search/library';
import { Matcher, NO_HITS } from '../search/matcher';
import type { Find } from '../search/ranking';
import { extentOf, unitAt, type Source } from '../search/source';
import { Layout, opening, range, whole, wholeDefinition, type Excerpt } from './excerpt';
import { narrow } from './narrowing';
import { referencesOf } from './references';

const CONTEXT_LINES = 5;
const SELECTION_SHARE = 0.9;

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
export function findAt(source: Source, line: number, score: number, reason: string): Find[] {
  const focus = line - 1;
  if (source.lines[focus] === undefined) return [];
  const own = unitAt(source, focus);
  const unit =
    own && (own.within.at(-1)?.kind === 'function' || own.last - own.first > 2)
      ? own
      : {
          first: Math.max(0, focus - CONTEXT_LINES),
          last: Math.min(source.lines.length - 1, focus + CONTEXT_LINES),
          within: [],
          defines: undefined,
        };
  const cues = range(unit.first, unit.last).map((index) => Number(index === focus));
  return [{ source, unit, focus, cues, hits: NO_HITS, named: false, score, reason }];
}

/** What is selected in the editor, or the function that the cursor is in, and the constants that it uses. */
export async function selectionOf(
  source: Source,
  { startLine, endLine }: LineRange,
  { terms }: Subject,
  library: Library,
  { budget, mode }: LookQuery,
): Promise<Passage[]> {
  const layout = new Layout(budget, mode === 'build');
  const allowance = budget * SELECTION_SHARE;
  const reason = 'open in the editor';
  const [find] = findAt(source, Math.min(startLine, source.lines.length), 1, reason);
  if (!find) return [];
  const isRange = endLine > startLine;
  const holdsAll = extentOf(find.unit).last >= endLine - 1;
  // A question is about the lines selected; a change needs the whole function around them.
  const around =
    holdsAll && (!isRange || mode === 'build') ? wholeDefinition(find, layout, allowance) : undefined;
  const lines =
    around ??
    (isRange
      ? opening(source, (_, index) => index >= startLine - 1 && index < endLine, layout, allowance)
      : narrow(find, layout, allowance));
  if (lines.length === 0) return [];
  const excerpt = { source, lines, reason };
  const references = await referencesOf(excerpt, find.focus, new Matcher(terms), library);
  return [excerpt, ...references].map((part) => layout.passageOf(part));
}
