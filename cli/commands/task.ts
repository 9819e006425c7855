/** `run`, `resume` and `init`. */
import { text } from 'node:stream/consumers';
import {
  type Command,
  DEFAULT_SETTINGS,
  type DiffScope,
  type Environment,
  Ledger,
  pruneSessions,
  type Session,
  SessionStore,
  type TaskResult,
} from '../../core/internal';
import { type ExitCode, type Flags, usageError } from '../arguments';
import { drive, EXIT_BY_STATUS, unblock } from '../drive';
import { jsonReporter, textReporter } from '../reporters';
import { changedModel, closing, forSession, modelFrom, settingsFrom, withEnvironment } from '../setup';
import { showNotices } from '../show/notices';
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
    closing(await newSession(flags, environment), (session) => carryOut(session, flags, command)),
  );
}

export async function newSession(flags: Flags, environment: Environment): Promise<Session> {
  const [model] = await Promise.all([modelFrom(flags, environment), recoverFirst(environment)]);
  await pruneOld(environment);
  return new SessionStore(environment).create({ ...DEFAULT_SETTINGS, ...settingsFrom(flags), model });
}

export function resume(flags: Flags, id: string, prompt?: string): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    await recoverFirst(environment);
    return closing(await new SessionStore(environment).open(id), async (session) => {
      await reconfigure(session, flags, environment);
      return carryOut(session, flags, prompt === undefined ? undefined : promptOf(flags, prompt));
    });
  });
}

/** Gives an old session what the flags change. */
export async function reconfigure(session: Session, flags: Flags, environment: Environment): Promise<void> {
  const model = await changedModel(flags, environment, session.settings.model);
  await session.send({ type: 'configure', settings: { ...settingsFrom(flags), model } });
  // Only now: a session that is open is never deleted.
  await pruneOld(environment);
}

async function pruneOld(environment: Environment): Promise<void> {
  const days = process.env.REINS_RETENTION_DAYS?.trim() ?? '';
  if (!/^\d*$/.test(days))
    throw usageError(`REINS_RETENTION_DAYS must be a whole number of days, not "${days}".`);
  await pruneSessions(environment, Number(days));
}

export async function recoverFirst({ host, stateDir }: Environment): Promise<void> {
  for (const recovery of await new Ledger(host, stateDir).recover()) {
    err.line(recovery.message, 'yellow');
    if (recovery.outcome === 'unverified')
      err.line(`"reins resume ${recovery.session}" checks it.`, 'yellow');
    if (recovery.outcome === 'unknown') err.line('"reins recover" shows the choices.', 'yellow');
  }
}

/** What the flags put into the context, or take out of it. */
export async function prepare(session: Session, flags: Flags): Promise<void> {
  for (const path of flags.attach ?? [])
    await session.send({ type: 'attach', attachment: { kind: 'file', path } });
  for (const name of flags.skill ?? []) await session.send({ type: 'skill.load', name });
  for (const name of flags['drop-tool'] ?? []) await session.send({ type: 'tool.drop', name });
  for (const name of flags['restore-tool'] ?? []) await session.send({ type: 'tool.restore', name });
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

  const reporter = flags.json ? jsonReporter(session) : textReporter(session);
  await drive(session, flags, () => session.run({ stopAtReady: flags['stop-at-ready'] })).finally(
    reporter.close,
  );
  await showNotices(session);
  const result = session.outcome();
  reporter.report(result);
  if (!flags.json) err.line(`Session ${session.id}${NEXT_STEP[result.status]?.(session.id) ?? ''}`, 'dim');
  return EXIT_BY_STATUS[result.status];
}

export function promptOf(flags: Flags, prompt: string): Command {
  return { type: 'prompt', text: prompt, scope: scopeOf(flags) };
}

function scopeOf({ against, staged }: Flags): DiffScope | undefined {
  if (against !== undefined) return { kind: 'branch', branch: against };
  return staged ? { kind: 'staged' } : undefined;
}
