import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The program that docs/library.md shows. */
export const EXAMPLE = /```js\n([^]*?)```/.exec(
  readFileSync(join(__dirname, '../../docs/library.md'), 'utf8'),
)![1];
