import { isUtf8 } from 'node:buffer';
import { decodeAs, guessLegacyEncoding } from './encodings';
import { decodeText } from './text';

/** How long, and how much, output that is not UTF-8 gathers. One short line says little about its encoding. */
const HOLD_MS = 500;
const HOLD_BYTES = 64 * 1024;
const SAMPLE_BYTES = 8000;
const LF = 0x0a;

/**
 * Decodes a program's output line by line. UTF-8 passes at once. Any other line is taken to be in a legacy
 * code page: a runner and the program under test need not agree on one.
 */
export class OutputDecoder {
  private held = Buffer.alloc(0);
  /** The first lines that were not UTF-8. */
  private sample = Buffer.alloc(0);
  private encoding = 'latin1';
  private timer: NodeJS.Timeout | undefined;
  private emitted = Promise.resolve();

  constructor(private readonly emit: (text: string) => void) {}

  write(chunk: Buffer): void {
    this.held = Buffer.concat([this.held, chunk]);
    if (isPlain(this.held)) this.release(this.held.length);
    else if (this.held.length > HOLD_BYTES) this.release(wholeLines(this.held) || wholeCharacters(this.held));
    else this.timer ??= setTimeout(() => this.release(wholeLines(this.held)), HOLD_MS);
  }

  /** Resolves once everything has been passed on. */
  end(): Promise<void> {
    this.release(this.held.length);
    return this.emitted;
  }

  private release(length: number): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const bytes = this.held.subarray(0, length);
    this.held = this.held.subarray(length);
    if (length > 0) this.emitted = this.emitted.then(async () => this.emit(await this.decode(bytes)));
  }

  private async decode(bytes: Buffer): Promise<string> {
    if (isPlain(bytes)) return bytes.toString();
    const whole = bytes.includes(0) ? await decodeText(bytes) : undefined;
    if (whole?.format.encoding.startsWith('utf16')) return whole.text;
    const lines = linesOf(bytes);
    if (this.sample.length < SAMPLE_BYTES) {
      this.sample = Buffer.concat([this.sample, ...lines.filter((line) => !isUtf8(line))]);
      this.encoding = await guessLegacyEncoding(this.sample);
    }
    let text = '';
    for (const line of lines) text += await decodeAs(line, isUtf8(line) ? 'utf8' : this.encoding);
    return text;
  }
}

/** UTF-16 can pass for UTF-8, but for its NULs. */
function isPlain(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** Their length. In little-endian UTF-16, a NUL completes the line end. */
function wholeLines(bytes: Buffer): number {
  const end = bytes.lastIndexOf(LF) + 1;
  return end % 2 === 1 && bytes[end] === 0 ? end + 1 : end;
}

/** The length up to the last byte that begins a character of UTF-8. */
function wholeCharacters(bytes: Buffer): number {
  return Math.max(
    bytes.findLastIndex((byte) => (byte & 0xc0) !== 0x80),
    bytes.length - 4,
  );
}

function linesOf(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(LF, start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
  }
  return lines;
}
