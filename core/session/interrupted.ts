/** What a crash left open in a session. Nothing is run again: the journal says what became of a write. */
import { ReinsError } from '../base/errors';
import { isOnDisk } from '../changes/attempt';
import { runtimeNote } from '../context/item';
import { abandonCalls, failedOutcome, finish } from '../machine/calls';
import type { SetOutcome } from '../changes/ledger';
import type { Outcome } from '../machine/calls/plan';
import { runtimeCall } from '../machine/conclude';
import { effectOf } from '../machine/gate';
import { type Call, newItems, openTask, type State, type Task } from '../machine/state';
import { assertTrusted, type Environment, ledgerOf, modelsWorkspace } from '../tools/environment';
import { failedEdit } from '../tools/file-tool';
import { undoableTask } from './handlers/changes';
import type { Recorder } from './recorder';

export async function closeInterrupted(recorder: Recorder, environment: Environment): Promise<void> {
  const task = openTask(recorder.state);
  if (task?.requesting) {
    recorder.record({ type: 'request.abandoned', actor: 'runtime', reason: 'Interrupted.', items: [] });
  }
  const call = task?.calls.find(({ status }) => status === 'running');
  if (task && call) {
    const outcome = await outcomeOf(recorder.state, task, call, environment);
    // With the approvals gone, a check that the runtime proposes again waits for a person.
    const revoked = recorder.state.grants.map(
      ({ fingerprint }) => ({ type: 'grant.revoked', actor: 'runtime', fingerprint }) as const,
    );
    recorder.record(...revoked);
    recorder.record(...finish(recorder.state, call, outcome));
  }
  await noticeTakenBack(recorder, environment);
}

async function outcomeOf(state: State, task: Task, call: Call, environment: Environment): Promise<Outcome> {
  const { attempt } = task;
  if (call.name === 'look') return {};
  if (call.name === 'apply_changes' || call.name === 'roll_back') {
    const [{ applied, rolledBack }, { checksOf }] = await Promise.all([
      import('../tools/apply-changes'),
      import('../tools/run-check'),
    ]);
    assertTrusted(environment, 'Settling an interrupted change');
    await (await ledgerOf(environment)).recover();
    const sets = await setsOf(state, task, environment);
    if (call.name === 'roll_back')
      return areGone(sets)
        ? rolledBack(attempt)
        : failedOutcome(call, interrupted('the rollback did not finish.').failure);
    const set = sets.find(({ id }) => id === `${state.id}-${call.id}`);
    return set?.state === 'applied'
      ? applied(environment, state, attempt, set.changes, await checksOf(environment, state))
      : failedOutcome(call, interrupted('the change was not applied. It is still staged.').failure);
  }
  if (effectOf(call) === 'edit') {
    const workspace = modelsWorkspace(environment, state);
    return failedEdit({ call, workspace }, interrupted('the edit was not made.'));
  }

  const unknown = `Reins stopped while ${call.name} ran. Its result is unknown, and it was not run again.`;
  const outcome = failedOutcome(call, interrupted(unknown).failure);
  if (call.question?.kind !== 'check' || !isOnDisk(attempt)) return outcome;
  // Whoever asked for it, recovery can then verify the change without the model.
  const check = call.question.name;
  return { ...outcome, after: (now) => [runtimeCall(now, 'run_verification', { check })] };
}

/** Recovery rolls a set back without its session, and an undo may die before the log hears of it. */
async function noticeTakenBack(recorder: Recorder, environment: Environment): Promise<void> {
  const task = undoableTask(recorder.state);
  const sets = task ? await setsOf(recorder.state, task, environment) : [];
  if (!task || !areGone(sets)) return;

  const how = task.end && sets.some(({ state }) => state === 'reverted') ? 'undone' : 'rolled_back';
  const note = runtimeNote('undone', 'Your last changes were taken back: the files are as they were.');
  recorder.record(...abandonCalls(recorder.state, task.calls, 'Not run: the change was taken back.'));
  recorder.record(
    { type: 'change.advanced', actor: 'runtime', task: task.number, steps: [{ kind: 'taken_back', how }] },
    { type: 'items.added', actor: 'runtime', items: newItems(recorder.state, [note]) },
  );
}

async function setsOf({ id }: State, { number }: Task, environment: Environment): Promise<SetOutcome[]> {
  return (await (await ledgerOf(environment)).outcomes(id)).filter(({ task }) => task === number);
}

function areGone(sets: readonly SetOutcome[]): boolean {
  return sets.length > 0 && sets.every(({ state }) => state === 'reverted' || state === 'dropped');
}

function interrupted(cause: string): ReinsError {
  return new ReinsError('interrupted', `Interrupted: ${cause}`, '');
}
