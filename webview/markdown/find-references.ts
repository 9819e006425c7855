import type { Target } from '../ui/file-link';

/** A run of path characters and any line numbers after it. Every run matches, so the scan is linear. */
const WORD = /([\p{L}\p{N}_@$~+./\\-]+(?:[:：]\d+(?:[-–:]\d+)?|#L\d+(?:-L?\d+)?)?)/u;
const LINES = /(?:[:：](\d{1,9})(?:[-–](\d{1,9})|:\d{1,9})?|#L(\d{1,9})(?:-L?(\d{1,9}))?)$/;
const EXTENSION = /\.\p{L}[\p{L}\p{N}]{0,11}$/u;
const MAX_LENGTH = 300;

/** Reads `path`, `path:line`, `path:line-line`, `path:line:column` or `path#Lline`. Whether the file exists is another matter. */
export function parseReference(text: string): Target | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const lines = LINES.exec(text);
  if (!lines) return EXTENSION.test(text) ? { path: text } : undefined;
  const path = text.slice(0, lines.index);
  const end = lines[2] ?? lines[4];
  if (!/\p{L}/u.test(path)) return undefined;
  return { path, line: Number(lines[1] ?? lines[3]), ...(end && { endLine: Number(end) }) };
}

/** Cuts prose into plain stretches and what may be references. The pieces add up to the text. */
export function findReferences(text: string): (string | { text: string; to: Target })[] {
  const pieces: ReturnType<typeof findReferences> = [];
  let plain = '';
  for (const word of text.split(WORD)) {
    const bare = word.endsWith('.') ? word.slice(0, -1) : word;
    const to = parseReference(bare);
    if (to) pieces.push(plain, { text: bare, to });
    plain = to ? word.slice(bare.length) : plain + word;
  }
  return [...pieces, plain];
}
