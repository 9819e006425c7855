import { estimateTokens } from '../context/size';

/** No piece that `estimateTokens` counts as one is longer. */
const LONGEST_TOKEN = 9;
/** Nor does it count more tokens than this for one character. */
const MOST_PER_CHARACTER = 2;

export function fits(text: string, budget: number): boolean {
  if (text.length * MOST_PER_CHARACTER <= budget) return true;
  return text.length <= budget * LONGEST_TOKEN && estimateTokens(text) <= budget;
}

/** The largest count, up to `most`, whose rendering is within the budget; 0 if there is none. */
export function mostThatFit(most: number, budget: number, render: (count: number) => string): number {
  let low = 0;
  let high = Math.min(most, Math.floor(budget) * LONGEST_TOKEN);
  // Showing everything needs no line about what was cut, so it may fit where one less does not.
  if (high === most && fits(render(most), budget)) return most;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(render(middle), budget)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** At most `length` characters and an ellipsis, never ending in half a surrogate pair. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

export function shortenToFit(text: string, budget: number): string {
  return shorten(
    text,
    mostThatFit(text.length, budget, (length) => shorten(text, length)),
  );
}
