const LEAST_LOOP = 200;
const LEAST_ROUNDS = 3;
const LONGEST_ROUND = 500;

/** A text that ends by saying the same thing over and over, cut after the first time; else `undefined`. */
export function withoutLoop(text: string): string | undefined {
  for (let round = 1; round <= LONGEST_ROUND && round * LEAST_ROUNDS <= text.length; round++) {
    let start = text.length - round;
    while (start > 0 && text[start - 1] === text[start - 1 + round]) start -= 1;
    if (text.length - start >= Math.max(LEAST_LOOP, LEAST_ROUNDS * round))
      return text.slice(0, start + round);
  }
  return undefined;
}
