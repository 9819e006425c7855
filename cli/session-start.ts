/** What comes before a task, for a single command and a conversation alike. */
import {
  type Command,
  DEFAULT_SETTINGS,
  type DiffScope,
  type Environment,
  Ledger,
  pruneSessions,
  type Session,
  SessionStore,
  type Settings,
} from '../core/internal';
import { type Flags, given, usageError } from './arguments';
import { changedModel, modelFrom } from './model';
import { isAttended } from './setup';
import { err } from './terminal';

export async function newSession(flags: Flags, environment: Environment): Promise<Session> {
  const [model] = await Promise.all([modelFrom(flags, environment), recoverFirst(environment)]);
  await pruneOld(environment);
  return new SessionStore(environment).create({
    ...DEFAULT_SETTINGS,
    ...settingsFrom(flags, environment),
    model,
  });
}

/** Gives an old session what the flags change. */
export async function reconfigure(session: Session, flags: Flags, environment: Environment): Promise<void> {
  const model = await changedModel(flags, environment, session.settings.model);
  await session.send({
    type: 'configure',
    settings: { ...settingsFrom(flags, environment, session.settings), model },
  });
  // Only now: a session that is open is never deleted.
  await pruneOld(environment);
}

/** For an old session that keeps its other settings: whoever was there last time may not be now. */
export function noteAttendance(session: Session, flags: Flags): Promise<void> {
  return session.send({ type: 'configure', settings: { attended: isAttended(flags) } });
}

/** The checks are logged with the session, so that whoever resumes it runs the same ones. */
function settingsFrom(
  flags: Flags,
  { checks, checkTimeoutMs }: Environment,
  before?: Settings,
): Partial<Settings> {
  return given({
    checks: flags.check?.length ? { ...before?.checks, ...checks } : undefined,
    checkTimeoutMs,
    mode: flags.mode,
    turnBudget: flags.turns,
    introspect: flags.introspect,
    attended: isAttended(flags),
    shell: flags.allow ? true : flags.shell,
    secrets: flags.secret,
    repairRounds: flags['repair-rounds'],
    onFailure: flags['on-failure'],
  });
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

export function promptOf(flags: Flags, prompt: string): Command {
  return { type: 'prompt', text: prompt, scope: scopeOf(flags) };
}

function scopeOf({ against, staged }: Flags): DiffScope | undefined {
  if (against !== undefined) return { kind: 'branch', branch: against };
  return staged ? { kind: 'staged' } : undefined;
}
