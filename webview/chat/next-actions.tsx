import type { JSX } from 'preact';
import type { Action, Command, StatusView } from '../../core/internal';
import { post } from '../host';
import type { FromWebview } from '../messages';
import { Button } from '../ui/toolkit';
import { hasOpenTask } from '../view';

function command(
  type: Extract<
    Command,
    { type: `changes.${string}` | 'fit' | 'retry' | 'continue' | 'handover' | 'plan.save' }
  >['type'],
): FromWebview {
  return { type: 'command', command: { type } };
}

/** Step and Stop are in the run bar. */
const OFFERS: Record<
  Exclude<Action, 'step' | 'stop'>,
  { label: string; message: FromWebview; primary?: true }
> = {
  fit: { label: 'Cut to fit', message: command('fit'), primary: true },
  retry: { label: 'Retry', message: command('retry'), primary: true },
  continue: { label: 'Continue', message: command('continue'), primary: true },
  handover: { label: 'Build this', message: command('handover'), primary: true },
  save_plan: { label: 'Save plan', message: command('plan.save') },
  undo_changes: { label: 'Undo changes', message: command('changes.undo') },
  show_attempt: { label: 'Show attempt', message: { type: 'attempt.open' } },
  reapply: { label: 'Apply anyway', message: command('changes.reapply') },
};

/** What can follow a task that has ended. */
export function NextActions({ status }: { status: StatusView }): JSX.Element | null {
  const offers = status.actions.flatMap((action) =>
    action === 'step' || action === 'stop' ? [] : OFFERS[action],
  );
  if (hasOpenTask(status) || offers.length === 0) return null;
  const first = offers.find((offer) => offer.primary);
  return (
    <div class="buttons" role="group" aria-label="Next">
      {offers.map((offer) => (
        <Button key={offer.label} primary={offer === first} onClick={() => post(offer.message)}>
          {offer.label}
        </Button>
      ))}
    </div>
  );
}
