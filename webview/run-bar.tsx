import type { JSX } from 'preact';
import type { Phase, StatusView } from '../core/internal';
import { plural, revealed } from './format';
import { post } from './host';
import { IconButton } from './ui/icon';
import { hasOpenTask } from './view';

const PHASES: Record<Phase, string> = {
  idle: 'Paused before a request',
  requesting: 'Asking the model',
  ready: 'Ready',
  deciding: 'Waiting for you',
  executing: 'Running calls',
  verifying: 'Checking',
  done: 'Done',
  failed: 'Ended',
  escalated: 'Needs you',
};

/** Where the machine is, with Step, Run and Stop. It shows under every tab. */
export function RunBar({ status, stepping }: { status: StatusView | null; stepping: boolean }): JSX.Element {
  const canStep = status?.actions.includes('step') ?? false;
  const open = hasOpenTask(status);
  const phase = status && (open || status.phase !== 'idle') ? PHASES[status.phase] : 'Idle';

  return (
    <>
      <div class="unseen" role="status">
        {phase}
      </div>
      {(open || stepping) && (
        <div
          class="run-bar"
          role="group"
          aria-label="Run controls"
          data-phase={open ? status?.phase : 'none'}
        >
          <span class="run-light" />
          <span class="clip">
            {phase}
            {open && status && <span class="muted"> · {progressOf(status)}</span>}
          </span>
          <IconButton
            icon="debug-step-over"
            label="Step"
            disabled={!canStep}
            onClick={() => post({ type: 'step' })}
          />
          <IconButton
            icon="debug-continue"
            label="Run"
            disabled={!canStep}
            onClick={() => post({ type: 'run' })}
          />
          <IconButton
            icon="debug-stop"
            label="Stop"
            disabled={!open}
            onClick={() => post({ type: 'stop' })}
          />
        </div>
      )}
    </>
  );
}

/** The user's own command. While it runs, Stop ends it and leaves any task alone. */
export function CommandBar({ command }: { command: string }): JSX.Element {
  return (
    <div class="run-bar" role="group" aria-label="Your command" data-phase="executing">
      <span class="run-light" />
      <span class="clip" role="status">
        Running <span class="muted">{revealed(command)}</span>
      </span>
      <IconButton icon="debug-stop" label="Stop" onClick={() => post({ type: 'stop' })} />
    </div>
  );
}

function progressOf({ turns, settings, staged }: StatusView): string {
  const used = `${turns} of ${plural(settings.turnBudget, 'turn')}`;
  return staged.length > 0 ? `${used} · ${plural(staged.length, 'file')} staged` : used;
}
