import { createInterface } from 'node:readline/promises';
import type { FileReview, Hunk } from '../core/internal';

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
type Colour = keyof typeof COLOURS;

/** Shows control characters, and those that reorder text, in place of obeying them. */
export function harmless(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** All text goes out through one of these, so nothing from a model, a file or a tool can steer the terminal. */
class Channel {
  constructor(private readonly name: 'stdout' | 'stderr') {}

  get isTerminal(): boolean {
    return process[this.name].isTTY;
  }

  write(text: string, colour?: Colour): void {
    const painted = colour && this.isTerminal && !process.env.NO_COLOR;
    process[this.name].write(painted ? `\x1b[${COLOURS[colour]}m${harmless(text)}\x1b[0m` : harmless(text));
  }

  line(text = '', colour?: Colour): void {
    this.write(text, colour);
    this.write('\n');
  }

  /** A line that the next one replaces. Only a terminal shows it. */
  status(text: string): void {
    if (!this.isTerminal) return;
    process[this.name].write('\r\x1b[K');
    this.write(text, 'dim');
  }

  table(rows: readonly (readonly string[])[]): void {
    const widths: number[] = [];
    for (const row of rows)
      for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
    for (const row of rows)
      this.line(
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd(),
      );
  }

  fileHeading({ path, kind, movedFrom }: FileReview): void {
    this.line(`${path} (${kind}${movedFrom === undefined ? '' : ` from ${movedFrom}`})`, 'bold');
  }

  hunk({ oldStart, newStart, lines }: Hunk): void {
    this.line(`@@ -${oldStart} +${newStart} @@`, 'cyan');
    for (const line of lines)
      this.line(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
  }

  diff(files: readonly FileReview[]): void {
    for (const file of files) {
      this.fileHeading(file);
      for (const hunk of file.hunks) this.hunk(hunk);
    }
  }
}

/** Answers and data. */
export const out = new Channel('stdout');
/** Progress, questions and errors. */
export const err = new Channel('stderr');

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function canAsk(): boolean {
  return process.stdin.isTTY && err.isTerminal;
}

/** `undefined` at Ctrl-C or Ctrl-D. */
export function ask(question: string): Promise<string | undefined> {
  const readline = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string | undefined>((resolve) => {
    readline.once('close', () => resolve(undefined));
    readline.question(harmless(question)).then(
      (answer) => resolve(answer.trim()),
      () => resolve(undefined),
    );
  }).finally(() => readline.close());
}
