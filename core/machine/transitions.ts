/** What happens next, as a pure function of the state. The runner performs it. */
import { conclude, runtimeCall } from './conclude';
import type { SessionEvent } from './events';
import { refusalOf } from './gate';
import { admission } from './next-request';
import { hasCodeToPlace } from './rewriting';
import { type Call, openTask, type State } from './state';

export type Move =
  | { readonly kind: 'record'; readonly events: readonly SessionEvent[] }
  /** Take a released call through the gate, and run it. */
  | { readonly kind: 'call'; readonly call: Call }
  /** Leave Ready. This and a request are the two moves that stepping waits before. */
  | { readonly kind: 'release'; readonly calls: readonly Call[] }
  | { readonly kind: 'request' };

/** `undefined`: the task has ended, waits for a person, or waits for an effect under way. */
export function nextMove(state: State): Move | undefined {
  const task = openTask(state);
  if (!task || task.requesting) return undefined;
  const record = (...events: SessionEvent[]): Move => ({ kind: 'record', events });

  const [call] = task.calls;
  const hasMessages = state.queue.length > 0;
  // The code of an answer is placed first, or the next question would make it be forgotten.
  if (hasMessages && task.looked && !hasCodeToPlace(state, task)) return record(admission(state));
  if (call?.status === 'decided') return { kind: 'release', calls: task.calls };
  if (call?.status === 'released') {
    // A check is of the files on disk, so what is staged goes through review first.
    const checksStaged = call.name === 'run_verification' && task.attempt.staged.length > 0;
    const mayApply = checksStaged && state.settings.mode === 'build' && !refusalOf(state, call);
    return mayApply ? record(runtimeCall(state, 'apply_changes')) : { kind: 'call', call };
  }
  if (call) return undefined;
  if (hasMessages && !hasCodeToPlace(state, task)) return record(runtimeCall(state, 'look'));

  const events = conclude(state, task);
  return events ? record(...events) : { kind: 'request' };
}
