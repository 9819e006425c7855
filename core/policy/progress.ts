/** Telling work from going round in circles. */

/** Characters. A strong model may mean its repeats, as in a table or test data, so it is given longer. */
const LEAST_LOOP = { weak: 200, strong: 3000 };
const LEAST_ROUNDS = 3;
const LONGEST_ROUND = 500;

/** A text that ends by saying the same thing over and over, cut after the first time; else `undefined`. */
export function withoutLoop(text: string, model: keyof typeof LEAST_LOOP = 'weak'): string | undefined {
  for (let round = 1; round <= LONGEST_ROUND && round * LEAST_ROUNDS <= text.length; round++) {
    let start = text.length - round;
    while (start > 0 && text[start - 1] === text[start - 1 + round]) start -= 1;
    if (text.length - start >= Math.max(LEAST_LOOP[model], LEAST_ROUNDS * round))
      return text.slice(0, start + round);
  }
  return undefined;
}

const LEAST_ECHO = 150;

/** The opening of a text that only copies the message that it answers; else `undefined`. */
export function echoOf(text: string, message: string): string | undefined {
  const opening = text.trimStart().slice(0, LEAST_ECHO);
  return opening.length === LEAST_ECHO && message.trimStart().startsWith(opening) ? opening : undefined;
}

/** One call of the model's, or one attempt at a call, with what came of it. */
export interface Step {
  /** The same for the same call with the same result. */
  readonly key: string;
  /** An `act`, such as a shell command, may change anything. A call that failed only `looks`. */
  readonly kind: 'look' | 'edit' | 'act';
  /** Its result is still sent, and still holds. */
  readonly stands: boolean;
  /** Its result has made room for later ones, so the turn right after it still had it. */
  readonly displaced?: boolean;
}

/** How many of the latest turns in a row only did again what had been done. `turns` are oldest first. */
export function idleTurns(turns: readonly (readonly Step[])[]): number {
  const sinceLastChange = new Set<string>();
  // An edit that can be made a second time was undone in between, which is a cycle.
  const edits = new Set<string>();
  // Two commands in turn, each with the result that it had before, change nothing either.
  const acts = new Set<string>();
  let idle = 0;
  for (const [index, turn] of turns.entries()) {
    const justSeen = turns[index - 1]?.flatMap(({ key, displaced }) => (displaced ? [key] : [])) ?? [];
    idle += 1;
    for (const { key, kind, stands } of turn) {
      if (sinceLastChange.has(key) || edits.has(key)) continue;
      if (!justSeen.includes(key)) idle = 0;
      if (kind !== 'look' && !acts.has(key)) sinceLastChange.clear();
      if (kind === 'act') acts.add(key);
      if (kind === 'edit') edits.add(key);
      else if (stands) sinceLastChange.add(key);
    }
  }
  return idle;
}
