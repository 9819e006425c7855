import { soundsGeneral } from '../prompt/premises';
import { maskOf, type Subject } from '../prompt/subject';
import type { Find } from './ranking';
import type { Weights } from './weights';

/** Words that point at the workspace. Without one, a prompt may be a general question. */
const POINTS_HERE = /\b(?:where|which|this|it|our|we|my|I|here|default|happens|when|if|fix|add|change)\b/i;
/** The share of the prompt's weight that one place must hold. */
const NEEDED = { pointed: 0.2, severalWords: 0.3, oneWord: 0.55, onlyVague: 0.7, general: 0.6 };

function isSeveral(mask: number): boolean {
  return (mask & (mask - 1)) !== 0;
}

/** Whether the prompt is about this workspace, or only shares a word with it by chance. */
export function hasFooting(
  { prompt, terms }: Subject,
  finds: readonly Find[],
  weights: Weights,
  isExpected: boolean,
): boolean {
  const names = maskOf(terms, 'name', 'phrase');
  const telling = ~maskOf(terms, 'vague', 'measure');
  const pointed = isExpected || POINTS_HERE.test(prompt);
  const isGeneral = !isExpected && soundsGeneral(prompt);
  return finds.some(({ hits }) => {
    if (hits.exact & names) return true;
    const share = weights.of(hits) / weights.total;
    const words = hits.exact & telling;
    if (!(hits.loose & telling)) return isSeveral(hits.loose) && share >= NEEDED.onlyVague;
    if (isGeneral) return isSeveral(words) && share >= NEEDED.general;
    if (pointed) return share >= NEEDED.pointed;
    return words !== 0 && share >= (isSeveral(hits.loose & telling) ? NEEDED.severalWords : NEEDED.oneWord);
  });
}
