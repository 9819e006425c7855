/** What `npm pack` and an install from git put in the package: the build, and the library's types. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build, ROOT } from './build';
import { declarationsOf } from './build/declarations';

async function main(): Promise<void> {
  await build();
  await writeFile(join(ROOT, 'dist/index.d.ts'), declarationsOf(join(ROOT, 'core/index.ts')));
}

void main();
