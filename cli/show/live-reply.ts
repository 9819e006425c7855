import type { Activity } from '../../core/internal';
import { type Colour, out } from '../terminal';

/** Code, then headings and bold text. Each counts from its opening mark, so no text changes colour once written. */
const MARKED = /(```[^]*?(?:```|$)|`[^`\n]*`?)|(?<=^|\n)#+(?: .*|$)|\*\*[^*`\n]*\*{0,2}/g;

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

  extend(blocks: Activity['blocks']): void {
    for (const kind of ['reasoning', 'text'] as const) {
      const whole = blocks
        .flatMap((block) => (block.kind === kind ? [block.text] : []))
        .join('\n\n')
        // Half a character, or half a CRLF, waits for the other half.
        .replace(/[\ud800-\udbff]$/, '')
        .trim();
      const before = this.written[kind];
      if (whole === before || whole === '') continue;
      const goesOn = whole.startsWith(before);
      if (!goesOn || (before === '' && this.written.reasoning !== '')) out.write('\n\n');
      const from = goesOn ? before.length : 0;
      if (kind === 'text') writeMarkdown(whole, from);
      else out.write(whole.slice(from), 'dim');
      this.written[kind] = whole;
      this.grewAt = Date.now();
    }
  }

  end(items: readonly { kind: string; source: string; content: string }[]): void {
    const said = items.filter(({ source, kind }) => source === 'model' && kind !== 'tool_call');
    this.extend(
      said.map(({ kind, content }) => ({ kind: kind === 'reasoning' ? kind : 'text', text: content })),
    );
    if (this.written.reasoning || this.written.text) out.line();
    this.said += this.written.text;
    this.written = { reasoning: '', text: '' };
  }

  /** Writes an answer unless it was seen to grow. */
  conclude(answer: string): void {
    const said = this.said.replace(/\s/g, '');
    if (answer.split('\n\n').every((part) => said.includes(part.replace(/\s/g, '')))) return;
    writeMarkdown(`${answer.trim()}\n`);
  }
}

/** Colours the marks and keeps them, so that what is copied from the terminal is what the model wrote. */
export function writeMarkdown(text: string, from = 0): void {
  let at = from;
  const writeUpTo = (end: number, colour?: Colour): void => {
    if (end > at) out.write(text.slice(at, end), colour);
    at = Math.max(at, end);
  };
  for (const { index, 0: marked, 1: code } of text.matchAll(MARKED)) {
    writeUpTo(index);
    writeUpTo(index + marked.length, code ? 'cyan' : 'bold');
  }
  writeUpTo(text.length);
}
