import { indentOf, isBlank } from '../../base/lines';

const TAB_WIDTH = 4;

/** How the model indented a line, and how the file does. */
export interface IndentPair {
  readonly sent: string;
  readonly actual: string;
}

/** One level of a file's indentation: a tab, or some spaces. */
export function indentUnitOf(text: string): string {
  const votes = new Map<string, number>();
  let previous = '';
  for (const [indent] of text.matchAll(/^[ \t]*(?=[^\s*])/gm)) {
    const step = indent.startsWith(previous) ? indent.slice(previous.length) : '';
    if (step.length > 1 || step === '\t') votes.set(step, (votes.get(step) ?? 0) + 1);
    previous = indent;
  }
  const [unit = '    '] = [...votes].sort((a, b) => b[1] - a[1])[0] ?? [];
  return unit.includes('\t') ? '\t' : unit;
}

export function widthOf(indent: string): number {
  return indent.replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;
}

/** Carries new lines from the model's indentation over to the file's. */
export class Reindenter {
  /** One for each depth that the model sent, shallowest first. */
  private readonly depths: IndentPair[];
  private readonly fileUnit: string;
  private readonly sentStep: number;

  constructor(pairs: readonly IndentPair[], newLines: readonly string[], fileUnit: string) {
    const byWidth = new Map(pairs.toReversed().map((pair) => [widthOf(pair.sent), pair]));
    this.depths = [...byWidth].sort((a, b) => a[0] - b[0]).map(([, pair]) => pair);
    this.fileUnit = unitNear(pairs, fileUnit);
    const sent = [
      ...pairs.map((pair) => pair.sent),
      ...newLines.filter((line) => !isBlank(line)).map(indentOf),
    ];
    this.sentStep = this.stepOf(sent);
  }

  /** `near` is the old line that this one replaces or follows. */
  apply(line: string, near?: IndentPair): string {
    if (isBlank(line)) return line;
    const indent = indentOf(line);
    const width = widthOf(indent);
    const anchor =
      near?.sent === indent
        ? near
        : (this.depths.findLast(({ sent }) => widthOf(sent) <= width) ?? this.depths[0]);
    if (!anchor) return line;
    const offset = width - widthOf(anchor.sent);
    const columns = Math.trunc(offset / this.sentStep) * widthOf(this.fileUnit) + (offset % this.sentStep);
    const shifted =
      columns >= 0 ? anchor.actual + this.render(columns) : this.render(widthOf(anchor.actual) + columns);
    return shifted + line.slice(indent.length);
  }

  private render(columns: number): string {
    const tabs = this.fileUnit === '\t' ? Math.floor(columns / TAB_WIDTH) : 0;
    return columns > 0 ? '\t'.repeat(tabs) + ' '.repeat(columns - tabs * TAB_WIDTH) : '';
  }

  /** The columns that the model spends on one level. Without evidence, it follows the file. */
  private stepOf(sent: readonly string[]): number {
    if (sent.some((indent) => indent.includes('\t'))) return TAB_WIDTH;
    const fileStep = widthOf(this.fileUnit);
    const widths = this.depths.map((pair) => ({ sent: widthOf(pair.sent), actual: widthOf(pair.actual) }));
    for (const [index, deeper] of widths.slice(1).entries()) {
      const shallower = widths[index] ?? deeper;
      const step = ((deeper.sent - shallower.sent) * fileStep) / (deeper.actual - shallower.actual);
      if (deeper.actual - shallower.actual >= fileStep && Number.isInteger(step)) return step;
    }
    const step = smallestStep(sent) ?? fileStep;
    const inProportion = (candidate: number): boolean =>
      step % candidate === 0 &&
      widths.some((width) => width.sent > 0 && width.sent * fileStep === width.actual * candidate);
    return [step, TAB_WIDTH].find(inProportion) ?? (this.fileUnit === '\t' ? step : fileStep);
  }
}

/** A file may mix styles; the lines being edited then decide. */
function unitNear(pairs: readonly IndentPair[], fileUnit: string): string {
  if (pairs.some(({ actual }) => actual.includes('\t'))) return '\t';
  return fileUnit === '\t' && pairs.some(({ actual }) => actual.length > 1) ? '    ' : fileUnit;
}

/** A single space aligns a comment; it is not a level. */
function smallestStep(indents: readonly string[]): number | undefined {
  const widths = [...new Set([0, ...indents.map(widthOf)])].sort((a, b) => a - b);
  const steps = widths.map((width, index) => width - (widths[index - 1] ?? 0));
  return steps.filter((step) => step > 1).sort((a, b) => a - b)[0];
}
