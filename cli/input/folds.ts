import { escapeControls } from '../../core/internal';
import { clipped } from '../width';

export const LINE_BREAK = '↵';
const LONGEST_SHOWN = 400;
const LONGEST_HINT = 24;

/** Readline edits one line. This makes one of any text, and the text of it again. */
export class Folds {
  private readonly texts = new Map<string, string>();

  /** A short text is shown with a mark for each line break; any other stands behind a label. */
  fold(text: string): string {
    const fits = text.length <= LONGEST_SHOWN && !text.includes(LINE_BREAK) && escapeControls(text) === text;
    if (fits) return text.replaceAll('\n', LINE_BREAK);
    const lines = text.trim().split('\n');
    const hint = clipped(escapeControls(lines[0] ?? '').replace(/[\s[\]]+/g, ' '), LONGEST_HINT);
    let label = `[${hint} +${lines.length > 1 ? `${lines.length - 1} lines` : `${text.length} characters`}]`;
    while ((this.texts.get(label) ?? text) !== text) label = label.replace(/]$/, "']");
    this.texts.set(label, text);
    return label;
  }

  unfold(line: string): string {
    return line.replace(
      /\[[^[\]]*]|[^[]+/g,
      (part) => this.texts.get(part) ?? part.replaceAll(LINE_BREAK, '\n'),
    );
  }

  /** The label that `text` ends in: Backspace takes all of it. */
  labelEnding(text: string): string | undefined {
    return [...this.texts.keys()].find((label) => text.endsWith(label));
  }
}
