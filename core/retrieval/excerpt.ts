import { estimateTokens } from '../context/size';
import { numberLines } from './listing';
import type { Passage } from './passage';
import type { Source } from './source';

const GAP = '...';

/** Lines chosen from one file. */
export interface Excerpt {
  readonly source: Source;
  /** Indexes from 0, ascending. */
  readonly lines: readonly number[];
  readonly reason: string;
}

/** The tokens that one line adds to a passage. */
export function lineCost({ lines }: Source, index: number): number {
  return estimateTokens(numberLines([lines[index] ?? ''], index + 1)) + 1;
}

export function passageOf({ source, lines, reason }: Excerpt): Passage {
  const { path, hash } = source;
  const runs = runsOf(source, lines);
  const label = `${path}:${runs[0]?.startLine}-${runs.at(-1)?.endLine}`;
  const body = runs.map(({ startLine, endLine }) =>
    numberLines(source.lines.slice(startLine - 1, endLine), startLine),
  );
  return {
    label,
    content: `${label}\n${body.join(`\n${GAP}\n`)}`,
    evidence: runs.map((run) => ({ path, ...run, hash })),
    reason,
    fits: true,
  };
}

/** Stretches of consecutive lines, which neither begin nor end with a blank one. */
function runsOf(source: Source, lines: readonly number[]): { startLine: number; endLine: number }[] {
  const isBlank = (line: string): boolean => line.trim() === '';
  const runs: { startLine: number; endLine: number }[] = [];
  for (const index of lines.filter((at) => !isBlank(source.lines[at] ?? ''))) {
    const last = runs.at(-1);
    const between = last && index - last.endLine <= 2 ? source.lines.slice(last.endLine, index) : undefined;
    if (last && between?.every(isBlank)) last.endLine = index + 1;
    else runs.push({ startLine: index + 1, endLine: index + 1 });
  }
  return runs;
}
