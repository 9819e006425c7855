import type { Role, Term } from './subject';
import type { Hits } from './survey';

const BY_ROLE = {
  name: 1.3,
  phrase: 1.3,
  proper: 1.1,
  word: 1,
  cognate: 1,
  guess: 1,
  measure: 1,
  part: 0.4,
  path: 0.25,
  vague: 0.35,
} as const;
/** Vague words are not counted, but taken to be in this share of all places. */
const VAGUE_SHARE = 0.15;
const GUESSES: readonly Role[] = ['guess', 'measure'];
/** A plain word is often rare only because code has another for it. */
const MOST_FOR_WORD = 3;
const OWN_NAME = 0.2;
const INHERITED = 0.8;
const LOOSE = 0.7;
/** Keeps rarity meaningful in a workspace of a few lines. */
const MIN_PLACES = 40;

/** In how many places each term was seen, and how many places held any. */
export interface Frequencies {
  readonly exact: readonly number[];
  readonly loose: readonly number[];
  readonly places: number;
}

/** What finding each term is worth: the rarer in this workspace, the more. */
export class Weights {
  /** The worth of a place that held every term. */
  readonly total: number;
  private readonly exact: number[];
  private readonly loose: number[];

  constructor(terms: readonly Term[], frequencies: Frequencies, projectWords: readonly string[]) {
    const weigh = (counts: readonly number[]): number[] =>
      terms.map((term, index) => {
        const count = term.role === 'vague' ? frequencies.places * VAGUE_SHARE : (counts[index] ?? 0);
        const measured = Math.log(1 + (frequencies.places + MIN_PLACES) / (2 + count));
        const rarity = term.role === 'word' ? Math.min(measured, MOST_FOR_WORD) : measured;
        // "How does Express route?" is not about the places that say Express.
        if (term.role !== 'name' && term.words.every((word) => projectWords.includes(word)))
          return rarity * OWN_NAME;
        return rarity * BY_ROLE[term.role] * (term.inherited ? INHERITED : 1);
      });
    this.exact = weigh(frequencies.exact);
    this.loose = weigh(frequencies.loose).map((weight) => weight * LOOSE);
    const isGuess = ({ role }: Term, index: number): boolean =>
      GUESSES.includes(role) || (role === 'cognate' && frequencies.loose[index] === 0);
    this.total = terms.reduce(
      (sum, term, index) => sum + (isGuess(term, index) ? 0 : (this.exact[index] ?? 0)),
      0,
    );
  }

  of({ exact, loose }: Hits): number {
    let sum = 0;
    for (let index = 0; loose >>> index !== 0; index += 1) {
      if ((loose >>> index) & 1) sum += ((exact >>> index) & 1 ? this.exact : this.loose)[index] ?? 0;
    }
    return sum;
  }
}
