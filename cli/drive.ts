/** Moving a session on. */
import { approveIfRoutine, type Session, type TaskResult } from '../core/internal';
import { EXIT, type ExitCode, type Flags } from './arguments';
import { canAsk } from './input/line-editor';
import { putToPerson, show } from './questions';

export const EXIT_BY_STATUS: Record<TaskResult['status'], ExitCode> = {
  done: EXIT.done,
  failed: EXIT.failed,
  ready: EXIT.waits,
  needs_approval: EXIT.waits,
  escalated: EXIT.waits,
};

/** The status of several things together: a failure goes before a wait for a person, and that before done. */
export function gravest(codes: readonly ExitCode[]): ExitCode {
  return [EXIT.failed, EXIT.waits].find((code) => codes.includes(code)) ?? EXIT.done;
}

/** To resume is to get past whatever the session stopped at. */
export async function unblock(session: Session): Promise<void> {
  const { phase, actions, asking } = await session.status();
  if (phase === 'ready') await session.send({ type: 'call.release' });
  else if (asking?.review) await session.send({ type: 'review.refresh' });
  else if (actions.includes('retry')) await session.send({ type: 'retry' });
  else if (actions.includes('continue')) await session.send({ type: 'continue' });
}

/**
 * Moves the session on, answering its questions by `--yes` or at the terminal, until it ends or one stays open.
 * An error under way ends the task, whose result then says what was written.
 */
export async function drive(session: Session, flags: Flags, move: () => Promise<void>): Promise<void> {
  let stopping: Promise<void> | undefined;
  const fail = (error: unknown): Promise<void> => session.fail(error);
  const stop = (): void => void (stopping ??= session.send({ type: 'cancel' }).catch(fail));
  const { seq } = session.state;
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  for (const signal of signals) process.once(signal, stop);
  try {
    do await move();
    while (!stopping && (await answer(session, flags)));
    await stopping;
  } catch (error) {
    // A command that was refused has set no task going, so there is none to fail.
    if (session.state.seq === seq || !(await session.status()).actions.includes('stop')) throw error;
    await fail(error);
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
