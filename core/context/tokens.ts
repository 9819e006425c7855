/** Counting the tokens of a text, and cutting a text to a number of them. */
import type { TiktokenBPE } from 'js-tiktoken/lite';
import type { Tiktoken } from 'js-tiktoken/lite';
import * as z from 'zod';

type Counter = (stretch: string) => number;

/** Byte-pair merging is quadratic in a piece's length, so longer runs are counted in slices. */
const LONGEST_PIECE = 32;
const MOST_REMEMBERED = 50_000;
/** The encoding's pattern backtracks over a run of white space, so long runs are cut before it sees them. */
const STRETCHES = /[^]{1,2000}(?:\n|$)|[^]{1,2000}/g;
/** Each is a few milliseconds of work. An editor's other extensions wait for as long as it lasts. */
const RANKS_AT_ONCE = /[^ ]+(?: [^ ]+){0,1999}/g;
const CHARACTERS_AT_ONCE = 4000;

let loading: Promise<Counter> | undefined;
let sincePause = 0;

/** The first call loads the vocabulary, so it stays off the path to a session's first request. */
export async function exactSize(text: string): Promise<Size> {
  const count = await (loading ??= load());
  const size = sizeOf('', 0);
  for (const [stretch] of text.matchAll(STRETCHES)) {
    const { tokens, digits, lines, symbols } = sizeOf(stretch, count(stretch));
    size.tokens += tokens;
    size.digits += digits;
    size.lines += lines;
    size.symbols += symbols;
    sincePause += stretch.length;
    if (sincePause >= CHARACTERS_AT_ONCE) await pause();
  }
  return size;
}

function pause(): Promise<void> {
  sincePause = 0;
  return new Promise((resolve) => setImmediate(resolve));
}

/**
 * The constructor would read all the ranks in one go, and build a table for decoding too. The library does not
 * declare the one that is filled here, so a test holds the counts against those of a plain encoder.
 */
async function encoderOf(ranks: TiktokenBPE): Promise<Tiktoken> {
  const { Tiktoken } = await import('js-tiktoken/lite');
  const encoding = new Tiktoken({ ...ranks, bpe_ranks: '' });
  const { rankMap } = encoding as Tiktoken & { rankMap: Map<string, number> };
  // The format is a mark, the first rank, and then the tokens in order.
  for (const [tokens] of ranks.bpe_ranks.slice('! 0 '.length).matchAll(RANKS_AT_ONCE)) {
    await pause();
    for (const token of tokens.split(' ')) rankMap.set(Buffer.from(token, 'base64').join(), rankMap.size);
  }
  return encoding;
}

async function load(): Promise<Counter> {
  await pause();
  const { default: ranks } = await import('js-tiktoken/ranks/cl100k_base');
  const encoding = await encoderOf(ranks);
  const pieces = new RegExp(ranks.pat_str, 'gu');
  const known = new Map<string, number>();

  function countSlice(slice: string): number {
    let count = known.get(slice);
    if (count === undefined) {
      if (known.size >= MOST_REMEMBERED) known.clear();
      // With no special tokens, text such as <|endoftext|> is just text.
      count = encoding.encode(slice, [], []).length;
      known.set(slice, count);
    }
    return count;
  }

  return (stretch) => {
    let tokens = 0;
    for (const [piece] of stretch.matchAll(pieces)) {
      for (let at = 0; at < piece.length; at += LONGEST_PIECE) {
        tokens += countSlice(piece.slice(at, at + LONGEST_PIECE));
      }
    }
    return tokens;
  };
}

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

/** The start and the end of a text, which is where a paste has its question and a trace its cause. */
export function withoutMiddle(text: string, budget: number): string {
  const render = (kept: number): string => {
    if (kept === text.length) return text;
    const head = text.slice(0, Math.ceil(kept / 2)).replace(/[\uD800-\uDBFF]$/, '');
    const tail = text.slice(text.length - Math.floor(kept / 2)).replace(/^[\uDC00-\uDFFF]/, '');
    return `${head}\n[${text.length - head.length - tail.length} characters are cut here, to fit the window.]\n${tail}`;
  };
  return render(mostThatFit(text.length, budget, render));
}
