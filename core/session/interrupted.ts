/** What a crash left open in a session. Nothing is run again: the journal says what became of a write. */
import { isOnDisk } from '../changes/attempt';
import { runtimeNote } from '../context/item';
import { toolNamed } from '../machine/agent';
import { abandonCalls, finish } from '../machine/calls';
import { newItems, openTask } from '../machine/state';
import { areGone, setsOf } from '../tools/apply-changes';
import { isTrusted, ledgerOf } from '../tools/environment';
import { resultUnknown } from '../tools/tool';
import { agentOf, type Environment } from './agent';
import { redoableTask, redone, undoableTask, undone } from './handlers/undo';
import { scopeOf } from './perform';
import type { Recorder } from './recorder';

export async function closeInterrupted(recorder: Recorder, environment: Environment): Promise<void> {
  const task = openTask(recorder.state);
  if (task?.requesting) {
    recorder.record({ type: 'request.abandoned', actor: 'runtime', reason: 'Interrupted.', items: [] });
  }
  const call = task?.calls.find(({ status }) => status === 'running');
  if (task && call) {
    if (isOnDisk(task.attempt) && isTrusted(environment))
      await (await ledgerOf(environment)).recoverAside(recorder.state.id);
    const agent = agentOf(environment, recorder.state);
    const scope = scopeOf(
      recorder,
      environment,
      { state: recorder.state, task, agent },
      call,
      AbortSignal.abort(),
    );
    const outcome = (await toolNamed(agent, call.name)?.recover?.(scope)) ?? resultUnknown(call);
    // With the approvals gone, a check that the runtime proposes again waits for a person.
    const revoked = recorder.state.grants.map(
      ({ fingerprint }) => ({ type: 'grant.revoked', actor: 'runtime', fingerprint }) as const,
    );
    recorder.record(...revoked);
    recorder.record(...finish(recorder.state, call, outcome));
  }
  await noticeTakenBack(recorder, environment);
  await noticePutBack(recorder, environment);
  // Nothing is driving them any more, so they wait where a person can step or run.
  // A check that was proposed again just now is not among them: it goes on to its question.
  const ids = (openTask(recorder.state)?.calls ?? []).flatMap(({ id, status }) =>
    status === 'released' && task?.calls.some((left) => left.id === id) ? [id] : [],
  );
  if (ids.length > 0) recorder.record({ type: 'calls.held', actor: 'runtime', ids });
}

/** Recovery rolls a set back without its session, and an undo may die before the log hears of it. */
async function noticeTakenBack(recorder: Recorder, environment: Environment): Promise<void> {
  const task = undoableTask(recorder.state);
  const sets = task ? await setsOf(recorder.state, task, environment) : [];
  if (!task || !areGone(sets)) return;

  if (task.end && sets.some(({ state }) => state === 'reverted'))
    return recorder.record(...undone(recorder.state, task));
  const note = runtimeNote(
    'notice',
    'undone',
    'Your last changes were taken back: the files are as they were.',
  );
  recorder.record(...abandonCalls(recorder.state, task.calls, 'Not run: the change was taken back.'));
  recorder.record(
    {
      type: 'change.advanced',
      actor: 'runtime',
      task: task.number,
      steps: [{ kind: 'taken_back', how: 'rolled_back' }],
    },
    { type: 'items.added', actor: 'runtime', items: newItems(recorder.state, [note]) },
  );
}

/** So may a redo. */
async function noticePutBack(recorder: Recorder, environment: Environment): Promise<void> {
  const task = redoableTask(recorder.state);
  if (task && (await setsOf(recorder.state, task, environment)).some(({ state }) => state === 'applied'))
    recorder.record(...redone(recorder.state, task));
}
