/** `npm test [core | live | SPEC…]`: builds, then runs mocha. Tests in test/extension run inside the editor, from test/editor. */
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { build, ROOT } from './build';

const OFFLINE = ['core', 'cli', 'benchmarks', 'webview', 'editor'].map(
  (folder) => `test/${folder}/**/*.test.ts`,
);
const SUITES = new Map([
  // By default mocha leaves one core idle, which on two cores means no parallel run.
  ['core', ['--parallel', `--jobs=${availableParallelism()}`, 'test/core/**/*.test.ts']],
  ['live', ['test/live/**/*.test.ts']],
]);

async function main(args: readonly string[]): Promise<number> {
  await build();
  const [first, ...rest] = args;
  const specs = first === undefined ? OFFLINE : [...(SUITES.get(first) ?? [first]), ...rest];
  const mocha = require.resolve('mocha/bin/mocha.js');
  const env = { ...process.env, REINS_BUILT: '1' };
  return (
    spawnSync(process.execPath, [mocha, '--exit', ...specs], { cwd: ROOT, env, stdio: 'inherit' }).status ?? 1
  );
}

void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
