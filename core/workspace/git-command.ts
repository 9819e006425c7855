/** Runs git so that it starts no other program, whatever the repository's configuration says. */
import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { ReinsError, systemCode } from '../base/errors';
import { childEnvironment } from './child-environment';
import { systemProgram } from './windows';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const TIME_LIMIT_MS = 60_000;

const NO_PROGRAMS = ['-c', 'core.fsmonitor=', '-c', `core.hooksPath=${devNull}`];
const VARIABLES = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone would fetch what it lacks, by a command of its choice. An older git knows only the second.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  // It would make `git config` read another file than the other commands do.
  GIT_CONFIG: undefined,
  REINS_EMPTY: '',
};

export class Git {
  private constructor(
    readonly folder: string,
    /** By key, includes followed. */
    readonly config: ReadonlyMap<string, string>,
    private readonly options: readonly string[],
    private readonly signal?: AbortSignal,
  ) {}

  /** Turns off every filter, the user's own too: Git LFS, for one, runs programs that the repository names. */
  static async open(folder: string, signal?: AbortSignal): Promise<Git> {
    const listed = await new Git(folder, new Map(), NO_PROGRAMS).records(['config', '--list', '-z']);
    const config = new Map(
      listed.map((entry) => {
        const [key = '', value = 'true'] = entry.split('\n');
        return [key, value];
      }),
    );
    const filters = [...config.keys()].filter((key) =>
      /^filter\..*\.(?:clean|smudge|process|required)$/s.test(key),
    );
    return new Git(folder, config, [...NO_PROGRAMS, ...filters.flatMap(emptied)], signal);
  }

  /** The hash of the commit that a name stands for; empty if there is none. Only this goes on to other commands. */
  async commitOf(name: string): Promise<string> {
    if (/^-|\p{Cc}/u.test(name)) return '';
    const hash = await this.line(['rev-parse', '--quiet', '--verify', `${name}^{commit}`]);
    return /^[\da-f]+$/.test(hash) ? hash : '';
  }

  async line(args: readonly string[]): Promise<string> {
    return (await this.bytes(args)).toString().trim();
  }

  /** For output in git's `-z` form. */
  async records(args: readonly string[], input?: string): Promise<string[]> {
    return (await this.bytes(args, input)).toString().split('\0').slice(0, -1);
  }

  /** Exit status 1 is git's plain "no", and gives an empty answer. */
  bytes(args: readonly string[], input: string | Uint8Array = ''): Promise<Buffer> {
    const env = childEnvironment(VARIABLES);
    return new Promise((resolve, reject) => {
      const child = execFile(
        systemProgram('git'),
        ['-C', this.folder, ...this.options, ...args],
        {
          env,
          encoding: 'buffer',
          maxBuffer: MAX_OUTPUT_BYTES,
          timeout: TIME_LIMIT_MS,
          signal: this.signal,
          windowsHide: true,
        },
        (error, stdout, stderr) => {
          if (error === null || error.code === 1) resolve(stdout);
          else reject(gitError(error, stderr.toString()));
        },
      );
      child.stdin?.on('error', () => undefined).end(input);
    });
  }
}

/** A pathspec for exactly this path. `--literal-pathspecs` would pass on to hooks, and break their patterns. */
export function literal(path: string): string {
  return `:(literal)${path}`;
}

function emptied(key: string): string[] {
  if (key.includes('\ufffd')) {
    throw new ReinsError(
      'git_failed',
      `The git setting ${key} has a name that is not UTF-8, so its filter cannot be turned off.`,
      'Rename or remove it in .git/config.',
    );
  }
  // `-c` would end the key at its first equals sign.
  return key.includes('=') ? [`--config-env=${key}=REINS_EMPTY`] : ['-c', `${key}=`];
}

function gitError(error: Error, stderr: string): ReinsError {
  if (systemCode(error) === 'ENOENT') {
    return new ReinsError('no_git', 'git was not found.', 'Install git and put it on the PATH.');
  }
  if (systemCode(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER')
    return diffTooLarge('The repository lists too many files.');
  if (stderr.includes('not a git repository')) {
    return new ReinsError(
      'no_repository',
      'This folder is not in a git repository.',
      'Run `git init` first, or go on without git.',
    );
  }
  const reason = stderr.trim().split('\n')[0] || 'it did not finish in time';
  return new ReinsError(
    'git_failed',
    `git failed: ${reason}.`,
    'See whether `git status` works in this folder.',
  );
}

export function diffTooLarge(cause: string): ReinsError {
  return new ReinsError(
    'diff_too_large',
    cause,
    'Add generated files to .gitignore, or stage a part and review that.',
  );
}
