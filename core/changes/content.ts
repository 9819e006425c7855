import { contentLost, recall, remember } from '../durability/contents';
import { type DecodedText, decodeText, encodeText, PLAIN_UTF8, type TextFormat } from '../workspace/text';

/** A file as a change set holds it: the SHA-256 of its bytes, or `null` for no such file. */
export type Content = string | null;

export function contentOf(bytes: Uint8Array | null): Content {
  return bytes && remember(bytes);
}

/** The buffer is shared, and must not be changed. */
export function bytesOf(content: Content): Buffer | null {
  if (content === null) return null;
  const bytes = recall(content);
  if (!bytes) throw contentLost(content);
  return bytes;
}

/** A missing file reads as an empty one; a binary one as `undefined`. */
export async function decodeContent(content: Content): Promise<DecodedText | undefined> {
  const bytes = bytesOf(content);
  return bytes ? decodeText(bytes) : { text: '', format: PLAIN_UTF8 };
}

export async function encodeContent(text: string, format: TextFormat): Promise<string> {
  return remember(await encodeText(text, format));
}
