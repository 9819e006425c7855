/** Where a task stands, and what can be typed about it: the terminal's version of the sidebar's buttons. */
import type { Action, Mode, Session, StatusView } from '../../core/internal';
import { showCalls } from '../show/rows';
import { err } from '../terminal';

const HINTS: Partial<Record<Action, string>> = {
  fit: '/fit cuts it to fit',
  retry: '/retry asks again',
  continue: '/continue goes on',
  show_attempt: '/diff shows the change',
  undo_changes: '/undo takes it back',
  commit: '/commit commits it',
  mark_known: '/known marks the old failures as known',
  reapply: '/reapply proposes it anyway',
  save_plan: '/save-plan writes PLAN.md',
};

/** By the mode of the task that is handed over. */
const HANDOVERS: Partial<Record<Mode, string>> = {
  ask: '/handover does it in BUILD',
  plan: '/handover builds it',
  review: '/handover fixes the findings',
  debug: '/handover fixes it',
};

export function isPaused({ actions }: StatusView): boolean {
  return actions.includes('stop');
}

export async function showNextSteps(session: Session): Promise<void> {
  const status = await session.status();
  const hint = (...hints: string[]): void => err.line(hints.join(' · '), 'dim');
  if (status.asking) {
    err.line('The question stays open.', 'yellow');
    hint(
      'Enter asks again',
      ...(status.asking.review ? ['a message revises the change'] : []),
      '/stop ends the task',
    );
  } else if (status.phase === 'ready') {
    err.line('Ready: these calls are decided, and none has run.', 'yellow');
    showCalls(status);
    hint('Enter runs them', '/edit N JSON', '/drop N', '/retry', '/run', '/stop');
  } else if (isPaused(status)) {
    const { total, window } = await session.context();
    err.line(`Paused before a request of ${total} tokens, of ${window}.`, 'yellow');
    hint('Enter sends it', '/context', '/request', '/run', '/stop');
  } else {
    // An earlier task's change can still be undone, but "it" would then mislead.
    const actions = status.actions.filter(
      (action) => action !== 'undo_changes' || status.actions.includes('show_attempt'),
    );
    const mode = session.state.tasks.findLast(({ direct }) => !direct)?.mode;
    const known = { ...HINTS, handover: mode && HANDOVERS[mode] };
    const hints = actions.flatMap((action) => known[action] ?? []);
    if (hints.length > 0) hint(...hints);
  }
}
