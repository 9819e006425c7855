import type { FileReview, Hunk, Masker } from '../../core/internal';
import { err } from '../terminal';
import { oneLine } from '../width';
import { maskedFiles } from './masked';

export function showFileHeading({ path, kind, movedFrom }: FileReview, place = ''): void {
  err.line(
    oneLine(`${path} (${kind}${movedFrom === undefined ? '' : ` from ${movedFrom}`})${place}`),
    'bold',
  );
}

export function showHunk({ oldStart, newStart, lines }: Hunk): void {
  err.line(`@@ -${oldStart} +${newStart} @@`, 'cyan');
  for (const line of lines)
    err.line(line, line.startsWith('+') ? 'green' : line.startsWith('-') ? 'red' : undefined);
}

export async function showDiff(files: readonly FileReview[], masker: Masker): Promise<void> {
  for (const file of await maskedFiles(files, masker)) {
    showFileHeading(file);
    file.hunks.forEach(showHunk);
  }
}
