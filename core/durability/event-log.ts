/** An append-only file of JSON lines: a header with the format's version, then events numbered from 1. */
import { createHash, type Hash } from 'node:crypto';
import fs from 'node:fs';
import * as z from 'zod';
import { messageOf, ReinsError } from '../base/errors';
import { conforms, parseJson } from '../base/json';

const FORMAT = 'reins-session';
const VERSION = 1;
const NEWLINE = 0x0a;

export const LOG_UNWRITABLE = 'log_unwritable';

const headerSchema = z.object({ format: z.literal(FORMAT), version: z.number().int().positive() });
const stampSchema = z.object({ seq: z.number(), at: z.string() });
export type Stamp = Readonly<z.infer<typeof stampSchema>>;

/** A point in a log, with proof of the bytes before it. */
export const positionSchema = z.object({
  seq: z.number().int(),
  length: z.number().int(),
  sha256: z.string(),
});
export type Position = z.infer<typeof positionSchema>;

export interface LogContents<Event> {
  /** The events after `after` if the log still begins as it did there, or else all of them. */
  readonly events: (Event & Stamp)[];
  /** What counts of the file: all but a torn last line. */
  readonly bytes: Buffer;
}

export function readLog<Event>(file: string, schema: z.ZodType<Event>, after?: Position): LogContents<Event> {
  const bytes = withoutTornLine(fs.readFileSync(file));
  const headerEnd = bytes.indexOf(NEWLINE) + 1;
  checkHeader(file, bytes.toString('utf8', 0, headerEnd));

  const intact = after && sha256(bytes.subarray(0, after.length)).digest('hex') === after.sha256;
  const start = intact ? after : { seq: 0, length: headerEnd };
  const events: (Event & Stamp)[] = [];
  for (const line of bytes.toString('utf8', start.length).split('\n')) {
    if (line.trim() === '') continue;
    const seq = start.seq + events.length + 1;
    const value = parseJson(line);
    if (!conforms(stampSchema, value) || !conforms(schema, value))
      throw damaged(file, `line ${seq + 1} is no event`);
    if (value.seq !== seq)
      throw damaged(file, `line ${seq + 1} holds event ${value.seq} where ${seq} belongs`);
    events.push(value);
  }
  return { events, bytes };
}

function withoutTornLine(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(NEWLINE) + 1;
  if (end === bytes.length) return bytes;
  const lacksOnlyNewline = parseJson(bytes.toString('utf8', end)) !== undefined;
  return lacksOnlyNewline ? Buffer.concat([bytes, Buffer.of(NEWLINE)]) : bytes.subarray(0, end);
}

function checkHeader(file: string, line: string): void {
  const header = headerSchema.safeParse(parseJson(line));
  if (!header.success) throw damaged(file, 'it does not begin with the header of a session');
  if (header.data.version > VERSION) {
    const cause = `${file} has format version ${header.data.version}, newer than the ${VERSION} that this Reins reads.`;
    throw new ReinsError('newer_format', cause, 'Update Reins. The file was left as it is.');
  }
}

export function damaged(file: string, how: string): ReinsError {
  const cure = 'The file was left as it is: mend or restore it, or start a new session.';
  return new ReinsError('damaged_log', `The session log ${file} is damaged: ${how}.`, cure);
}

function sha256(bytes: Uint8Array): Hash {
  return createHash('sha256').update(bytes);
}

export const EMPTY_LOG = Buffer.from(`${JSON.stringify({ format: FORMAT, version: VERSION })}\n`);

/** Writes are synchronous, so the order of the file is the order in which things happened. */
export class LogWriter {
  private readonly fd: number;
  private readonly hash: Hash;
  private length: number;
  /** What follows `length` in the file is junk: a torn line, or a write that failed. */
  private ragged = true;
  private failed = false;

  /** `bytes` is what `readLog` gave, or what a new log begins with. The caller holds the session's lock. */
  constructor(
    private readonly file: string,
    bytes: Buffer,
  ) {
    this.fd = fs.openSync(file, fs.constants.O_WRONLY | fs.constants.O_CREAT, 0o600);
    this.length = Math.min(fs.fstatSync(this.fd).size, bytes.length);
    this.hash = sha256(bytes.subarray(0, this.length));
    if (this.length < bytes.length) this.write(bytes.subarray(this.length));
  }

  append(lines: readonly string[]): void {
    this.write(Buffer.from(lines.map((line) => `${line}\n`).join('')));
  }

  sync(): void {
    try {
      fs.fdatasyncSync(this.fd);
    } catch (error) {
      throw this.unwritable(error);
    }
  }

  position(seq: number): Position {
    return { seq, length: this.length, sha256: this.hash.copy().digest('hex') };
  }

  close(): void {
    try {
      // A write that failed may have left whole lines, which would count when the log is read.
      if (this.failed) fs.ftruncateSync(this.fd, this.length);
    } finally {
      fs.closeSync(this.fd);
    }
  }

  private write(bytes: Buffer): void {
    try {
      if (this.ragged) fs.ftruncateSync(this.fd, this.length);
      this.ragged = true;
      for (let done = 0; done < bytes.length;) {
        done += fs.writeSync(this.fd, bytes, done, bytes.length - done, this.length + done);
      }
      this.ragged = this.failed = false;
    } catch (error) {
      this.failed = true;
      throw this.unwritable(error);
    }
    this.length += bytes.length;
    this.hash.update(bytes);
  }

  private unwritable(error: unknown): ReinsError {
    const cause = `The session log ${this.file} cannot be written: ${messageOf(error)}.`;
    return new ReinsError(LOG_UNWRITABLE, cause, 'Free some space there, then resume the session.');
  }
}
