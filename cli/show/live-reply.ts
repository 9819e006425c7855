import type { Activity } from '../../core/internal';
import { out } from '../terminal';
import { wrapped, writeMarkdown } from './markdown';

const STILL_MS = 1500;

/** Writes a reply as it grows. */
export class LiveReply {
  private written = { reasoning: '', text: '' };
  private said = '';
  private grewAt = 0;

  /** While the reply grows, nothing else need say that the model is at work. */
  get isGrowing(): boolean {
    return Date.now() - this.grewAt < STILL_MS;
  }

  extend(blocks: Activity['blocks'], isWhole = false): void {
    for (const kind of ['reasoning', 'text'] as const) {
      const whole = blocks
        .flatMap((block) => (block.kind === kind ? [block.text] : []))
        .join('\n\n')
        // Half a character, or half a CRLF, waits for the other half.
        .replace(/[\ud800-\udbff]$/, '')
        .trim();
      const before = this.written[kind];
      if (whole === before || whole === '') continue;
      const isDone = isWhole || blocks.at(-1)?.kind !== kind;
      const shown = wrapped(whole, out.columns, isDone);
      const goesOn = whole.startsWith(before);
      if (goesOn && shown.length <= before.length) continue;
      if (!goesOn || before === '') out.write(this.written.reasoning || this.written.text ? '\n\n' : '\n');
      const from = goesOn ? before.length : 0;
      if (kind === 'text') writeMarkdown(whole, shown, from);
      else out.write(shown.slice(from), 'dim');
      this.written[kind] = whole.slice(0, shown.length);
      this.grewAt = Date.now();
    }
  }

  end(items: readonly { kind: string; source: string; content: string }[]): void {
    const said = items.filter(({ source, kind }) => source === 'model' && kind !== 'tool_call');
    this.extend(
      said.map(({ kind, content }) => ({ kind: kind === 'reasoning' ? kind : 'text', text: content })),
      true,
    );
    if (this.written.reasoning || this.written.text) out.write('\n\n');
    this.said += this.written.text;
    this.written = { reasoning: '', text: '' };
  }

  /** Writes an answer unless it was seen to grow. */
  conclude(answer: string): void {
    const said = this.said.replace(/\s/g, '');
    if (answer.split('\n\n').every((part) => said.includes(part.replace(/\s/g, '')))) return;
    writeMarkdown(`\n${answer.trim()}\n\n`);
  }
}
