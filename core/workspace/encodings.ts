/**
 * UTF-8 with a few stray bytes, as a paste from a legacy file leaves it. Each stray byte is held as
 * a private-use character, so it survives an edit while the rest reads as it should.
 */
const DAMAGED_UTF8 = 'damaged-utf8';
const STRAY_BASE = 0xf700;
const STRAY = /([\uf780-\uf7ff])/;
/** Over bytes read as Latin-1: one well-formed multi-byte sequence, or else one stray byte. */
const SEQUENCE_OR_STRAY =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;

/** In order: an encoding is taken when `share` of the characters beyond ASCII form its `words`. */
const LEGACY_ENCODINGS = [
  { encoding: DAMAGED_UTF8, words: /[\u0080-\uf77f\uf800-\uffff]/g, share: 0.5 },
  { encoding: 'windows1251', words: /(?<!\p{L})[А-ЯЁ]?[а-яё]{2,}(?!\p{L})/gu, share: 0.6 },
  { encoding: 'shiftjis', words: /[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff5e]{2,}/g, share: 0.6 },
  { encoding: 'eucjp', words: /[\u3040-\u30ff]/g, share: 0.2 },
  { encoding: 'euckr', words: /[\uac00-\ud7a3]{2,}/g, share: 0.8 },
  { encoding: 'gbk', words: /[\u3000-\u303f\u4e00-\u9fff\uff01-\uff5e]{2,}/g, share: 0.8 },
  { encoding: 'windows1252', words: /[\u0080-\uffff]/g, share: 0 },
];

export async function decodeAs(bytes: Buffer, encoding: string): Promise<string> {
  if (encoding === 'utf8' || encoding === 'utf16le') return bytes.toString(encoding);
  if (encoding === 'utf16be') return Buffer.from(bytes).swap16().toString('utf16le');
  if (encoding === DAMAGED_UTF8) return bytes.toString('latin1').replace(SEQUENCE_OR_STRAY, decodeSequence);
  const { default: iconv } = await import('iconv-lite');
  return iconv.decode(bytes, encoding, { stripBOM: false });
}

export async function encodeAs(text: string, encoding: string): Promise<Buffer> {
  if (encoding === 'utf8' || encoding === 'utf16le') return Buffer.from(text, encoding);
  if (encoding === 'utf16be') return Buffer.from(text, 'utf16le').swap16();
  if (encoding === DAMAGED_UTF8) return Buffer.concat(text.split(STRAY).map(encodePiece));
  const { default: iconv } = await import('iconv-lite');
  return iconv.encode(text, encoding);
}

/** A wrong guess shows the wrong letters but loses no byte: only an exact round trip is accepted. */
export async function guessLegacyEncoding(bytes: Buffer): Promise<string> {
  for (const { encoding, words, share } of LEGACY_ENCODINGS) {
    const text = await decodeAs(bytes, encoding);
    const fits = lengthOf(words, text) >= share * lengthOf(/[\u0080-\uffff]+/g, text);
    if (fits && !text.includes('\ufffd') && bytes.equals(await encodeAs(text, encoding))) return encoding;
  }
  return 'latin1';
}

function lengthOf(pattern: RegExp, text: string): number {
  return text.length - text.replace(pattern, '').length;
}

function decodeSequence(sequence: string): string {
  return sequence.length === 1
    ? String.fromCharCode(STRAY_BASE + sequence.charCodeAt(0))
    : Buffer.from(sequence, 'latin1').toString('utf8');
}

function encodePiece(piece: string): Buffer {
  return STRAY.test(piece) ? Buffer.of(piece.charCodeAt(0) - STRAY_BASE) : Buffer.from(piece);
}
