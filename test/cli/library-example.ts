import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const PAGE = readFileSync(join(__dirname, '../../docs/library.md'), 'utf8');

/** The programs that docs/library.md shows. */
export const [EXAMPLE, SESSION_EXAMPLE] = [...PAGE.matchAll(/```js\n([^]*?)```/g)].map(
  ([, code]) => code,
) as [string, string];
