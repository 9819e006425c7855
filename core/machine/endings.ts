/** How a task ends, and the words for it. */
import {
  type Attempt,
  blameFor,
  type CheckRecord,
  inconclusiveCheck,
  isOnDisk,
  redCheck,
} from '../changes/attempt';
import type { Failure } from '../errors';
import { claimsChange, type Flaw, flawIn } from './evidence';
import type { Repeats } from './repeats';
import { REDRAW } from './rewriting';
import type { End, State, Task } from './state';

function end(status: End['status'], code: string, cause: string, cure: string, resume?: End['resume']): End {
  return { status, failure: { code, cause, cure }, resume };
}

const ASK_AGAIN = 'Ask again, naming the place.';
const ROLLED_BACK = 'The change was rolled back: your files are as they were.';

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
  if (red) return endOfRed(attempt, red);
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
  if (unchecked && (unchecked.outcome !== 'declined' || attempt.repairs > 0)) {
    const cause = `The change is applied but unchecked: "${unchecked.name}" ${OUTCOMES[unchecked.outcome]}.`;
    return end('escalated', 'unchecked', cause, 'Run the check yourself, or undo the change.');
  }
  return { status: 'done' };
}

/** The files are as they were. `undefined` where that is no failure, as when the user only asked a question. */
function endOfUnchanged(state: State, task: Task): End | undefined {
  const { attempt, sentBack } = task;
  const failed = (code: string, cause: string, cure = ASK_AGAIN): End => end('failed', code, cause, cure);
  const stillRed = attempt.baseline.find(({ outcome }) => outcome === 'failed');

  if (attempt.takenBack)
    return failed('interrupted', `Reins was interrupted. ${ROLLED_BACK}`, 'Ask again, or apply it anyway.');
  if (attempt.wrote)
    return failed('no_change', 'The model took its own change back: your files are as they were.');
  if (attempt.rejected)
    return failed('rejected', 'The change was rejected, and nothing was written.', 'Say what should differ.');
  if (attempt.failedEdits.length > 0)
    return failed('edit_failed', `${failedEditsOf(attempt)}, and nothing was written.`);
  if (stillRed) return failed('check_failed', `"${stillRed.name}" fails, and nothing was changed.`);
  if (sentBack.includes(NO_EDIT) || sentBack.includes(REDRAW) || claimsChange(state, task))
    return failed('no_change', 'The model made no edit, so no file was changed.');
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

function endOfRed(attempt: Attempt, red: CheckRecord): End {
  const blame = blameFor(attempt, red);
  const list = (failures: readonly string[]): string => failures.slice(0, 5).join('; ');
  const cause = [
    `"${red.name}" fails with the change.`,
    blame && !blame.redBefore && 'It passes without it.',
    blame?.redBefore &&
      `It already failed before the change${blame.old.length > 0 ? `: ${list(blame.old)}` : ''}.`,
    blame && blame.fresh.length > 0 && `New failures: ${list(blame.fresh)}.`,
    attempt.takenBack ? ROLLED_BACK : 'The change is still applied.',
  ]
    .filter(Boolean)
    .join(' ');

  if (!attempt.takenBack) return end('escalated', 'check_failed', cause, 'Fix it, or undo the change.');
  const blameless = blame?.redBefore && blame.fresh.length === 0;
  const cure = blameless
    ? 'If that failure is unrelated, apply the change anyway.'
    : 'Look at the attempt, and ask again.';
  return end('failed', 'check_failed', cause, cure);
}

export const OUTCOMES: Record<CheckRecord['outcome'], string> = {
  passed: 'passed',
  failed: 'failed',
  not_started: 'could not start',
  timed_out: 'timed out',
  cancelled: 'was cancelled',
  declined: 'was not approved',
  disturbed: 'ran while the changed files changed again',
};
