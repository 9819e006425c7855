/** `run`, `resume` and `init`. */
import { text } from 'node:stream/consumers';
import {
  type Command,
  failureOf,
  ReinsError,
  type Session,
  SessionStore,
  type TaskResult,
  unblock,
} from '../../core/internal';
import { type ExitCode, type Flags, usageError } from '../arguments';
import { driveInTerminal, EXIT_BY_STATUS } from '../drive';
import { reporterFor } from '../reporters';
import { newSession, prepare, promptOf, reconfigure, recoverFirst } from '../session-start';
import { closing, forSession, withEnvironment } from '../setup';
import { showNotices } from '../show/notices';
import { showCalls } from '../show/rows';
import { err } from '../terminal';
import { offerServers } from './mcp';

export async function run(flags: Flags, given: string): Promise<ExitCode> {
  const prompt = given === '-' ? await text(process.stdin) : given;
  if (prompt.trim() === '') throw usageError('The prompt is empty.');
  return inNewSession(flags, promptOf(flags, prompt));
}

export function init(flags: Flags): Promise<ExitCode> {
  return inNewSession(flags, { type: 'memory.draft' });
}

function inNewSession(flags: Flags, command: Command): Promise<ExitCode> {
  return withEnvironment(flags, async (environment) =>
    closing(await newSession(flags, environment), (session) =>
      carryOut(session, flags, command).catch((error: unknown) => {
        throw new SessionError(error, session.id, session.undoablePaths());
      }),
    ),
  );
}

export function resume(flags: Flags, id: string, prompt?: string): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    const store = new SessionStore(environment);
    try {
      await recoverFirst(environment);
      return await closing(await store.open(id), async (session) => {
        await reconfigure(session, flags, environment);
        return carryOut(session, flags, prompt === undefined ? undefined : promptOf(flags, prompt));
      });
    } catch (error) {
      throw new SessionError(
        error,
        id,
        prompt === undefined ? await store.changedBy(id).catch(() => []) : [],
      );
    }
  });
}

/** A task could not be set going in a session. `changed` is what it had written before. */
export class SessionError extends ReinsError {
  constructor(
    error: unknown,
    readonly session: string,
    readonly changed: readonly string[],
  ) {
    const { code, cause, cure } = failureOf(error);
    super(code, cause, cure);
  }
}

const NEXT_STEP: Partial<Record<TaskResult['status'], (id: string) => string>> = {
  ready: (id) => `; "reins resume ${id}" runs the calls.`,
  needs_approval: (id) => `; "reins resume ${id}" in a terminal asks again.`,
};

async function carryOut(session: Session, flags: Flags, command: Command | undefined): Promise<ExitCode> {
  await offerServers(session, flags);
  await prepare(session, flags);
  await showNotices(session);
  if (command) await session.send(command);
  await unblock(session);

  const reporter = reporterFor(session, flags);
  await driveInTerminal(session, flags).finally(reporter.close);
  await showNotices(session);
  const result = session.outcome();
  reporter.report(result);
  if (!flags.json && result.status === 'ready') showCalls(await session.status());
  if (!flags.json) err.line(`Session ${session.id}${NEXT_STEP[result.status]?.(session.id) ?? ''}`, 'dim');
  return EXIT_BY_STATUS[result.status];
}
