/**
 * Ends what this process started once it is gone, even by SIGKILL. A small shell reads a pipe from it, which the
 * system closes then. Windows has no such shell; there Node itself ends the direct children.
 */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { childEnvironment } from './child-environment';

/**
 * Reads the mark, then lists of leaders until the pipe closes. It ends the last leaders, their groups, whatever has the
 * mark in its environment, and the descendants of all these. Each is stopped when found, so that it starts no more.
 */
const SCRIPT = `
read -r mark || exit
while read -r line; do leaders=$line; done
if [ -r /proc/self/stat ]; then
  marked() { for file in $(grep -l "$mark=" /proc/[0-9]*/environ); do file=\${file%/*}; echo "\${file##*/}"; done; }
  family() {
    for file in /proc/[0-9]*/stat; do
      read -r stat < "$file" || continue
      case $stat in *') '*) set -- \${stat##*) }; echo "\${stat%% *}:$2:$3" ;; esac
    done
  }
else
  marked() { ps -AEww -o pid= -o command= | while read -r pid rest; do case $rest in (*"$mark="*) echo "$pid" ;; esac; done; }
  family() { ps -A -o pid= -o ppid= -o pgid= | while read -r pid parent group; do echo "$pid:$parent:$group"; done; }
fi
found=' '
take() { case $found in *" $1 "*) ;; *) kill -STOP "$1"; found="$found$1 " ;; esac; }
until [ "$found" = "$known" ]; do
  known=$found
  for pid in $leaders $(marked); do take "$pid"; done
  for row in $(family); do
    rest=\${row#*:}
    case $found in *" \${rest%:*} "* | *" \${rest#*:} "*) take "\${row%%:*}" ;; esac
  done
done
kill -KILL $found
`;

/** In the name, not the value, so that a Reins which another started adds its own mark to that one's. */
const MARK = `REINS_CHILD_${randomUUID().replaceAll('-', '')}`;

const leaders = new Set<number>();
let tell: ((line: string) => void) | undefined;

/** To add to a child's environment. Whatever inherits it ends with this process, even if it has left the child's tree. */
export function watchedEnvironment(): Record<string, string> {
  tell ??= startWatchdog();
  return { [MARK]: '1' };
}

/** Has a child's group and descendants end with this process. Call the result once it is gone: its id may be reused. */
export function watchTree(pid: number | undefined): () => void {
  if (pid === undefined) return () => undefined;
  const report = (): void => (tell ??= startWatchdog())([...leaders].join(' '));
  leaders.add(pid);
  report();
  return () => {
    if (leaders.delete(pid)) report();
  };
}

function startWatchdog(): (line: string) => void {
  if (process.platform === 'win32') return () => undefined;
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'reins-watchdog'], {
    cwd: '/',
    env: childEnvironment({ LC_ALL: 'C' }),
    stdio: ['pipe', 'ignore', 'ignore'],
    // Out of reach of the signals that a terminal sends to this process's group.
    detached: true,
  });
  // The next child starts another.
  const forget = (): void => (tell = undefined);
  shell.on('error', forget).on('exit', forget).unref();
  shell.stdin.on('error', () => undefined).write(`${MARK}\n`);
  return (line) => void shell.stdin.write(`${line}\n`);
}
