import path from 'node:path';
import type { Question } from './questions';

const Z_95 = 1.96;

export interface Outcome {
  readonly question: Question;
  readonly success: boolean;
}

export function resultsFile(name: string): string {
  return path.join(__dirname, '..', 'results', name);
}

/** Successes overall, by split and by kind, as a Markdown table. */
export function successTable(outcomes: readonly Outcome[], heading: string): string {
  const kinds = [...new Set(outcomes.map(({ question }) => question.kind))].sort();
  const groups: [string, (question: Question) => boolean][] = [
    ['all', () => true],
    ['tuned on', ({ heldOut }) => !heldOut],
    ['held out', ({ heldOut }) => heldOut],
    ...kinds.map((kind): (typeof groups)[number] => [kind, (question) => question.kind === kind]),
  ];
  const rows = groups.flatMap(([name, includes]) => {
    const group = outcomes.filter(({ question }) => includes(question));
    if (group.length === 0) return [];
    const count = group.filter(({ success }) => success).length;
    const interval = wilson(count, group.length).map(percent).join(' to ');
    return `| ${name} | ${count} of ${group.length} | ${percent(count / group.length)} | ${interval} |`;
  });
  return [`| Questions | ${heading} | Share | 95% interval |`, '|---|---|---|---|', ...rows].join('\n');
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function wilson(successes: number, trials: number): [number, number] {
  const centre = successes + Z_95 ** 2 / 2;
  const margin = Z_95 * Math.sqrt((successes * (trials - successes)) / trials + Z_95 ** 2 / 4);
  return [(centre - margin) / (trials + Z_95 ** 2), (centre + margin) / (trials + Z_95 ** 2)];
}

function percent(share: number): string {
  return `${Math.round(Math.max(0, share) * 100)}%`;
}
