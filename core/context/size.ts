import * as z from 'zod';

/**
 * The measures of a text that predict its length in a model's tokens. Vocabularies differ most in
 * how they cut numbers, line breaks and punctuation, so those are counted apart for the calibration to weigh.
 */
export const sizeSchema = z.object({
  tokens: z.number(),
  digits: z.number(),
  lines: z.number(),
  symbols: z.number(),
  /** Its cost in the model's own tokens, wrapping included, as worked out from the server's report. */
  settled: z.number().optional(),
  /** Guessed, because the tokenizer was not loaded yet. */
  rough: z.literal(true).optional(),
});
export type Size = z.infer<typeof sizeSchema>;

const PIECES = / ?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d{1,2}| ?[!-/:-@[-`{-~]{1,2}|\s{1,8}|[^]/g;

/** Letters that spell no word, as in a key or a gene, take a token for every two or so. */
const UNWORDLY =
  /(?<=[a-z]{16})[a-z]{2}|[jq][a-z](?<!qu|j[aeious])|[vz][^\W\daeiouyA-Z_]|[b-df-hj-np-tv-xz](?=[b-df-hj-np-tv-xz]{3})/g;
/** A character of three bytes takes one to three tokens. */
const WIDE = /[\u0800-\ud7ff\ue000-\uffff]/g;

/** A quick guess, usually a little high, for bounding output without the tokenizer. */
export function estimateTokens(text: string): number {
  return countMatches(text, PIECES) + countMatches(text, UNWORDLY) + Math.floor(countMatches(text, WIDE) / 2);
}

export function sizeOf(text: string, tokens: number): Size {
  return {
    tokens,
    digits: countMatches(text, /\d/g),
    lines: countMatches(text, /\n/g),
    symbols: countMatches(text, /[!-/:-@[-`{-~]/g),
  };
}

/** Few windows hold a longer text, and a guess need not read all of it. */
const LONGEST_READ = 400_000;
const [SAMPLES, SAMPLE_LENGTH] = [100, 500];

export function roughSize(text: string): Size {
  if (text.length <= LONGEST_READ) return { ...sizeOf(text, estimateTokens(text)), rough: true };
  const step = text.length / SAMPLES;
  const samples = Array.from({ length: SAMPLES }, (_, at) =>
    text.slice(at * step, at * step + SAMPLE_LENGTH),
  );
  const { tokens, digits, lines, symbols } = roughSize(samples.join(''));
  const all = (count: number): number => Math.ceil((count * step) / SAMPLE_LENGTH);
  return { tokens: all(tokens), digits: all(digits), lines: all(lines), symbols: all(symbols), rough: true };
}

function countMatches(text: string, pattern: RegExp): number {
  let count = 0;
  for (pattern.lastIndex = 0; pattern.test(text);) count += 1;
  return count;
}
