import { describeFailure, failureOf } from '../errors';
import { abandonCalls } from './calls/finish';
import { requestFailed } from './endings';
import { type Environment, settleChanges } from './environment';
import { admission } from './next-request';
import type { Recorder } from './recorder';
import { lastTask, type State } from './state';

/**
 * Ends the last task on an error from outside its own moves, such as a full disk under the log.
 * It works without the log, so that the task's result still says what was written.
 */
export function failTask(recorder: Recorder, error: unknown): void {
  const task = lastTask(recorder.state);
  const { code, cause, cure } = failureOf(error);
  const earlier = task?.end?.failure;
  if (!task || earlier?.code === code) return;

  if (task.requesting)
    recorder.keep({ type: 'request.abandoned', actor: 'runtime', reason: cause, items: [] });
  recorder.keep(...abandonCalls(recorder.state, task.calls, 'Not run: the task stopped first.'));
  if (recorder.state.queue.length > 0) recorder.keep(admission(recorder.state));
  const failure = earlier
    ? { code, cause: `${describeFailure(earlier)} ${cause}`, cure }
    : requestFailed(task, { code, cause, cure }).failure;
  const resume = earlier ? task.end?.resume : 'continue';
  recorder.keep({ type: 'task.ended', actor: 'runtime', end: { status: 'failed', failure, resume } });
}

/** A failure here must not hide the task's result. Recovery finds what is left unsettled, and names it. */
export async function settleIfPossible(environment: Environment, state: State): Promise<void> {
  await settleChanges(environment, state).catch(() => undefined);
}
