/** Which finds may be sent at all, and what moves one ahead of its score. */
import type { Evidence } from '../../context/item';
import { findAt } from './named-file';
import { isHeld } from './selection';
import { maskOf, type Subject } from '../prompt/subject';
import { hasFooting } from '../search/footing';
import type { Find } from '../search/ranking';
import type { Findings } from '../search/search';
import { isProductCode } from '../search/standing';

/** A line that the prompt points at outranks whatever its words match, by this factor. */
const POINTED_AT = 1.5;
const NAMED_AHEAD = 1.1;
/** What a find keeps of its score in a second look, when its best line has been shown. */
const SEEN_IN_PART = 0.65;

/** The terms that say more than which file is meant. */
export function topicOf({ terms }: Subject): number {
  return maskOf(terms, 'name', 'phrase', 'proper', 'word', 'cognate');
}

export function findsWorthSending(
  subject: Subject,
  { places, sources, finds, quest }: Findings,
  isAboutWorkspace: boolean,
): Find[] {
  const top = finds.reduce((most, { score }) => Math.max(most, score), 1);
  const lines = places.files.flatMap(({ path, line }) => {
    const source = sources.find((loaded) => loaded.path === path);
    return source && line !== undefined
      ? findAt(source, line, top * POINTED_AT, 'the line named in the prompt')
      : [];
  });
  const grounded =
    places.files.length > 0
      ? topicOf(subject) !== 0
      : hasFooting(subject, finds, quest.weights, isAboutWorkspace);
  return grounded ? [...lines, ...finds] : lines;
}

/** The function that a prompt names is the one to change or blame, whatever else has more of its words. */
export function namedFirst(finds: readonly Find[]): Find[] {
  const ranked = finds.toSorted((a, b) => b.score - a.score);
  const named = ranked.find(
    (find) => find.named && find.unit.defines?.kind === 'function' && isProductCode(find.source.path),
  );
  const [best] = ranked;
  if (!best || !named || best.named || best.reason) return ranked;
  return ranked.map((find) => (find === named ? { ...find, score: best.score * NAMED_AHEAD } : find));
}

/** A find, moved to the best of its lines that the model has not seen. */
export function unseen(find: Find, held: readonly Evidence[]): Find[] {
  const { source, unit, focus, score } = find;
  if (!isHeld(held, source, focus)) return [find];
  const cues = find.cues.map((cue, offset) =>
    isHeld(held, source, unit.first + offset) || !/\w/.test(source.lines[unit.first + offset] ?? '')
      ? 0
      : cue + 1 / (1 + Math.abs(unit.first + offset - focus)),
  );
  const best = Math.max(...cues);
  return best > 0
    ? [{ ...find, cues, focus: unit.first + cues.indexOf(best), score: score * SEEN_IN_PART }]
    : [];
}
