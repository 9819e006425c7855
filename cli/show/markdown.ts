import { type Colour, out } from '../terminal';
import { widthOf } from '../width';

/** Code, then headings and bold text. Each counts from its opening mark, so no text changes colour once written. */
const MARKED = /(```[^]*?(?:```|$)|`[^`\n]*`?)|(?<=^|\n)#+(?: .*|$)|\*\*[^*`\n]*\*{0,2}/g;
/** A word that begins further from the edge is not moved to the next line, and so need not be waited for. */
const MARGIN = 24;

/**
 * Turns spaces into line breaks, outside fenced code, so every character keeps its index.
 * Of a text that still grows, a last word that may have to move is left out.
 */
export function wrapped(text: string, columns: number, isWhole = true): string {
  let used = 0;
  let isCode = false;
  return text.replace(/\n| ?[^ \n]+| /g, (word, index: number) => {
    const mayMove = !isCode && word.startsWith(' ') && used > Math.max(columns - MARGIN, 0);
    if (mayMove && !isWhole && index + word.length === text.length) return '';
    const moves = mayMove && used + widthOf(word) >= columns;
    used = word === '\n' ? 0 : moves ? widthOf(word) - 1 : (used + widthOf(word)) % columns;
    if (word.includes('```')) isCode = !isCode;
    return moves ? `\n${word.slice(1)}` : word;
  });
}

/** Writes `shown` from an index on. The marks are coloured and kept, so what is copied is still Markdown. */
export function writeMarkdown(text: string, shown = wrapped(text, out.columns), from = 0): void {
  let at = from;
  const writeUpTo = (end: number, colour?: Colour): void => {
    if (end > at) out.write(shown.slice(at, end), colour);
    at = Math.max(at, end);
  };
  for (const { index, 0: marked, 1: code } of text.matchAll(MARKED)) {
    writeUpTo(index);
    writeUpTo(index + marked.length, code ? 'cyan' : 'bold');
  }
  writeUpTo(text.length);
}
