import type { Host, Occurrence, ScanListener } from './ports';
import { runRipgrep } from './ripgrep';

/** Larger files are data or bundles, and would cost more than all the source together. */
export const MAX_SCANNED_BYTES = 1024 * 1024;
const BLANK_LINE = '\n\n';
const ZERO = '0'.charCodeAt(0);

/** Streams the matches of `pattern` on disk, a file at a time and in no fixed order. */
export async function scanDisk(
  host: Host,
  walk: readonly string[],
  pattern: string,
  onFile: ScanListener,
  signal: AbortSignal,
): Promise<void> {
  // Only a path ends in NUL, so a record is one file's matches, a blank line, and the next file's path.
  let path: string | undefined;
  const onRecord = (record: Buffer): boolean => {
    const end = path === undefined ? -BLANK_LINE.length : record.indexOf(BLANK_LINE);
    if (path !== undefined)
      onFile(path, occurrences(record.toString('utf8', 0, end < 0 ? undefined : end + 1)));
    path = record.toString('utf8', end + BLANK_LINE.length + './'.length);
    return true;
  };
  const format = ['--only-matching', '--line-number', '--heading', '--null', '--color=never'];
  const args = [
    ...walk,
    ...format,
    '--no-unicode',
    `--max-filesize=${MAX_SCANNED_BYTES}`,
    '--regexp',
    pattern,
    './',
  ];
  await runRipgrep(host, { args, separator: '\0', unterminated: true, onRecord, signal });
}

/** Reads rows of `line:text`. There may be millions, so nothing is split or matched. */
function occurrences(rows: string): Occurrence[] {
  const found: Occurrence[] = [];
  for (let start = 0, end; (end = rows.indexOf('\n', start)) >= 0; start = end + 1) {
    let line = 0;
    let at = start;
    for (let digit; (digit = rows.charCodeAt(at) - ZERO) >= 0 && digit <= 9; at += 1)
      line = line * 10 + digit;
    if (line > 0) found.push({ line, text: rows.slice(at + 1, end) });
  }
  return found;
}

/** The same for a text that is not on disk. */
export function scanText(text: string, pattern: string): Occurrence[] {
  if (text.length > MAX_SCANNED_BYTES) return [];
  const regex = new RegExp(pattern, 'g');
  return text
    .split('\n')
    .flatMap((line, index) => (line.match(regex) ?? []).map((match) => ({ line: index + 1, text: match })));
}
