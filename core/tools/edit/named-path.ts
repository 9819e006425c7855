import { posix } from 'node:path';
import { looksAlike } from '../../workspace/look-alikes';

/** The path from the root that a call names, as far as that can be told without the disk. */
export function namedPath(written: string, root: string, known: readonly string[]): string {
  if (written === '') return '';
  const [whole, prefix] = [posix.normalize(written.replaceAll('\\', '/')), `${root.replaceAll('\\', '/')}/`];
  const path = whole.startsWith(prefix) ? whole.slice(prefix.length) : whole;
  return known.includes(path) ? path : (known.find((other) => looksAlike(other, path)) ?? path);
}
