/** How many times over a text may be read again after false starts. It keeps scanning linear. */
const REREADS = 8;

/** A position in a text, shared by the scanner and its readers. */
export class Cursor {
  at = 0;
  private credit: number;

  constructor(readonly text: string) {
    this.credit = REREADS * text.length + 4096;
  }

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** True once false starts have cost too much to try another. */
  get exhausted(): boolean {
    return this.credit < 0;
  }

  /** Matches here if the pattern is sticky, or anywhere ahead if it is global. */
  peek(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text) ?? undefined;
  }

  /** Like `peek`, and moves past the match. */
  take(pattern: RegExp): RegExpExecArray | undefined {
    const match = this.peek(pattern);
    if (match) this.at = match.index + match[0].length;
    return match;
  }

  /** Moves past the next match of a global pattern, or to the end, and returns the text before it. */
  takeUntil(pattern: RegExp): string {
    const start = this.at;
    const match = this.take(pattern);
    if (!match) this.finish();
    return this.text.slice(start, match?.index);
  }

  skipSpace(): void {
    this.take(/\s*/y);
  }

  finish(): void {
    this.at = this.text.length;
  }

  rewind(to: number): void {
    this.credit -= Math.max(0, this.at - to);
    this.at = to;
  }
}
