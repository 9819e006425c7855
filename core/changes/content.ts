import { type DecodedText, decodeText, encodeText, PLAIN_UTF8, type TextFormat } from '../workspace/text';

/** A file as a change set holds it: its bytes in base64, or `null` for no such file. */
export type Content = string | null;

export function contentOf(bytes: Uint8Array | null): Content {
  return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
}

export function bytesOf(content: Content): Buffer | null {
  return content === null ? null : Buffer.from(content, 'base64');
}

/** A missing file reads as an empty one; a binary one as `undefined`. */
export async function decodeContent(content: Content): Promise<DecodedText | undefined> {
  return content === null ? { text: '', format: PLAIN_UTF8 } : decodeText(Buffer.from(content, 'base64'));
}

export async function encodeContent(text: string, format: TextFormat): Promise<string> {
  return (await encodeText(text, format)).toString('base64');
}
