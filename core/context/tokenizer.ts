import type { Tiktoken, TiktokenBPE } from 'js-tiktoken/lite';
import { type Size, sizeOf } from './size';

export type Measure = (text: string) => Size;

/** Byte-pair merging is quadratic in a piece's length, so longer runs are counted in slices. */
const LONGEST_PIECE = 32;
const MOST_REMEMBERED = 50_000;
/** A few milliseconds of reading. */
const RANKS_AT_ONCE = /[^ ]+(?: [^ ]+){0,999}/g;

let loading: Promise<Measure> | undefined;

/** Takes a third of a second the first time, so it stays off the path to a session's first request. */
export function loadTokenizer(): Promise<Measure> {
  return (loading ??= load());
}

function pause(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** The library does not declare its table, so a test holds the counts against those of a plain encoder. */
function tableOf(encoding: Tiktoken): Map<string, number> {
  return (encoding as Tiktoken & { rankMap: Map<string, number> }).rankMap;
}

/** Given all its ranks at once, the constructor would hold up an editor's other extensions for half a second. */
async function encoderOf(ranks: TiktokenBPE): Promise<Tiktoken> {
  const { Tiktoken } = await import('js-tiktoken/lite');
  const encoding = new Tiktoken({ ...ranks, bpe_ranks: '' });
  const table = tableOf(encoding);
  // The format is a mark, the first rank, and then the tokens in order.
  for (const [tokens] of ranks.bpe_ranks.slice('! 0 '.length).matchAll(RANKS_AT_ONCE)) {
    await pause();
    const part = new Tiktoken({ ...ranks, bpe_ranks: `! ${table.size} ${tokens}` });
    for (const [bytes, rank] of tableOf(part)) table.set(bytes, rank);
  }
  return encoding;
}

async function load(): Promise<Measure> {
  const { default: ranks } = await import('js-tiktoken/ranks/cl100k_base');
  const encoding = await encoderOf(ranks);
  const pieces = new RegExp(ranks.pat_str, 'gu');
  // The pattern backtracks over a run of white space, so long runs are cut before it sees them.
  const stretches = /[^]{1,2000}(?:\n|$)|[^]{1,2000}/g;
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

  return (text) => {
    let tokens = 0;
    for (const [stretch] of text.matchAll(stretches)) {
      for (const [piece] of stretch.matchAll(pieces)) {
        for (let at = 0; at < piece.length; at += LONGEST_PIECE) {
          tokens += countSlice(piece.slice(at, at + LONGEST_PIECE));
        }
      }
    }
    return sizeOf(text, tokens);
  };
}
