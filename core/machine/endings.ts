/** How a task ends, and the words for it. */
import {
  type Attempt,
  blameFor,
  type CheckRecord,
  inconclusiveCheck,
  isOnDisk,
  redCheck,
} from '../changes/attempt';
import { claimsEdit } from '../policy/claims';
import type { End, State, Task } from './state';

function end(status: End['status'], code: string, cause: string, cure: string, resume?: End['resume']): End {
  return { status, failure: { code, cause, cure }, resume };
}

/** The model was sent back for finishing in BUILD without an edit. */
export const NO_EDIT = 'no edit';

export const STOPPED = end(
  'failed',
  'cancelled',
  'Stopped.',
  'Continue the task, or ask something else.',
  'continue',
);

export function outOfTurns({ turns, attempt }: Task): End {
  const staged = attempt.staged.length > 0 ? ' Its edits are kept, and not written yet.' : '';
  const cause = `The task used its turn budget (${turns} turns).${staged}`;
  return end('escalated', 'turn_budget', cause, 'Continue to give it more.', 'continue');
}

export function endOf({ settings }: State, task: Task): End {
  const { attempt } = task;
  const builds = settings.mode === 'build';
  const red = redCheck(attempt);
  const unchecked = inconclusiveCheck(attempt);
  const stillRed = attempt.baseline.find(({ outcome }) => outcome === 'failed');

  if (red) return endOfRed(attempt, red);
  if (attempt.rejected && !isOnDisk(attempt)) {
    return end(
      'failed',
      'rejected',
      'The change was rejected, and nothing was written.',
      'Say what should differ.',
    );
  }
  if (builds && attempt.failedEdits.length > 0) {
    const paths = attempt.failedEdits.map((path) => path || 'a file').join(', ');
    const [status, effect] = isOnDisk(attempt)
      ? (['escalated', 'so the applied change is incomplete'] as const)
      : (['failed', 'and nothing was written'] as const);
    return end(
      status,
      'edit_failed',
      `An edit to ${paths} failed, ${effect}.`,
      'Ask again, naming the place.',
    );
  }
  if (unchecked && (unchecked.outcome !== 'declined' || attempt.repairs > 0)) {
    const cause = `The change is applied but unchecked: "${unchecked.name}" ${OUTCOMES[unchecked.outcome]}.`;
    return end('escalated', 'unchecked', cause, 'Run the check yourself, or undo the change.');
  }
  if (builds && stillRed && attempt.applied.length === 0) {
    return end(
      'failed',
      'check_failed',
      `"${stillRed.name}" fails, and nothing was changed.`,
      'Ask again, naming the place.',
    );
  }
  if (isOnDisk(attempt)) return { status: 'done' };
  if (builds && (task.sentBack.includes(NO_EDIT) || claimsEdit(task.answer))) {
    return end(
      'failed',
      'no_change',
      'The model made no edit, so no file was changed.',
      'Ask again, naming the place.',
    );
  }
  if (task.cutOff) {
    const cure = 'Continue, or raise the output limit or the window.';
    return end('escalated', 'cut_off', 'The answer was cut off at the length limit.', cure, 'continue');
  }
  if (task.answer.trim() === '') {
    return end(
      'failed',
      'no_answer',
      'The model gave no answer.',
      'Ask in other words, or try another model.',
    );
  }
  return { status: 'done' };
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
    attempt.takenBack
      ? 'The change was rolled back: your files are as they were.'
      : 'The change is still applied.',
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
