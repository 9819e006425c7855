// Installs the locked packages unless they are already there. Plain JavaScript: nothing else can run yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const read = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

const isInstalled = ([folder, locked]) =>
  folder === '' ||
  locked.optional ||
  (existsSync(join(root, folder, 'package.json')) && read(folder, 'package.json').version === locked.version);

if (!Object.entries(read('package-lock.json').packages).every(isInstalled)) {
  // Every native part comes prebuilt in a package, so no install script needs to run.
  // Under `npm install --global` or `npm pack --dry-run`, npm hands those flags down.
  const { status } = spawnSync(
    'npm ci --include=dev --include=optional --ignore-scripts --no-global --no-dry-run',
    {
      cwd: root,
      stdio: 'inherit',
      shell: true,
    },
  );
  process.exitCode = status ?? 1;
}
