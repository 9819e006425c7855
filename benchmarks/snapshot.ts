/** What watching a command costs in a tree of 20,000 files, against one `git status` there. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { takeSnapshot } from '../core/changes/snapshot';
import { createNodeHost } from '../core/workspace/node-host';
import type { Host } from '../core/workspace/ports';
import { median, milliseconds } from './statistics';

const FILES = 20_000;
const ROUNDS = 11;

const pathOf = (n: number): string => `package${n % 40}/folder${n % 1000}/file${n}.ts`;

async function main(): Promise<void> {
  const scratch = fs.mkdtempSync(join(tmpdir(), 'reins-snapshot-'));
  const [root, stateDir] = [join(scratch, 'project'), join(scratch, 'state')];
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'gc.auto=0'];
  const git = (...args: string[]): unknown => execFileSync('git', [...identity, ...args], { cwd: root });
  let edits = 0;
  /** A command that changes three files. */
  const command = (host: Host): Promise<number> =>
    milliseconds(async () => {
      const snapshot = await takeSnapshot(host, stateDir);
      for (let n = 0; n < 3; n++) fs.appendFileSync(join(root, pathOf(edits++)), '// edited\n');
      if ((await snapshot.changes()).changes.length !== 3) throw new Error('A change was missed.');
    });

  try {
    for (let n = 0; n < FILES; n++) {
      fs.mkdirSync(dirname(join(root, pathOf(n))), { recursive: true });
      fs.writeFileSync(join(root, pathOf(n)), `export const value${n} = ${n};\n`.repeat(100));
    }
    // Git reads a file again at each status if it is as young as the index.
    await sleep(1100);
    for (const args of [
      ['init', '--quiet'],
      ['add', '-A'],
      ['commit', '-m', 'All'],
    ])
      git(...args);
    const [status, node] = [['--git-dir', join(scratch, 'git'), 'status'], await createNodeHost(root)];
    fs.cpSync(join(root, '.git'), join(scratch, 'git'), { recursive: true });

    for (const kind of ['with git', 'without git']) {
      const host = { ...node };
      const first = await command(host);
      const times = { status: new Array<number>(), later: new Array<number>(), fresh: new Array<number>() };
      for (let round = 0; round < ROUNDS; round++) {
        times.status.push(await milliseconds(() => git(...status)));
        times.later.push(await command(host));
        // A new host knows only what the state folder says, as a new process does.
        times.fresh.push(await command({ ...node }));
      }
      const unit = median(times.status);
      const shown = (ms: number): string => `${ms.toFixed(0)} ms (${(ms / unit).toFixed(1)}x)`;
      console.log(
        `${kind}: git status ${unit.toFixed(0)} ms; a command ${shown(median(times.later))};`,
        `the first of a process ${shown(median(times.fresh))}; the first ever ${shown(first)}`,
      );
      fs.rmSync(join(root, '.git'), { recursive: true, force: true });
    }
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

void main();
