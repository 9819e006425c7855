/** How a task ends, and the words for it. */
import type { Repeats } from '../aids/progress';
import type { Failure } from '../base/errors';
import {
  type Attempt,
  type Blame,
  blameFor,
  type CheckRecord,
  inconclusiveCheck,
  isOnDisk,
  redCheck,
} from '../changes/attempt';
import { OUTCOMES } from '../changes/checks/remarks';
import { claimsChange, type Flaw, flawIn } from './evidence';
import { REDRAW } from './rewriting';
import type { End, State, Task } from './state';

function end(status: End['status'], code: string, cause: string, cure: string, resume?: End['resume']): End {
  return { status, failure: { code, cause, cure }, resume };
}

const ASK_AGAIN = 'Ask again, naming the place.';

/** Reins answers for its own writes only: a check, a command or an MCP tool may have made others. */
export function othersWrote({ attempt, ranShell }: Task): boolean {
  return ranShell || attempt.sideEffects !== undefined;
}

function takenBack(task: Task, how = 'The change was rolled back'): string {
  return othersWrote(task)
    ? `${how}, but not what a check or a command wrote.`
    : `${how}: your files are as they were.`;
}

/** The model was sent back for finishing in BUILD without an edit. */
export const NO_EDIT = 'no edit';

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

export function outOfTurns(task: Task): End {
  const { turns, attempt } = task;
  const staged = attempt.staged.length > 0 ? ' Its edits are kept, and not written yet.' : '';
  const cause = `The task used its turn budget (${turns} turns).${staged}`;
  return midway(task, end('escalated', 'turn_budget', cause, 'Continue to give it more.', 'continue'));
}

export function stuck(task: Task, { calls }: Repeats): End {
  const staged = task.attempt.staged.length > 0 ? ' Its edits are kept, and not written yet.' : '';
  const doing =
    calls.length > 1 ? `going round in a cycle (${calls.join(', ')})` : `repeating ${calls.join()}`;
  const cause = `The model is stuck: it kept ${doing}, with nothing new.${staged}`;
  return midway(task, end('escalated', 'stuck', cause, 'Tell it what to do next, or continue.', 'continue'));
}

export function endOf(state: State, task: Task): End {
  const { attempt } = task;
  const builds = state.settings.mode === 'build';
  const red = redCheck(attempt);
  if (red) return endOfRed(task, red);
  if (isOnDisk(attempt)) return endOfApplied(attempt);
  return (
    (builds || attempt.wrote || attempt.rejected ? endOfUnchanged(state, task) : undefined) ??
    endOfAnswer(state, task)
  );
}

function endOfApplied(attempt: Attempt): End {
  if (attempt.failedEdits.length > 0) {
    const cause = `${failedEditsOf(attempt)}, so the applied change is incomplete.`;
    return end('escalated', 'edit_failed', cause, ASK_AGAIN);
  }
  const unchecked = inconclusiveCheck(attempt);
  if (unchecked) {
    const cause = `The change is applied but unchecked: "${unchecked.name}" ${OUTCOMES[unchecked.outcome]}.`;
    return end('escalated', 'unchecked', cause, 'Run the check yourself, or undo the change.');
  }
  return { status: 'done' };
}

/** The files are as they were. `undefined` where that is no failure, as when the user only asked a question. */
function endOfUnchanged(state: State, task: Task): End | undefined {
  const { attempt, sentBack } = task;
  const failed = (code: string, cause: string, cure = ASK_AGAIN): End => end('failed', code, cause, cure);
  const nothing = othersWrote(task) ? 'no edit' : 'nothing';
  const stillRed = attempt.baseline.find(({ outcome }) => outcome === 'failed');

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
      'check_failed',
      `"${stillRed.name}" fails, and ${othersWrote(task) ? 'no edit was written' : 'nothing was changed'}.`,
    );
  if (sentBack.includes(NO_EDIT) || sentBack.includes(REDRAW) || claimsChange(state, task))
    return failed(
      'no_change',
      `The model made no edit${othersWrote(task) ? '' : ', so no file was changed'}.`,
    );
  return undefined;
}

function endOfAnswer(state: State, task: Task): End {
  const { cutOff, looped, answer } = task;
  if (looped) {
    const cause = 'The model is stuck: its answer kept repeating the same words, and was stopped.';
    return end('escalated', 'stuck', cause, 'Ask in other words, or try another model.', 'continue');
  }
  if (cutOff) {
    const cure = 'Continue, or raise the output limit or the window.';
    return end('escalated', 'cut_off', 'The answer was cut off at the length limit.', cure, 'continue');
  }
  if (answer.trim() === '')
    return end(
      'failed',
      'no_answer',
      'The model gave no answer.',
      'Ask in other words, or try another model.',
    );
  const flaw = flawIn(state, task);
  if (!flaw) return { status: 'done' };
  const cure = 'Do not rely on it. Ask again, naming a file or a symbol, or attach the code.';
  return end(
    'escalated',
    'ungrounded',
    `The answer is ungrounded: ${FLAWS[flaw.kind](flaw.names.join(', '))}.`,
    cure,
  );
}

const FLAWS: Record<Flaw['kind'], (names: string) => string> = {
  missing: (names) => `it names ${names}, which the workspace does not have`,
  unread: (names) => `it cites ${names}, which the model has not read`,
  baseless: () => 'the model read nothing of the workspace',
};

function failedEditsOf({ failedEdits }: Attempt): string {
  return `An edit to ${failedEdits.map((path) => path || 'a file').join(', ')} failed`;
}

function endOfRed(task: Task, red: CheckRecord): End {
  const { attempt } = task;
  const blame = blameFor(attempt, red);
  const cause = [
    `"${red.name}" fails with the change.`,
    ...(blame ? comparison(blame) : []),
    attempt.takenBack ? takenBack(task) : 'The change is still applied.',
  ].join(' ');

  if (!attempt.takenBack) return end('escalated', 'check_failed', cause, 'Fix it, or undo the change.');
  const cure = blame?.isSame
    ? 'If that failure is unrelated, apply the change anyway.'
    : 'Look at the attempt, and ask again.';
  return end('failed', 'check_failed', cause, cure);
}

function comparison({ redBefore, old, altered, fresh, isSame }: Blame): string[] {
  const list = (failures: readonly string[]): string =>
    failures.slice(0, 5).join('; ') + (failures.length > 5 ? `; and ${failures.length - 5} more` : '');
  const before =
    old.length > 0
      ? `It already failed before the change: ${list(old)}.`
      : isSame
        ? 'It already failed before the change.'
        : 'It fails without the change too, but not in the same way.';
  return [
    redBefore ? before : 'It passes without it.',
    altered.length > 0 && `Failing in a new way: ${list(altered)}.`,
    fresh.length > 0 && `New failures: ${list(fresh)}.`,
  ].filter((sentence) => typeof sentence === 'string');
}
