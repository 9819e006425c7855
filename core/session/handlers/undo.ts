/** Taking a task's change back. */
import { ReinsError } from '../../base/errors';
import { isOnDisk } from '../../changes/attempt';
import { pathsOf } from '../../changes/change-set';
import type { State, Task } from '../../machine/state';
import { assertTrusted, ledgerOf } from '../../tools/environment';
import { type Handlers, notNow } from '../commands';
import { advanced, noted } from './changes';
import { stopTask } from './task';

export const UNDO_HANDLERS: Handlers<'changes.undo'> = {
  async 'changes.undo'(_command, controls) {
    const { recorder, environment } = controls;
    assertTrusted(environment, 'Undoing a change');
    if (undoableTask(recorder.state)) await stopTask(controls);
    const task = undoableTask(recorder.state);
    if (!task) throw notNow('There are no changes to undo.');
    const ledger = await ledgerOf(environment);
    const paths = pathsOf(task.attempt.applied).join(', ');
    if (!(await ledger.outcomes(recorder.state.id)).some((set) => set.task === task.number)) {
      const cause = `The journal no longer has the old bytes of ${paths}, so nothing was changed.`;
      throw new ReinsError('journal_missing', cause, 'Take the change back by hand.');
    }
    await ledger.revert(recorder.state.id, task.number);
    recorder.record(
      advanced(task, { kind: 'taken_back', how: 'undone' }),
      noted(recorder.state, 'notice', 'undone', `The user undid your changes to ${paths}.`),
    );
  },
};

/** Never an earlier one than the last that wrote: undoing twice, or after a rollback, must not cost older work. */
export function undoableTask(state: State): Task | undefined {
  const task = state.tasks.findLast(({ attempt }) => attempt.wrote);
  return task && isOnDisk(task.attempt) ? task : undefined;
}
