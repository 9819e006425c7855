/** `npm test [live | SPEC…]`: builds, then runs mocha. Tests in test/extension run inside the editor, from test/editor. */
import { spawnSync } from 'node:child_process';
import { build, ROOT } from './build';

const OFFLINE = ['core', 'cli', 'benchmarks', 'webview', 'editor'].map(
  (folder) => `test/${folder}/**/*.test.ts`,
);
const LIVE = ['test/live/**/*.test.ts'];

async function main(args: readonly string[]): Promise<number> {
  await build();
  const specs = args.length === 0 ? OFFLINE : args[0] === 'live' ? [...LIVE, ...args.slice(1)] : args;
  const mocha = require.resolve('mocha/bin/mocha.js');
  return (
    spawnSync(process.execPath, [mocha, '--exit', ...specs], { cwd: ROOT, stdio: 'inherit' }).status ?? 1
  );
}

void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
