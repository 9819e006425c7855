import type { ComponentChildren, JSX } from 'preact';
import { legible } from '../format';
import { Icon, type Tone } from './icon';

const ICONS: Record<Tone, string> = { good: 'pass', info: 'info', warning: 'warning', error: 'error' };

interface CalloutProps {
  readonly tone: Tone;
  readonly text: string;
  readonly detail?: string;
  readonly children?: ComponentChildren;
}

/** Something to know and, in `detail`, what to do about it. */
export function Callout({ tone, text, detail, children }: CalloutProps): JSX.Element {
  return (
    <div class="callout" data-tone={tone}>
      <Icon name={ICONS[tone]} tone={tone} label={tone} />
      <div>
        <p>{legible(text)}</p>
        {detail && <p class="muted">{legible(detail)}</p>}
        {children}
      </div>
    </div>
  );
}
