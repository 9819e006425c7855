import type { Host, Occurrence, ScanListener } from './ports';
import { runRipgrep } from './ripgrep';

/** Larger files are data or bundles, and would cost more than all the source together. */
const MAX_SCANNED_BYTES = 1024 * 1024;

/** Streams the matches of `pattern` on disk, a file at a time and in no fixed order. */
export async function scanDisk(
  host: Host,
  walk: readonly string[],
  pattern: string,
  onFile: ScanListener,
  signal: AbortSignal,
): Promise<void> {
  let path = '';
  let found: Occurrence[] = [];
  const flush = (): void => {
    if (found.length > 0) onFile(path, found);
    found = [];
  };
  // A record is `line:text`, and the first of a file is led by `path NUL`.
  const onRecord = (record: Buffer): boolean => {
    const text = record.toString();
    const start = text.indexOf('\0') + 1;
    if (start > 0) {
      flush();
      path = text.slice('./'.length, start - 1);
    }
    const colon = text.indexOf(':', start);
    const line = Number(text.slice(start, colon));
    if (colon > 0 && line > 0) found.push({ line, text: text.slice(colon + 1) });
    return true;
  };
  const format = ['--only-matching', '--line-number', '--heading', '--null', '--color=never'];
  const args = [...walk, ...format, '--no-unicode', `--max-filesize=${MAX_SCANNED_BYTES}`];
  await runRipgrep(host, { args: [...args, '--regexp', pattern, './'], separator: '\n', onRecord, signal });
  flush();
}

/** The same for a text that is not on disk. */
export function scanText(text: string, pattern: string): Occurrence[] {
  if (text.length > MAX_SCANNED_BYTES) return [];
  const regex = new RegExp(pattern, 'g');
  return text
    .split('\n')
    .flatMap((line, index) => (line.match(regex) ?? []).map((match) => ({ line: index + 1, text: match })));
}
