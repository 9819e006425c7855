/** Standard error that is no terminal ends up in logs, such as CI's. So what it gets of files and programs is masked. */
import type { FileReview, Masker } from '../../core/internal';
import { err } from '../terminal';

/** A line that grows beyond this is shown up to its last space. */
const LONGEST_HELD = 64 * 1024;
/** A private key is known by its markers, so its lines wait for its end. */
const OPEN_KEY = /-----BEGIN [A-Z\d ]*PRIVATE KEY(?![^]*-----END)/;

let queue = Promise.resolve();

/** Masking takes a moment, so whatever is to be shown after a masked text waits here for its turn. */
export function inTurn(show: () => void | Promise<void>): Promise<void> {
  const turn = queue.then(show);
  queue = turn.catch(() => undefined);
  return turn;
}

export async function maskedFiles(
  files: readonly FileReview[],
  masker: Masker,
): Promise<readonly FileReview[]> {
  if (err.isTerminal) return files;
  const masked = files.map(async (file) => {
    // A hunk may lack the name or the marker by which the whole file tells a secret.
    for (const whole of [file.before, file.after]) await masker.text(whole);
    const hunks = file.hunks.map(async (hunk) => {
      const { text } = await masker.text(hunk.lines.map((line) => line.slice(1)).join('\n'));
      const rest = text.split('\n');
      return { ...hunk, lines: hunk.lines.map((line, index) => line.slice(0, 1) + (rest[index] ?? '')) };
    });
    return { ...file, hunks: await Promise.all(hunks) };
  });
  return Promise.all(masked);
}

/** A running program's output, by whole lines, since a value may be split between two chunks. */
export class MaskedOutput {
  private held = '';
  private isRunning = false;

  constructor(private readonly masker: Masker) {}

  write(text: string): void {
    this.held += text;
    const isLong = this.held.length > LONGEST_HELD;
    if (!isLong && OPEN_KEY.test(this.held)) return;
    const lineEnd = this.held.lastIndexOf('\n') + 1;
    this.release(lineEnd > 0 || !isLong ? lineEnd : this.held.lastIndexOf(' ') + 1 || this.held.length);
  }

  end(): void {
    this.release(this.held.length);
    this.isRunning = false;
  }

  private release(length: number): void {
    if (length === 0) return;
    const text = this.held.slice(0, length);
    const isFirst = !this.isRunning;
    this.held = this.held.slice(length);
    this.isRunning = true;
    // Text that cannot be masked is not shown. The check's own result then fails with the cause.
    inTurn(async () =>
      err.write(await (isFirst ? this.masker.output(text) : this.masker.moreOutput(text))),
    ).catch(() => undefined);
  }
}
