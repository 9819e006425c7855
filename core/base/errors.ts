import * as z from 'zod';

/** What went wrong and what to do about it, in words fit for a person or a model. */
export const failureSchema = z.object({ code: z.string(), cause: z.string(), cure: z.string() });
export type Failure = z.infer<typeof failureSchema>;

export function describeFailure({ cause, cure }: Pick<Failure, 'cause' | 'cure'>): string {
  return `${cause} ${cure}`.trim();
}

/** An expected failure. Any other error that escapes the core is a bug. */
export class ReinsError extends Error {
  readonly failure: Failure;

  constructor(code: string, cause: string, cure: string) {
    super(describeFailure({ cause, cure }));
    this.name = 'ReinsError';
    this.failure = { code, cause, cure };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const NO_ROOM = 'Free some space there, then try again.';
const NO_PERMISSION = 'Check the permissions there, then try again.';
/** System errors that come from the state of a disk, and so are no bug. */
const DISK_CURES = new Map([
  ['ENOSPC', NO_ROOM],
  ['EDQUOT', NO_ROOM],
  ['EFBIG', 'Raise the limit on the size of a file, then try again.'],
  ['EROFS', 'Make that file system writable, then try again.'],
  ['EACCES', NO_PERMISSION],
  ['EPERM', NO_PERMISSION],
  ['EIO', 'Check that disk, then try again.'],
]);

export function failureOf(error: unknown): Failure {
  if (error instanceof ReinsError) return error.failure;
  const cure = DISK_CURES.get(systemCode(error) ?? '');
  if (cure) return { code: 'disk', cause: `${messageOf(error)}.`, cure };
  return {
    code: 'unexpected',
    cause: messageOf(error),
    cure: 'Try again; if it repeats, report it as a bug.',
  };
}

/** The `ENOENT`-style code of a system error. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Stops waiting for work that cannot itself be stopped. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** The request did not fit the window. The numbers are the server's, where it gave them. */
export class OverflowError extends ReinsError {
  constructor(
    cause: string,
    readonly promptTokens?: number,
    readonly window?: number,
  ) {
    super(
      'overflow',
      cause,
      'Remove items from the context or start a new session, or serve the model with a larger window.',
    );
  }
}
