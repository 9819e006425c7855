import fs from 'node:fs/promises';
import { systemCode } from '../base/errors';
import { childEnvironment } from '../workspace/child-environment';
import { systemProgram } from '../workspace/windows';

/** `ps` rounds a start time to whole seconds. */
const START_TOLERANCE_MS = 2000;

/** Names this process as `PID-START`, so that a later one with the same id is not taken for it. */
export async function ownStamp(): Promise<string> {
  const start = (await readProc(process.pid))?.start ?? Math.round(performance.timeOrigin);
  return `${process.pid}-${start}`;
}

/** Whether the process that made a stamp still runs. Where that cannot be told, it does. */
export async function isRunning(stamp: string): Promise<boolean> {
  const [, pid, start] = /^([1-9]\d{0,8})-([\w.]+)/.exec(stamp) ?? [];
  if (pid === undefined || start === undefined || !exists(Number(pid))) return false;
  const proc = await readProc(Number(pid));
  if (proc) return !proc.zombie && proc.start === start;
  const reported = await askSystem(pid);
  return !reported.startsWith('Z') && !(startTimeIn(reported) > Number(start) + START_TOLERANCE_MS);
}

function exists(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemCode(error) !== 'ESRCH';
  }
}

/** Linux counts a start time in ticks since boot, which no change of the clock disturbs. */
async function readProc(pid: number): Promise<{ start: string; zombie: boolean } | undefined> {
  if (process.platform !== 'linux') return undefined;
  try {
    const [stat, boot] = await Promise.all([
      fs.readFile(`/proc/${pid}/stat`, 'utf8'),
      fs.readFile('/proc/sys/kernel/random/boot_id', 'utf8'),
    ]);
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { start: `${fields[19] ?? ''}.${boot.slice(0, 8)}`, zombie: fields[0] === 'Z' };
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** The process's state and start time as `STATE TIME`, or nothing if the system will not say. */
async function askSystem(pid: string): Promise<string> {
  const { execFile } = await import('node:child_process');
  const query = `'R ' + (Get-Process -Id ${pid}).StartTime.ToString('o')`;
  const [command, args]: [string, string[]] =
    process.platform === 'win32'
      ? [systemProgram('powershell'), ['-NoProfile', '-NonInteractive', '-Command', query]]
      : ['ps', ['-o', 'stat=', '-o', 'lstart=', '-p', pid]];
  const options = { env: childEnvironment({ LC_ALL: 'C' }), timeout: 5000, windowsHide: true };
  return new Promise((resolve) => {
    execFile(command, args, options, (error, output) => resolve(error ? '' : output.trim()));
  });
}

function startTimeIn(reported: string): number {
  return Date.parse(reported.replace(/^\S+\s+/, ''));
}
