/** What is known of a file and of a place in it, and how much each thing counts. */

/** Each signal's weight for a short question, and for a change or a report. `benchmarks/search/fit.ts` fits them. */
const OF_FILE = {
  /** BM25 of the whole prompt. */
  words: [1, 2],
  /** The same, as a share of the best file's. */
  wordsOfBest: [1, 2],
  /** BM25 of the prompt's first line. */
  title: [0, 1],
  inPath: [1, 1],
  /** The prompt's words make up its name. */
  asFileName: [1, 1],
  /** The prompt gives its path or its folder. */
  named: [3, 3],
  /** The prompt has it as a module: `db.models.query`. */
  imported: [1, 1],
  /** It defines names that the prompt has. */
  defines: [2, 2],
  /** The further in, the more. */
  inTrace: [2, 2],
  /** Its test matches well. */
  tested: [0, 1],
  size: [0, 0],
  open: [0.5, 0.5],
  /** The prompt asks for this kind of file, which lifts the marks below. */
  wanted: [1, 0],
  test: [-3, -5],
  prose: [-1, -5],
  configuration: [-1, -4],
  typings: [-2, -4],
  aside: [-3, -4],
  copy: [-3, -4],
} as const;

const OF_PLACE = {
  /** The worth of the terms on its best line, */
  onLine: [2, 1],
  /** within a few lines of it, */
  nearby: [2, 1],
  /** there or in the names above it, */
  inScope: [2, 1],
  /** and anywhere in its function. */
  inUnit: [1, 1],
  /** BM25 of its function, with rarity counted among the files read. */
  unitWords: [1, 1],
  unitWordsOfBest: [0, 1],
  unitTitle: [0, 1],
  /** Terms that follow each other, as they do in the prompt. */
  sideBySide: [1, 1],
  /** Words that the prompt has verbatim: a message, or a line of code. */
  quoted: [1, 1],
  inName: [1, 1],
  /** The prompt's words make up its name. */
  asName: [2, 1],
  /** The prompt has its very name, as code. */
  isNamed: [4, 2],
  /** The prompt has the name of its class. */
  ownerNamed: [1, 1],
  /** The best places elsewhere use its name. */
  called: [0, 1],
  /** A frame, or the prompt, points at it. */
  pointedAt: [3, 3],
  /** For a question about a value: a term is given one, or the line has one. */
  givenValue: [3, 0],
  /** The line has the form of an answer: a literal, or an error thrown. */
  shaped: [2, 0],
  comment: [0, 0],
  isFunction: [0, 1],
  isType: [0, 0],
  length: [0, 0],
} as const;

export type FileSignals = Record<keyof typeof OF_FILE, number>;
export type PlaceSignals = Record<keyof typeof OF_PLACE, number>;
export type Signals = FileSignals & PlaceSignals;
export type Weights = Readonly<Signals>;

function column(index: 0 | 1): Weights {
  const entries = Object.entries({ ...OF_FILE, ...OF_PLACE }).map(([name, pair]) => [name, pair[index]]);
  return Object.fromEntries(entries) as Weights;
}

export const WEIGHTS = { question: column(0), change: column(1) };

/** The logarithm of a place's odds. */
export function scoreOf(signals: FileSignals | PlaceSignals, weights: Weights): number {
  let score = 0;
  for (const name in signals) score += (signals as Signals)[name as keyof Signals] * weights[name as keyof Signals];
  return score;
}
