/** The conversation as lines: the same rows that the sidebar draws. */
import {
  escapeControls,
  headlineOf,
  resultLines,
  type StatusView,
  type TaskResult,
  type TranscriptRow,
} from '../../core/internal';
import { type Colour, err } from '../terminal';
import { clipped, oneLine } from '../width';

const FAILURE_LINES = 8;
const LONGEST_LINE = 300;

function aside(text: string, colour: Colour = 'dim'): void {
  err.line(clipped(oneLine(escapeControls(text)), Math.min(err.columns - 1, LONGEST_LINE)), colour);
}

/** Shows what was looked at, called and said to the model, each thing once. Replies and results are left to the caller. */
export class Progress {
  private readonly shown = new Set<string>();

  /** `known` are never shown. */
  constructor(known: readonly TranscriptRow[]) {
    for (const row of known) this.linesOf(row);
  }

  show(rows: readonly TranscriptRow[]): void {
    // "That reply" can only mean the one just above.
    const reply = rows.findLast(({ kind }) => kind === 'answer');
    const current = rows.filter((row) => row.kind !== 'answer' || row === reply);
    for (const [text, colour] of current.flatMap((row) => this.linesOf(row))) aside(text, colour);
  }

  private isNew(id: string): boolean {
    return !this.shown.has(id) && Boolean(this.shown.add(id));
  }

  private linesOf(row: TranscriptRow): [string, Colour?][] {
    if (row.kind === 'sources')
      return row.sources.flatMap(({ item, label, sent }) =>
        this.isNew(item) && sent ? [[`+ ${label}`]] : [],
      );
    if (row.kind === 'note') return this.isNew(row.id) ? [[`↩ ${row.text}`]] : [];
    if (row.kind === 'answer' && row.superseded)
      return this.isNew(row.id) ? [[`✗ That reply does not count: ${row.superseded}`, 'yellow']] : [];
    if (row.kind !== 'call' || row.status === 'pending' || !this.isNew(row.id)) return [];
    if (row.status === 'ok') return [[`✓ ${row.name} ${row.summary}`.trim()]];
    const complaint = (row.result?.text ?? '').split('\n').filter((line) => line.trim());
    return [
      [`✗ ${row.name} ${row.summary}`.trim(), 'yellow'],
      ...complaint.slice(0, FAILURE_LINES).map((line): [string] => [`  ${line}`]),
    ];
  }
}

/** The calls that wait at Ready, numbered as `/edit` and `/drop` take them. */
export function showCalls({ calls }: StatusView): void {
  for (const [index, call] of calls.entries())
    err.line(`  ${index + 1}. ${call.name} ${JSON.stringify(call.arguments)}`);
}

/** Ends that call for more than their status. */
const CAVEATS: Record<string, string> = {
  ungrounded: 'ungrounded, so do not rely on the answer',
  stuck: 'stuck',
};

export function showResult(result: TaskResult, speed: string): void {
  const { status, failure, remarks } = result;
  const headline = headlineOf(result);
  const lines = resultLines(result).filter((line) => line !== headline);
  const cost = [lines.pop(), speed].filter(Boolean).join('; ');
  const caveat = CAVEATS[failure?.code ?? ''];
  const colour = status === 'done' ? 'green' : status === 'failed' ? 'red' : 'yellow';
  err.write(`${status}${caveat ? ` (${caveat})` : ''}: `, colour);
  if (headline !== undefined) err.line(headline, colour);
  err.line(cost, 'dim');
  for (const line of lines)
    err.line(line, remarks.includes(line) ? 'yellow' : line.startsWith('Read') ? 'dim' : undefined);
}
