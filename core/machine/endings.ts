/** How a task ends, and the words for it. */
import type { Failure } from '../base/errors';
import {
  type Attempt,
  brokenCheck,
  type CheckRecord,
  compare,
  failuresOf,
  hasChange,
  inconclusiveCheck,
  isOnDisk,
  redCheck,
  WHOLE_OUTPUT,
} from '../changes/attempt';
import { describeFailures, failuresOfTask, OUTCOMES } from '../changes/checks/remarks';
import { firstOf, type Turn } from './agent';
import { modeAllows } from './modes';
import type { End, Task } from './state';

export function end(
  status: End['status'],
  code: string,
  cause: string,
  cure: string,
  resume?: End['resume'],
): End {
  return { status, failure: { code, cause, cure }, resume };
}

/** The codes of the two endings at which a person has a choice to make about a red check. */
export const OLD_FAILURES = 'old_failures';
export const CHECK_FAILED = 'check_failed';

const ASK_AGAIN = 'Ask again, naming the place.';

/** A check, a command or an MCP tool has changed files, or may have. */
export function othersWrote({ attempt: { captured = [], unrecorded = [] }, ranShell }: Task): boolean {
  return ranShell || captured.length + unrecorded.length > 0;
}

function takenBack(task: Task, how = 'The change was rolled back'): string {
  return task.ranShell || task.attempt.unrecorded?.length
    ? `${how}, but not all that a check or a command may have done.`
    : `${how}: your files are as they were.`;
}

export function stopped(task: Task): End {
  return midway(
    task,
    end('failed', 'cancelled', 'Stopped.', 'Continue the task, or ask something else.', 'continue'),
  );
}

/** With a change of the task's on disk, there is more for a person to do than to try again. */
export function requestFailed(task: Task, failure: Failure): End {
  return midway(task, { status: isOnDisk(task.attempt) ? 'escalated' : 'failed', failure, resume: 'retry' });
}

/** A task that stops before its end must say what it leaves written. */
function midway({ attempt }: Task, ending: End): End {
  if (!ending.failure || !isOnDisk(attempt)) return ending;
  const red = redCheck(attempt);
  const left = `A change is still applied${red ? `, and "${red.name}" fails with it` : ''}; it can be undone.`;
  return { ...ending, failure: { ...ending.failure, cause: `${ending.failure.cause} ${left}` } };
}

/** An end from which a person can set the task going again. */
export function paused(task: Task, code: string, cause: string, cure: string): End {
  const staged = task.attempt.staged.length > 0 ? ' Its edits are kept, and not written yet.' : '';
  return midway(task, end('escalated', code, cause + staged, cure, 'continue'));
}

export function outOfTurns(task: Task): End {
  return paused(
    task,
    'turn_budget',
    `The task used its turn budget (${task.turns} turns).`,
    'Continue to give it more.',
  );
}

export function endOf(turn: Turn): End {
  const { state, task, agent } = turn;
  const { attempt } = task;
  const broken = brokenCheck(attempt);
  if (broken && attempt.takenBack !== 'undone') return endOfBroken(task, broken);
  if (hasChange(attempt)) return endOfApplied(task);
  const mayChange = modeAllows(state.settings.mode, 'edit') || attempt.wrote || attempt.rejected;
  return (
    (mayChange ? endOfUnchanged(task) : undefined) ??
    firstOf(agent, (aid) => aid.verdict?.(turn)) ??
    endOfAnswer(task)
  );
}

function endOfAnswer({ cutOff, looped, answer }: Task): End {
  if (looped) {
    const cause = 'The model is stuck: its answer kept repeating the same words, and was stopped.';
    return end('escalated', 'stuck', cause, 'Ask in other words, or try another model.', 'continue');
  }
  if (cutOff) {
    const cure = 'Continue, or raise the output limit or the window.';
    return end('escalated', 'cut_off', 'The answer was cut off at the length limit.', cure, 'continue');
  }
  if (answer.trim() !== '') return { status: 'done' };
  return end('failed', 'no_answer', 'The model gave no answer.', 'Ask in other words, or try another model.');
}

