import { type ChildProcess, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { childEnvironment } from './child-environment';
import { systemProgram } from './windows';

type Leader = Pick<ChildProcess, 'pid' | 'kill'>;

/**
 * Ends a running group leader and all that it started, in whatever group.
 * Synchronous, so that it also works while this process exits.
 */
export function killTree(leader: Leader): void {
  if (leader.pid === undefined) return;
  if (process.platform === 'win32') {
    runTool('taskkill', ['/pid', String(leader.pid), '/t', '/f']);
    leader.kill();
    return;
  }
  const parents = process.platform === 'linux' ? parentsFromProc() : parentsFromPs();
  const tree = new Set([leader.pid]);
  for (const member of tree) {
    for (const [pid, parent] of parents) if (parent === member) tree.add(pid);
  }
  killGroup(leader);
  tree.forEach((pid) => kill(pid));
}

/** Ends what is left of a leader's process group. Windows has no such thing. */
export function killGroup(leader: Leader): void {
  if (leader.pid !== undefined && process.platform !== 'win32') kill(-leader.pid);
}

function kill(target: number): void {
  try {
    process.kill(target, 'SIGKILL');
  } catch {
    // It has already gone.
  }
}

/** Many Linux containers have no `ps`. */
function parentsFromProc(): Map<number, number> {
  const parents = new Map<number, number>();
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const status = readFileSync(`/proc/${pid}/stat`, 'latin1');
      parents.set(Number(pid), Number(status.slice(status.lastIndexOf(')')).split(' ')[2]));
    } catch {
      // It ended while the list was read.
    }
  }
  return parents;
}

function parentsFromPs(): Map<number, number> {
  const rows = [...runTool('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']).matchAll(/(\d+) +(\d+)/g)];
  return new Map(rows.map(([, pid, parent]) => [Number(pid), Number(parent)]));
}

/** What one of the system's programs prints; nothing if it cannot run. */
function runTool(name: string, args: readonly string[]): string {
  const options = { env: childEnvironment(), encoding: 'utf8', timeout: 5000, windowsHide: true } as const;
  const { stdout, error } = spawnSync(systemProgram(name), args, options);
  return error ? '' : stdout;
}
