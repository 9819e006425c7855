import { type Size, sizeOf } from './size';

export type Measure = (text: string) => Size;

/** Byte-pair merging is quadratic in a piece's length, so longer runs are counted in slices. */
const LONGEST_PIECE = 32;
const MOST_REMEMBERED = 50_000;

let loading: Promise<Measure> | undefined;

/** Takes over half a second the first time, so it stays off the path to a session's first request. */
export function loadTokenizer(): Promise<Measure> {
  return (loading ??= load());
}

async function load(): Promise<Measure> {
  const [{ Tiktoken }, { default: ranks }] = await Promise.all([
    import('js-tiktoken/lite'),
    import('js-tiktoken/ranks/cl100k_base'),
  ]);
  const encoding = new Tiktoken(ranks);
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