function endOfApplied({ attempt, ranShell }: Task): End {
  if (attempt.failedEdits.length > 0) {
    const cause = `${failedEditsOf(attempt)}, so the applied change is incomplete.`;
    return end('escalated', 'edit_failed', cause, ASK_AGAIN);
  }
  const unchecked = inconclusiveCheck(attempt);
  if (unchecked) {
    const cause = `The change is applied but unchecked: "${unchecked.name}" ${OUTCOMES[unchecked.outcome]}.`;
    return end('escalated', 'unchecked', cause, 'Run the check yourself, or undo the change.');
  }
  const failures = describeFailures(failuresOfTask(attempt));
  const cutShort = attempt.checks.find(
    (check) => check.partial && failuresOf(check).some((id) => id !== WHOLE_OUTPUT),
  );
  if (cutShort) {
    const cause = `The change is kept but unchecked: "${cutShort.name}" stops at a failure from before it, so not all of it ran.`;
    return end(
      'escalated',
      'unchecked',
      [cause, ...failures].join(' '),
      'Fix that failure, or run the rest yourself.',
    );
  }
  const red = attempt.checks.filter((check) => compare(check, attempt.baseline).old.length > 0);
  if (red.length === 0) return { status: 'done' };
  const names = red.map(({ name }) => `"${name}"`).join(', ');
  const cause = `The change is kept: no new failure was seen, but ${names} ${ranShell ? 'fails without it too, perhaps through a command that ran' : 'already failed before it'}.`;
  const cure = 'Ask for them to be fixed, or mark them as known.';
  return end('escalated', OLD_FAILURES, [cause, ...failures].join(' '), cure);
}

/** The files are as they were. `undefined` where that is no failure, as when the user only asked a question. */
function endOfUnchanged(task: Task): End | undefined {
  const { attempt } = task;
  const failed = (code: string, cause: string, cure = ASK_AGAIN): End => end('failed', code, cause, cure);
  const nothing = othersWrote(task) ? 'no edit' : 'nothing';
  const stillRed = attempt.baseline.find(({ outcome }) => outcome === 'failed');

  if (attempt.rejected && attempt.wrote)
    return failed('rejected', takenBack(task, 'The change was rejected'), 'Say what should differ.');
  if (attempt.takenBack)
    return failed(
      'interrupted',
      `Reins was interrupted. ${takenBack(task)}`,
      'Ask again, or apply it anyway.',
    );
  if (attempt.wrote) return failed('no_change', takenBack(task, 'The model took its own change back'));
  if (attempt.rejected)
    return failed(
      'rejected',
      `The change was rejected, and ${nothing} was written.`,
      'Say what should differ.',
    );
  if (attempt.failedEdits.length > 0)
    return failed('edit_failed', `${failedEditsOf(attempt)}, and ${nothing} was written.`);
  if (stillRed)
    return failed(
      CHECK_FAILED,
      `"${stillRed.name}" fails, and ${othersWrote(task) ? 'no edit was written' : 'nothing was changed'}.`,
    );
  return undefined;
}

function failedEditsOf({ failedEdits }: Attempt): string {
  return `An edit to ${failedEdits.map((path) => path || 'a file').join(', ')} failed`;
}

function endOfBroken(task: Task, broken: CheckRecord): End {
  const { attempt } = task;
  const cause = [
    `"${broken.name}" fails with the change.`,
    ...(compare(broken, attempt.baseline).isCompared ? [] : ['How it does without the change is not known.']),
    ...describeFailures(failuresOfTask(attempt)),
    attempt.takenBack ? takenBack(task) : 'The change is still applied.',
  ].join(' ');
  if (attempt.takenBack) return end('failed', CHECK_FAILED, cause, 'Ask again, or apply the change anyway.');
  return task.direct
    ? end('escalated', CHECK_FAILED, cause, 'Keep it, or undo it.')
    : end('escalated', CHECK_FAILED, cause, 'Keep it, continue the repair, or undo it.', 'continue');
}
