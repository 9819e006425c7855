/** What is known of a file and of a place in it, and how much each thing counts. */

/** Each signal's weight for a short question, and for a change or a report. `benchmarks/search/fit.ts` fits them. */
const OF_FILE = {
  /** BM25 of the whole prompt. */
  words: [0.6, -0.4],
  /** The same, as a share of the best file's. */
  wordsOfBest: [0.4, -0.1],
  /** BM25 of the prompt's first line. */
  title: [-0.4, 1.7],
  inPath: [0, 3.6],
  /** The prompt's words make up its name. */
  asFileName: [1.7, 1.5],
  /** The prompt gives its path or its folder. */
  named: [3.1, 4.2],
  /** The prompt has it as a module: `db.models.query`. */
  imported: [1, 1.7],
  /** It defines names that the prompt has. */
  defines: [3.1, 1.6],
  /** The further in, the more. */
  inTrace: [2, 0.5],
  /** Its test matches well. */
  tested: [0.8, 0.7],
  size: [0.3, 0.4],
  open: [0.5, 0.5],
  /** The prompt asks for this kind of file, which lifts the marks below. */
  wanted: [-0.6, -1.5],
  test: [-3.9, -7.6],
  prose: [-1.1, -5.5],
  configuration: [-1.3, -4.7],
  typings: [-3.4, -4],
  aside: [-3.9, -4.4],
  copy: [-3.8, -4],
} as const;

const OF_PLACE = {
  /** The worth of the terms on its best line, */
  onLine: [-0.1, 1.3],
  /** within a few lines of it, */
  nearby: [0.8, -2.6],
  /** there or in the names above it, */
  inScope: [2.7, 4],
  /** and anywhere in its function. */
  inUnit: [0.1, 1.6],
  /** BM25 of its function, with rarity counted among the files read. */
  unitWords: [0.8, -0.1],
  unitWordsOfBest: [0.6, 2.3],
  unitTitle: [-0.2, 0],
  /** Terms that follow each other, as they do in the prompt. */
  sideBySide: [0.7, 1.4],
  /** Words that the prompt has verbatim: a message, or a line of code. */
  quoted: [2.9, 0.2],
  inName: [0.3, 1.4],
  /** The prompt's words make up its name. */
  asName: [1.7, -0.2],
  /** The prompt has its very name, as code. */
  isNamed: [4.1, 1.9],
  /** The prompt has the name of its class. */
  ownerNamed: [1, 0.6],
  /** The best places elsewhere use its name. */
  called: [0.7, 1.1],
  /** A frame, or the prompt, points at it. */
  pointedAt: [3, 2.9],
  /** For a question about a value: a term is given one, or the line has one. */
  givenValue: [2.8, 0],
  /** The line has the form of an answer: a literal, or an error thrown. */
  shaped: [0.3, -0.1],
  inCode: [0.2, 0],
  valueName: [1.7, 0],
  shapeNearby: [3.4, 0],
  termsHeld: [2.3, 0],
  titleHeld: [-1.1, 0],
  comment: [-0.9, -1.4],
  isFunction: [-0.8, 1.7],
  isType: [0.3, 0.9],
  length: [0.3, 1],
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
