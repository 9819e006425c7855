/**
 * The `reins` binary. It runs the bundle of `main.ts` with the bytecode that the build made of it,
 * which spares every start the compiler. Another version of Node ignores the bytecode and compiles.
 */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

type Bundle = (load: NodeJS.Require, filename: string, dirname: string) => void;

const filename = join(__dirname, 'terminal.js');
const bytecode = join(__dirname, `terminal-${process.platform}-${process.arch}.bytecode`);
const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
const bundle = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData,
}).runInThisContext() as Bundle;
bundle(require, filename, __dirname);

// V8 lets the heap grow fourfold between collections, and each edit of a large file leaves much to collect.
// This waits until the start is over, since a changed flag also voids the bytecode of Node's own modules.
setTimeout(() => {
  void import('node:v8').then((v8) => v8.setFlagsFromString('--heap-growing-percent=30'));
}, 1000).unref();
