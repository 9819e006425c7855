import path from 'node:path';
import { interval, percent } from '../statistics';
import type { Question } from './questions';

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
    return `| ${name} | ${count} of ${group.length} | ${percent(count / group.length)} | ${interval(count, group.length)} |`;
  });
  return [`| Questions | ${heading} | Share | 95% interval |`, '|---|---|---|---|', ...rows].join('\n');
}
