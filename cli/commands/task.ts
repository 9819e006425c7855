/** `run` and `resume`. */
import {
  approveIfRoutine,
  DEFAULT_SETTINGS,
  type DiffScope,
  type Environment,
  Ledger,
  type Session,
  SessionStore,
  type TaskResult,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags, usageError } from '../arguments';
import { putToPerson, show } from '../questions';
import { jsonReporter, textReporter } from '../reporters';
import { changedModel, closing, forSession, modelFrom, settingsFrom, withEnvironment } from '../setup';
import { canAsk, err } from '../terminal';

const EXIT_BY_STATUS: Record<TaskResult['status'], ExitCode> = {
  done: EXIT.done,
  failed: EXIT.failed,
  ready: EXIT.waits,
  needs_approval: EXIT.waits,
  escalated: EXIT.waits,
};

export function run(flags: Flags, prompt: string): Promise<ExitCode> {
  if (prompt.trim() === '') throw usageError('The prompt is empty.');
  return withEnvironment(flags, async (environment) => {
    const [model] = await Promise.all([modelFrom(flags, environment), recoverFirst(environment)]);
    const session = await new SessionStore(environment).create({
      ...DEFAULT_SETTINGS,
      ...settingsFrom(flags),
      model,
    });
    return closing(session, () => carryOut(session, flags, prompt));
  });
}

export function resume(flags: Flags, id: string, prompt?: string): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    await recoverFirst(environment);
    return closing(await new SessionStore(environment).open(id), async (session) => {
      const model = await changedModel(flags, environment, session.settings.model);
      await session.send({ type: 'configure', settings: { ...settingsFrom(flags), model } });
      return carryOut(session, flags, prompt);
    });
  });
}

export async function recoverFirst({ host, stateDir }: Environment): Promise<void> {
  for (const recovery of await new Ledger(host, stateDir).recover()) {
    err.line(recovery.message, 'yellow');
    if (recovery.outcome === 'unverified')
      err.line(`"reins resume ${recovery.session}" checks it.`, 'yellow');
    if (recovery.outcome === 'unknown') err.line('"reins recover" shows the choices.', 'yellow');
  }
}

async function carryOut(session: Session, flags: Flags, prompt: string | undefined): Promise<ExitCode> {
  for (const path of flags.attach ?? [])
    await session.send({ type: 'attach', attachment: { kind: 'file', path } });
  for (const name of flags['drop-tool'] ?? []) await session.send({ type: 'tool.drop', name });
  for (const name of flags['restore-tool'] ?? []) await session.send({ type: 'tool.restore', name });
  if (prompt !== undefined) await session.send({ type: 'prompt', text: prompt, scope: scopeOf(flags) });
  await unblock(session);

  const reporter = flags.json ? jsonReporter(session) : textReporter(session);
  await drive(session, flags, () => session.run({ stopAtReady: flags['stop-at-ready'] }));
  const result = session.outcome();
  reporter.finish(result);
  return EXIT_BY_STATUS[result.status];
}

function scopeOf({ against, staged }: Flags): DiffScope | undefined {
  if (against !== undefined) return { kind: 'branch', branch: against };
  return staged ? { kind: 'staged' } : undefined;
}

/** To resume is to get past whatever the session stopped at. */
async function unblock(session: Session): Promise<void> {
  const { phase, actions, asking } = await session.status();
  if (phase === 'ready') await session.send({ type: 'call.release' });
  else if (asking?.review) await session.send({ type: 'review.refresh' });
  else if (actions.includes('retry')) await session.send({ type: 'retry' });
  else if (actions.includes('continue')) await session.send({ type: 'continue' });
}

/** Moves the session on, answering its questions by `--yes` or at the terminal, until it ends or one stays open. */
export async function drive(session: Session, flags: Flags, move: () => Promise<void>): Promise<void> {
  let stopping: Promise<void> | undefined;
  const stop = (): void => void (stopping ??= session.send({ type: 'cancel' }));
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const signal of signals) process.once(signal, stop);
  try {
    do await move();
    while (!stopping && (await answer(session, flags)));
    await stopping;
  } finally {
    for (const signal of signals) process.off(signal, stop);
  }
}

async function answer(session: Session, { yes, json }: Flags): Promise<boolean> {
  const { asking } = await session.status();
  if (!asking) return false;
  if (!json) show(asking);
  if (yes && (await approveIfRoutine(session))) return true;
  return !json && canAsk() && putToPerson(session, asking);
}
