import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { ReinsError } from '../base/errors';
import { decodeAs, encodeAs, guessLegacyEncoding } from './encodings';

export interface TextFormat {
  /** `utf8`, `utf16le`, `utf16be`, `damaged-utf8`, or a legacy name such as `windows1252`. */
  readonly encoding: string;
  readonly bom: boolean;
}

export interface DecodedText {
  /** Without a byte order mark; line ends are untouched. */
  readonly text: string;
  readonly format: TextFormat;
}

/** The format of a new file. */
export const PLAIN_UTF8: TextFormat = { encoding: 'utf8', bom: false };

const BOM = '\ufeff';
/** As much as git reads to tell text from binary. */
export const SAMPLE_BYTES = 8000;
/* eslint-disable no-control-regex -- these signatures hold control characters */
/** How formats that are not text begin, over bytes read as Latin-1. Their first NUL may come late, or never. */
const SIGNATURES = [
  /^(?:\xef\xbb\xbf)?\s*%[PF]DF-\d\.\d/,
  /^(?:\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|#\?RADIANCE\n|ply\r?\nformat binary_)/,
  /^P[4-6]\s(?:#.*\n|\s)*\d+\s+\d+\s/,
  /^(?:PK\x03\x04|\x1f\x8b|BZh[1-9]1AY&SY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|!<arch>\n|\x7fELF)/,
];
/* eslint-enable no-control-regex */

export function hashOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** `undefined` for a binary file. Encoding the result always gives the same bytes again. */
export async function decodeText(bytes: Uint8Array): Promise<DecodedText | undefined> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const encoding = await encodingOf(buffer);
  if (encoding === undefined) return undefined;
  const text = await decodeAs(buffer, encoding);
  const bom = text.startsWith(BOM);
  return { text: bom ? text.slice(1) : text, format: { encoding, bom } };
}

/** Refuses a character that the format cannot hold, where an encoder would write `?`. */
export async function encodeText(text: string, { encoding, bom }: TextFormat): Promise<Buffer> {
  const whole = bom ? BOM + text : text;
  const bytes = await encodeAs(whole, encoding);
  const readBack = await decodeAs(bytes, encoding);
  if (readBack === whole) return bytes;
  let at = 0;
  while (whole[at] === readBack[at]) at++;
  const point = whole.codePointAt(at) ?? 0;
  const name = `U+${point.toString(16).toUpperCase().padStart(4, '0')}`;
  throw new ReinsError(
    'unencodable',
    `The file is saved as ${encoding}, which cannot hold the character ${name}.`,
    'Write it as an escape sequence, or use another character.',
  );
}

async function encodingOf(bytes: Buffer): Promise<string | undefined> {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  if (hasBinarySignature(sample)) return undefined;
  const wide = bytes.length % 2 === 0 ? await wideEncodingOf(sample) : undefined;
  if (wide !== undefined) return wide;
  if (sample.includes(0)) return undefined;
  if (isUtf8(bytes)) return 'utf8';
  // A long header of text may come before the data.
  const isData = bytes.includes(0) || isNoise(sample) || isNoise(bytes.subarray(-SAMPLE_BYTES));
  return isData ? undefined : guessLegacyEncoding(bytes);
}

/** Whether a file's first bytes show it to be binary, though a tool that looks only for a NUL takes it for text. */
export function isBinaryWithoutNul(sample: Buffer): boolean {
  return hasBinarySignature(sample) || (!sample.includes(0) && !isUtf8(sample) && isNoise(sample));
}

function hasBinarySignature(sample: Buffer): boolean {
  const start = sample.toString('latin1', 0, 256);
  return SIGNATURES.some((signature) => signature.test(start));
}

function isNoise(sample: Buffer): boolean {
  return sample.filter(isControl).length > sample.length / 32;
}

async function wideEncodingOf(sample: Buffer): Promise<string | undefined> {
  const mark = sample.toString('hex', 0, 2);
  if (mark === 'fffe' || mark === 'feff') {
    const encoding = mark === 'fffe' ? 'utf16le' : 'utf16be';
    return (await decodeAs(sample, encoding)).includes('\0') ? undefined : encoding;
  }
  if (!sample.includes(0)) return undefined;
  // Without a mark, the right byte order is the one that shows ASCII, spaces and no control codes.
  const orders = await Promise.all(
    ['utf16le', 'utf16be'].map(async (encoding) => {
      const units = (await decodeAs(sample, encoding)).split('').map((unit) => unit.charCodeAt(0));
      const ascii = units.filter((unit) => unit < 0x80).length / units.length;
      const spaced = ascii === 1 || units.includes(0x20) || units.includes(0x0a);
      return { encoding, ascii: spaced && !units.some(isControl) ? ascii : 0 };
    }),
  );
  return orders.sort((a, b) => b.ascii - a.ascii).find(({ ascii }) => ascii >= 0.2)?.encoding;
}

/** Tab, the line ends, form feed and escape do occur in text. */
function isControl(code: number): boolean {
  return code < 0x09 || (code > 0x0d && code < 0x20 && code !== 0x1b);
}
