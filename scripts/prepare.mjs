// npm runs this before it packs, links or installs Reins. Plain JavaScript: nothing else may be installed yet.
import { spawnSync } from 'node:child_process';
import { join, relative } from 'node:path';

const root = join(import.meta.dirname, '..');
const {
  npm_command: command,
  npm_config_global: global,
  npm_config_local_prefix: project = '',
} = process.env;

// It also runs this after it has installed a checkout's own dependencies, which calls for no build.
const ownDependencies =
  command !== 'pack' && command !== 'link' && global !== 'true' && relative(root, project) === '';

if (!ownDependencies) {
  for (const args of [['scripts/setup.mjs'], ['--import', 'tsx', 'scripts/library.ts']]) {
    // `npm pack` prints the archive's name on standard output, and scripts read it there.
    const { status } = spawnSync(process.execPath, args, { cwd: root, stdio: ['ignore', 2, 2] });
    if (status !== 0) process.exit(status ?? 1);
  }
}
