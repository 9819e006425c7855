import { readFileSync } from 'node:fs';

export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, as in some containers, a dead one lingers as a zombie.
    return process.platform !== 'linux' || !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}
