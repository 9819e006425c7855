import { posix } from 'node:path';
import { estimateTokens } from '../../context/size';
import type { Passage } from '../passage';

/** What a folder holds, one level deep. `folder` is `.` for the root. */
export function listingOf(
  folder: string,
  all: readonly string[],
  allowance: number,
  reason: string,
): Passage {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const inside = all.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const entries = [...new Set(inside.map((path) => path.replace(/\/.*/, '/')))];
  const order = (entry: string): number => (entry.startsWith('.') ? 2 : entry.endsWith('/') ? 0 : 1);
  let left = allowance;
  const shown = entries
    .sort((a, b) => order(a) - order(b))
    .filter((entry) => (left -= estimateTokens(entry) + 1) > 0);
  const rest = entries.length > shown.length ? `, and ${entries.length - shown.length} more` : '';
  const title = folder === '.' ? 'The top folder' : `The folder ${prefix}`;
  return {
    label: posix.join(folder, '/'),
    content: `${title} holds: ${shown.join(', ')}${rest}`,
    reason,
    fits: true,
  };
}
