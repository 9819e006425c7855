/** How a task ends, and the words for it. */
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
  const red = redCheck(attempt);
  if (red) return endOfRed(task, red);
  if (isOnDisk(attempt)) return endOfApplied(attempt);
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
function endOfUnchanged(task: Task): End | undefined {
  const { attempt } = task;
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
  return undefined;
}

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
