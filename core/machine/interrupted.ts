/** What a crash left open in a session. Nothing is run again: the journal says what became of a write. */
import { isOnDisk } from '../changes/attempt';
import { failedOutcome, finish } from './calls/finish';
import type { Outcome } from './calls/plan';
import { type Environment, ledgerOf } from './environment';
import type { Recorder } from './recorder';
import { type Call, openTask, type State, type Task } from './state';

export async function closeInterrupted(recorder: Recorder, environment: Environment): Promise<void> {
  const task = openTask(recorder.state);
  if (task?.requesting) {
    recorder.record({ type: 'request.abandoned', actor: 'runtime', reason: 'Interrupted.', items: [] });
  }
  const call = task?.calls.find(({ status }) => status === 'running');
  if (!task || !call) return;

  const outcome = await outcomeOf(recorder.state, task, call, environment);
  // With the approvals gone, a check that the runtime proposes again waits for a person.
  const revoked = recorder.state.grants.map(
    ({ fingerprint }) => ({ type: 'grant.revoked', actor: 'runtime', fingerprint }) as const,
  );
  recorder.record(...revoked);
  recorder.record(...finish(recorder.state, call, outcome));
}

async function outcomeOf(state: State, task: Task, call: Call, environment: Environment): Promise<Outcome> {
  const interrupted = (cause: string): Outcome =>
    failedOutcome(call, { cause: `Interrupted: ${cause}`, cure: '' });
  if (call.name === 'look') return {};
  if (call.name !== 'apply_changes' && call.name !== 'roll_back') {
    return interrupted(
      `Reins stopped while ${call.name} ran. Its result is unknown, and it was not run again.`,
    );
  }

  const [{ applied, rolledBack }, ledger] = await Promise.all([
    import('./calls/changes'),
    ledgerOf(environment),
  ]);
  await ledger.recover();
  const sets = (await ledger.outcomes(state.id)).filter((set) => set.task === task.number);
  if (call.name === 'roll_back') {
    const undone =
      isOnDisk(task.attempt) && sets.every((set) => set.state === 'reverted' || set.state === 'dropped');
    return undone ? rolledBack(task.attempt) : interrupted('the rollback did not finish.');
  }
  const set = sets.find(({ id }) => id === `${state.id}-${call.id}`);
  return set?.state === 'applied'
    ? applied(environment, task.attempt, set.changes)
    : interrupted('the change was not applied. It is still staged.');
}
