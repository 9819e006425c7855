import type { Tiktoken, TiktokenBPE } from 'js-tiktoken/lite';
import { type Size, sizeOf } from './size';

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
