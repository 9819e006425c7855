const Z_95 = 1.96;

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Wilson's 95% interval, in words. */
export function interval(successes: number, trials: number): string {
  const centre = successes + Z_95 ** 2 / 2;
  const margin = Z_95 * Math.sqrt((successes * (trials - successes)) / trials + Z_95 ** 2 / 4);
  return [centre - margin, centre + margin].map((end) => percent(end / (trials + Z_95 ** 2))).join(' to ');
}

export function percent(share: number): string {
  return `${Math.round(Math.max(0, share) * 100)}%`;
}

export async function milliseconds(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
