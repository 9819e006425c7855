import { isBlank } from '../../base/lines';

const MIN_LIKENESS = 0.3;
/** Bounds on the comparison, which is only a hint. */
const MAX_PROBES = 8;
const MAX_LINE_LENGTH = 300;

/** The line, from 1, at which `wanted` would best fit; `undefined` if nothing is like it. */
export function closestLine(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const probes = wanted
    .map((line, offset) => ({ offset, line }))
    .filter(({ line }) => !isBlank(line))
    .slice(0, MAX_PROBES)
    .map(({ offset, line }) => ({ offset, words: wordsOf(line) }));
  const scores = new Float32Array(lines.length);
  for (const [index, line] of lines.entries()) {
    const words = wordsOf(line);
    for (const probe of probes) {
      const start = index - probe.offset;
      if (start >= 0) scores[start] = (scores[start] ?? 0) + likeness(words, probe.words) ** 2;
    }
  }
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  return best >= MIN_LIKENESS ** 2 ? scores.indexOf(best) + 1 : undefined;
}

/** From 0 to 1, by the words that two texts share. */
export function likenessOf(a: string, b: string): number {
  return a.trim() === b.trim() ? 1 : likeness(wordsOf(a, Infinity), wordsOf(b, Infinity));
}

function wordsOf(line: string, length = MAX_LINE_LENGTH): Set<string> {
  return new Set(
    line
      .slice(0, length)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu),
  );
}

function likeness(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of b) if (a.has(word)) shared++;
  return shared === 0 ? 0 : (2 * shared) / (a.size + b.size);
}
