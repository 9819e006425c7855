import { estimateTokens } from '../../context/size';
import { grammarOf } from '../../host/syntax-tree';
import { numberLines } from '../listing';
import type { Passage } from '../passage';
import { commentStart, extentOf, type Source, type Unit } from '../search/source';

const GAP = '...';
export const GAP_TOKENS = 4;
const MAX_BLANK_LINES = 4;
const SIBLINGS_SHARE = 0.5;
const COMMENT_SHARE = 0.12;
/** Line numbers take a quarter of the room, which only a large budget can spare. */
const NUMBERED_FROM_BUDGET = 1200;

/** Lines chosen from one file. */
export interface Excerpt {
  readonly source: Source;
  /** Indexes from 0, ascending. */
  readonly lines: readonly number[];
  readonly reason: string;
}

/** How excerpts are written out. */
export class Layout {
  private readonly numbered: boolean;

  /** A weak model rewrites code far better when it is shown `fenced`, as it is to write it. */
  constructor(
    budget: number,
    private readonly fenced = false,
  ) {
    this.numbered = budget >= NUMBERED_FROM_BUDGET;
  }

  /** The tokens that one line adds to a passage. */
  lineCost({ lines }: Source, index: number): number {
    return estimateTokens(`\n${this.write([lines[index] ?? ''], index + 1)}`);
  }

  passageOf({ source, lines, reason }: Excerpt): Passage {
    const { path, hash } = source;
    const runs = runsOf(source, lines);
    const label = `${path}:${runs[0]?.startLine}-${runs.at(-1)?.endLine}`;
    const body = runs.map(({ startLine, endLine }) =>
      this.write(source.lines.slice(startLine - 1, endLine), startLine),
    );
    const evidence = runs.map((run) => ({ path, ...run, hash }));
    return {
      label,
      content: `${label}\n${this.enclose(body.join(`\n${GAP}\n`), path)}`,
      evidence,
      reason,
      fits: true,
    };
  }

  /** The tokens of a passage besides its lines. */
  overhead({ path, lines }: Source): number {
    return estimateTokens(`${path}:${lines.length}-${lines.length}\n${this.enclose('', path)}`);
  }

  private enclose(body: string, path: string): string {
    if (!this.fenced || this.numbered) return body;
    const longest = (body.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = '`'.repeat(longest + 1);
    return `${fence}${grammarOf(path) ?? ''}\n${body}\n${fence}`;
  }

  private write(lines: readonly string[], firstLine: number): string {
    return this.numbered ? numberLines(lines, firstLine) : lines.join('\n');
  }
}

export function costOf({ content }: Passage): number {
  return estimateTokens(content);
}

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

/** The first lines of a file that `keep` accepts, as many as `allowance` tokens hold. */
export function opening(
  source: Source,
  keep: (line: string, index: number) => boolean,
  layout: Layout,
  allowance: number,
): number[] {
  const lines: number[] = [];
  let left = allowance - layout.overhead(source);
  for (const [index, line] of source.lines.entries()) {
    if (line.trim() === '' || !keep(line, index)) continue;
    left -=
      layout.lineCost(source, index) +
      (index - (lines.at(-1) ?? index) > 2 ? GAP_TOKENS : Number(lines.at(-1) === index - 2));
    if (left < 0) break;
    lines.push(index);
  }
  return lines;
}

/** Every line of a file, if `allowance` tokens hold it. */
export function whole(source: Source, layout: Layout, allowance: number): number[] | undefined {
  const lines = opening(source, () => true, layout, allowance);
  return lines.at(-1) === source.lines.findLastIndex((line) => line.trim() !== '') ? lines : undefined;
}

/** Every line of the function that a unit lies in, if `allowance` tokens hold it, under its comment if that is short.
 * `withSiblings` gives its class or file instead, if that is small. */
export function wholeDefinition(
  { source, unit }: { readonly source: Source; readonly unit: Unit },
  layout: Layout,
  allowance: number,
  withSiblings = false,
): number[] | undefined {
  const { first, last } = extentOf(unit);
  if (last - first > allowance) return undefined;
  const cost = (lines: readonly number[]): number => costOf(layout.passageOf({ source, lines, reason: '' }));
  const owner = unit.within.findLast(({ kind }) => kind === 'class');
  const members = range((owner?.startLine ?? 1) - 1, (owner?.endLine ?? source.lines.length) - 1);
  if (withSiblings && members.length < allowance && cost(members) <= allowance * SIBLINGS_SHARE)
    return members;
  const bare = range(first, last);
  const commented = range(source.format === 'code' ? commentStart(source.lines, first) : first, last);
  const most = Math.min(allowance, cost(bare) + allowance * COMMENT_SHARE);
  return [commented, bare].find((lines) => cost(lines) <= most);
}

/** Stretches of consecutive lines, which neither begin nor end with a blank one. */
function runsOf(source: Source, lines: readonly number[]): { startLine: number; endLine: number }[] {
  const isBlank = (line: string): boolean => line.trim() === '';
  const runs: { startLine: number; endLine: number }[] = [];
  for (const index of lines.filter((at) => !isBlank(source.lines[at] ?? ''))) {
    const last = runs.at(-1);
    const between =
      last && index - last.endLine <= MAX_BLANK_LINES ? source.lines.slice(last.endLine, index) : undefined;
    if (last && between?.every(isBlank)) last.endLine = index + 1;
    else runs.push({ startLine: index + 1, endLine: index + 1 });
  }
  return runs;
}
