/** Commands about a change: reviewing it, proposing one. */
import { type ChangeStep, compare } from '../../changes/attempt';
import { type ChangeSet, combine } from '../../changes/change-set';
import { contentOf } from '../../changes/content';
import { type NoteKind, runtimeNote } from '../../context/item';
import { OLD_FAILURES } from '../../machine/endings';
import type { SessionEvent } from '../../machine/events';
import { MODES } from '../../machine/modes';
import {
  type Call,
  lastTask,
  newItems,
  openTask,
  promptOf,
  type State,
  type Task,
} from '../../machine/state';
import { underReview } from '../../tools/apply-changes';
import { addKnownFailures } from '../../tools/project-settings';
import { assertTrusted, currentBytes, wholeWorkspace } from '../../tools/environment';
import { withoutMasks } from '../../workspace/secrets/masks';
import { type Controls, type Handlers, notNow } from '../commands';
import { assertUnchanged, openReview } from './calls';
import { configure } from './task';

const reviews = (): Promise<typeof import('../../changes/review')> => import('../../changes/review');

export const CHANGE_HANDLERS: Handlers<
  'review.judge' | 'review.edit' | 'review.refresh' | 'changes.reapply' | 'failures.mark' | 'plan.save'
> = {
  async 'review.judge'({ hunks, verdict, reason }, { recorder }) {
    const { task, call, question } = openReview(recorder.state);
    const files = await (await reviews()).reviewOf(underReview(task.attempt, question));
    const ids = files.flatMap((file) => file.hunks.map(({ id }) => id));
    assertUnchanged(recorder.state, task);
    if (!hunks.every((id) => ids.includes(id)))
      throw notNow('That hunk is no longer in the review.', 'Look at it again.');

    recorder.record(advanced(task, { kind: 'judged', hunks, verdict, reason: reason?.trim() }));
    const { verdicts } = openReview(recorder.state).task.attempt;
    // Saving the user's buffer takes an approval of its own: "Save and apply".
    const saves = files
      .filter(({ path, movedFrom }) => question.unsaved.some((each) => each === path || each === movedFrom))
      .some((file) => file.hunks.some(({ id }) => verdicts[id] === 'accepted'));
    if (!saves && ids.every((id) => id in verdicts)) {
      recorder.record({
        type: 'call.approved',
        actor: 'user',
        id: call.id,
        fingerprint: question.fingerprint,
      });
    }
  },

  async 'review.edit'({ path, text }, { recorder }) {
    const { task, call, question } = openReview(recorder.state);
    const { staged } = task.attempt;
    const change = underReview(task.attempt, question).find((each) => each.path === path);
    if (!change) throw notNow(`${path} is not part of the review.`);
    const edited = await (await reviews()).withText(change, text);
    assertUnchanged(recorder.state, task);
    if (edited.after === change.after) return;
    recorder.record(
      advanced(task, { kind: 'restaged', changes: combine(staged, [{ ...edited, before: change.after }]) }),
      askAgain(call),
    );
    recorder.record(
      noted(
        recorder.state,
        'user_edit',
        'edited proposal',
        `The user edited your proposal for ${path} by hand.`,
      ),
    );
  },

  'review.refresh': (_command, { recorder }) => recorder.record(askAgain(openReview(recorder.state).call)),

  'changes.reapply'(_command, controls) {
    const attempt = lastTask(controls.recorder.state)?.attempt;
    if (attempt?.takenBack !== 'rolled_back') throw notNow('No change was rolled back.');
    propose('Apply the change anyway', attempt.applied, controls);
  },

  async 'failures.mark'(_command, { recorder, environment }) {
    const task = lastTask(recorder.state);
    if (!task || !hasOldFailures(task))
      throw notNow('No failure from before the last change waits to be marked as known.');
    const { checks, baseline } = task.attempt;
    const marked = checks.map((record) => {
      const { old, known } = compare(record, baseline);
      return { ...record, known: [...known, ...old] };
    });
    await addKnownFailures(
      environment,
      marked.flatMap(({ name, known, causes }) =>
        known.map((failure) => ({ check: name, failure, cause: causes?.[failure] })),
      ),
    );
    if (lastTask(recorder.state) !== task) return;
    // The task is judged again, and asks nothing more of the model.
    recorder.record(...marked.map((record) => advanced(task, { kind: 'checked', record })), {
      type: 'task.resumed',
      actor: 'user',
    });
  },

  async 'plan.save'(_command, controls) {
    const task = lastTask(controls.recorder.state);
    const file = task && MODES[task.mode].savedAs;
    if (!file || task.end?.status !== 'done')
      throw notNow('There is no plan to save.', 'Make one in PLAN mode.');
    const workspace = wholeWorkspace(controls.environment);
    const path = await workspace.resolve(file);
    const before = await currentBytes(workspace, path);
    const plan = `# Plan\n\n> ${promptOf(controls.recorder.state, task).replaceAll('\n', '\n> ')}\n\n${task.answer.trim()}\n`;
    const change = await (
      await reviews()
    ).withText({ path, before, after: before ?? contentOf(Buffer.of()) }, withoutMasks(plan));
    propose('Save the plan', [change], controls);
  },
};

export function hasOldFailures({ end, attempt }: Task): boolean {
  return end?.failure?.code === OLD_FAILURES && attempt.takenBack === undefined;
}

function askAgain({ id }: Call): SessionEvent {
  return { type: 'calls.released', actor: 'user', ids: [id] };
}

export function advanced({ number }: Task, step: ChangeStep): SessionEvent {
  return { type: 'change.advanced', actor: 'user', task: number, steps: [step] };
}

export function noted(state: State, kind: NoteKind, label: string, content: string): SessionEvent {
  return {
    type: 'items.added',
    actor: 'runtime',
    items: newItems(state, [runtimeNote(kind, label, content)]),
  };
}

/** Only BUILD writes, whoever's idea the change is. */
export function propose(title: string, changes: ChangeSet, controls: Controls): void {
  if (openTask(controls.recorder.state)) throw notNow('A task is under way.', 'Stop it first.');
  assertTrusted(controls.environment, 'Changing files');
  configure({ mode: 'build' }, controls);
  controls.recorder.record({ type: 'task.proposed', actor: 'user', title, changes });
}
