import { LINE_END } from '../../base/lines';
import { indentUnitOf } from './indentation';

/** A file's text, with the questions that placing an edit asks about it again and again. */
export class PatchTarget {
  private readonly lineStarts: number[] = [0];
  private unit: string | undefined;

  constructor(readonly text: string) {
    for (const { index, 0: end } of text.matchAll(LINE_END)) this.lineStarts.push(index + end.length);
  }

  get indentUnit(): string {
    return (this.unit ??= indentUnitOf(this.text));
  }

  /** From 1. */
  lineAt(offset: number): number {
    let [low, high] = [0, this.lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  /** The line end in use at an offset, if the file has any. */
  lineEndAt(offset: number): string | undefined {
    const line = this.lineAt(offset);
    const next = this.lineStarts[line] ?? this.lineStarts[line - 1] ?? 0;
    if (next === 0) return undefined;
    return next > 1 && this.text.startsWith('\r\n', next - 2) ? '\r\n' : this.text[next - 1];
  }

  /** The start of the line, if only indentation comes before the offset. */
  lineStartBefore(offset: number): number | undefined {
    let at = offset;
    while (isSpace(this.text[at - 1])) at--;
    return at === 0 || isLineEnd(this.text[at - 1]) ? at : undefined;
  }

  /** The end of the line, if only trailing space comes after the offset. */
  lineEndAfter(offset: number): number | undefined {
    let at = offset;
    while (isSpace(this.text[at])) at++;
    return at === this.text.length || isLineEnd(this.text[at]) ? at : undefined;
  }

  /** The offset past the next line end, if only space lies between. */
  pastLineEnd(offset: number): number | undefined {
    const end = this.lineEndAfter(offset);
    if (end === undefined || end === this.text.length) return undefined;
    return end + (this.text.startsWith('\r\n', end) ? 2 : 1);
  }

  /** The offset of the last line end, if only space lies between. */
  beforeLineEnd(offset: number): number | undefined {
    const start = this.lineStartBefore(offset);
    if (!start) return undefined;
    return start - (start > 1 && this.text.startsWith('\r\n', start - 2) ? 2 : 1);
  }
}

function isLineEnd(character: string | undefined): boolean {
  return character === '\n' || character === '\r';
}

function isSpace(character: string | undefined): boolean {
  return character !== undefined && character.trim() === '' && !isLineEnd(character);
}
