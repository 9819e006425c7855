import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon';

interface FoldProps {
  readonly summary: ComponentChildren;
  /** Controls beside the summary, which do not fold it. */
  readonly actions?: ComponentChildren;
  readonly startOpen?: boolean;
  readonly children: ComponentChildren;
}

/** A collapsible row. Its content is drawn only while it is open. */
export function Fold({ summary, actions, startOpen = false, children }: FoldProps): JSX.Element {
  const [open, setOpen] = useState(startOpen);
  return (
    <div class="fold">
      <div class="fold-head">
        <button type="button" class="fold-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
          {summary}
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        </button>
        {actions}
      </div>
      {open && <div class="fold-body">{children}</div>}
    </div>
  );
}
