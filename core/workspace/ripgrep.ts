import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { messageOf, ReinsError } from '../base/errors';
import { childEnvironment } from './child-environment';
import type { Host } from './ports';

const EXECUTABLE = process.platform === 'win32' ? 'rg.exe' : 'rg';
const TIME_LIMIT_MS = 20_000;
const MAX_COMPLAINT_LENGTH = 2000;

/** The packaged ripgrep, else the first in one of `folders`, else the one on the PATH. */
export function findRipgrep(folders: readonly string[] = []): string {
  const found =
    packagedRipgrep() ??
    [...folders, ...(process.env.PATH ?? '').split(delimiter)]
      .filter((folder) => isAbsolute(folder))
      .map((folder) => join(folder, EXECUTABLE))
      .find((path) => existsSync(path));
  if (found === undefined) throw unavailable('ripgrep was not found.');
  return found;
}

/** Goes straight to the platform's package, because the ESM wrapper around it cannot be bundled. */
function packagedRipgrep(): string | undefined {
  try {
    return require.resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/${EXECUTABLE}`);
  } catch {
    return undefined;
  }
}

export interface RipgrepRun {
  readonly args: readonly string[];
  readonly input?: string;
  /** The byte that ends a record of output. */
  readonly separator: '\n' | '\0';
  /** The last record has no separator after it. */
  readonly unterminated?: boolean;
  /** Returns false once it has had enough. */
  readonly onRecord: (record: Buffer) => boolean;
  readonly signal?: AbortSignal;
}

/** Runs ripgrep in the root. Files that it cannot read are passed over. */
export async function runRipgrep(host: Pick<Host, 'root' | 'ripgrep'>, run: RipgrepRun): Promise<void> {
  run.signal?.throwIfAborted();
  const child = spawn(host.ripgrep, ['--no-config', '--no-messages', '--no-ignore-messages', ...run.args], {
    cwd: host.root,
    env: childEnvironment(),
    windowsHide: true,
  });
  const ended = new Promise<number | null>((resolve, reject) => {
    child.on('close', resolve);
    child.on('error', (error) => reject(unavailable(`ripgrep could not start: ${messageOf(error)}.`)));
  });
  const deadline = AbortSignal.timeout(TIME_LIMIT_MS);
  const stop = (): void => void child.kill('SIGKILL');
  let complaint = '';
  deadline.addEventListener('abort', stop);
  run.signal?.addEventListener('abort', stop);
  child.stdin.on('error', () => undefined).end(run.input);
  child.stderr.on('data', (chunk) => (complaint = `${complaint}${chunk}`.slice(-MAX_COMPLAINT_LENGTH)));
  const records = splitRecords(run, stop);
  child.stdout.on('data', (chunk: Buffer) => {
    records(chunk);
    // Left to itself, Node reads up to 2 MB from a full pipe before anything else gets a turn.
    child.stdout.pause();
    setImmediate(() => child.stdout.resume());
  });
  const status = await ended.finally(() => {
    deadline.removeEventListener('abort', stop);
    run.signal?.removeEventListener('abort', stop);
  });
  run.signal?.throwIfAborted();
  if (deadline.aborted) {
    throw new ReinsError(
      'search_timed_out',
      `The search took over ${TIME_LIMIT_MS / 1000} seconds.`,
      'Use a simpler query, or add large generated folders to .gitignore.',
    );
  }
  if (status === 2 && complaint !== '') throw refusal(complaint);
  if (run.unterminated) records(Buffer.from(run.separator));
}

function splitRecords({ separator, onRecord }: RipgrepRun, stop: () => void): (chunk: Buffer) => void {
  let unfinished: Buffer[] = [];
  let wanted = true;
  return (chunk) => {
    let start = 0;
    for (let end; wanted && (end = chunk.indexOf(separator, start)) >= 0; start = end + 1) {
      const last = chunk.subarray(start, end);
      wanted = onRecord(unfinished.length === 0 ? last : Buffer.concat([...unfinished, last]));
      unfinished = [];
    }
    if (wanted) unfinished.push(chunk.subarray(start));
    else stop();
  };
}

function refusal(complaint: string): ReinsError {
  const reason = /^error: (.*)/m.exec(complaint)?.[1] ?? complaint.trim().replace(/^rg: |\n[^]*/g, '');
  return new ReinsError(
    'bad_query',
    `The query cannot be used: ${reason}.`,
    'Search for plain text on one line.',
  );
}

function unavailable(cause: string): ReinsError {
  return new ReinsError('no_ripgrep', cause, 'Reinstall Reins, or install ripgrep and put it on the PATH.');
}
