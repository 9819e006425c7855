import * as z from 'zod';

/**
 * A model's prompt length is taken to be linear in a request's measures. A Kalman filter learns the
 * weights from the lengths that the server reports. Its last term, the drift, soaks up what the
 * weights cannot explain in this session, so an estimate errs only in the text that is new.
 */
export const tallySchema = z.object({
  /** By cl100k. */
  tokens: z.number(),
  digits: z.number(),
  lines: z.number(),
  symbols: z.number(),
  /** Messages and calls, each of which the template wraps. */
  messages: z.number(),
  calls: z.number(),
});
export type Tally = z.infer<typeof tallySchema>;

export const EMPTY_TALLY: Tally = { tokens: 0, digits: 0, lines: 0, symbols: 0, messages: 0, calls: 0 };

// The six measures of a tally, the template's preamble, the drift.
const PRIOR = [1, 0.2, 0.3, 0.05, 5, 12, 0, 0];
const PRIOR_SPREAD = [0.12, 0.35, 0.5, 0.15, 2, 10, 60, 0];
const DRIFT = 7;
/** The share of new text by which a calibrated estimate is still expected to be off. */
const UNEXPLAINED = 0.015;

const vector = z.array(z.number()).length(PRIOR.length);

export const calibrationSchema = z.object({
  weights: vector,
  covariance: z.array(vector).length(PRIOR.length),
  /** The `tokens` of the request last learned from in this session. */
  anchor: z.number(),
});
export type Calibration = z.infer<typeof calibrationSchema>;

export const UNCALIBRATED: Calibration = {
  weights: PRIOR,
  covariance: PRIOR_SPREAD.map((spread, row) => PRIOR.map((_, column) => (row === column ? spread ** 2 : 0))),
  anchor: 0,
};

export function add(a: Tally, b: Partial<Tally>): Tally {
  return {
    tokens: a.tokens + (b.tokens ?? 0),
    digits: a.digits + (b.digits ?? 0),
    lines: a.lines + (b.lines ?? 0),
    symbols: a.symbols + (b.symbols ?? 0),
    messages: a.messages + (b.messages ?? 0),
    calls: a.calls + (b.calls ?? 0),
  };
}

/** The tokens that a stretch of a request takes. */
export function price({ weights }: Calibration, tally: Tally): number {
  return Math.max(1, Math.round(dot(weights, featuresOf(tally, 0))));
}

/** The tokens that a request takes beyond its parts. It can be negative. */
export function overhead({ weights }: Calibration): number {
  return Math.round(dot(weights, featuresOf(EMPTY_TALLY, 1)));
}

export function learn(calibration: Calibration, tally: Tally, reported: number): Calibration {
  const features = featuresOf(tally, 1);
  if (isAbsurd(reported, dot(PRIOR, features))) return calibration;

  const noise = (UNEXPLAINED * (tally.tokens - calibration.anchor)) ** 2 + 1;
  const before = calibration.covariance.map((row, index) =>
    index === DRIFT ? row.with(DRIFT, (row[DRIFT] ?? 0) + noise) : row,
  );
  const gain = before.map((row) => dot(row, features));
  const variance = dot(gain, features) + 1;
  const surprise = reported - dot(calibration.weights, features);
  const learned: Calibration = {
    weights: plus(calibration.weights, gain, surprise / variance),
    covariance: before.map((row, index) => plus(row, gain, -(gain[index] ?? 0) / variance)),
    anchor: tally.tokens,
  };
  // Reports that are each plausible can still contradict each other, as when a server omits cached tokens.
  return isAbsurd(learned.weights[0] ?? 0, 1) ? calibration : learned;
}

/** What carries over to another session: the weights, held a little less firmly, and no drift. */
export function carriedOver({ weights, covariance }: Calibration): Calibration {
  return {
    weights: weights.with(DRIFT, 0),
    covariance: UNCALIBRATED.covariance.map((prior, row) =>
      prior.map((value, column) =>
        row === DRIFT || column === DRIFT ? 0 : 0.98 * (covariance[row]?.[column] ?? 0) + 0.02 * value,
      ),
    ),
    anchor: 0,
  };
}

function isAbsurd(reported: number, expected: number): boolean {
  return !(reported >= 0.5 * expected && reported <= 3 * expected);
}

function featuresOf({ tokens, digits, lines, symbols, messages, calls }: Tally, requests: number): number[] {
  return [tokens, digits, lines, symbols, messages, calls, requests, requests];
}

function dot(a: readonly number[], b: readonly number[]): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
}

function plus(a: readonly number[], b: readonly number[], factor: number): number[] {
  return a.map((value, index) => value + factor * (b[index] ?? 0));
}
