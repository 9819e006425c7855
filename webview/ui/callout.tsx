import type { JSX } from 'preact';
import { Icon, type Tone } from './icon';

const ICONS: Record<Tone, string> = { good: 'pass', info: 'info', warning: 'warning', error: 'error' };

/** Something to know and, in `detail`, what to do about it. */
export function Callout({ tone, text, detail }: { tone: Tone; text: string; detail?: string }): JSX.Element {
  return (
    <div class="callout" data-tone={tone}>
      <Icon name={ICONS[tone]} tone={tone} label={tone} />
      <div>
        <p>{text}</p>
        {detail && <p class="muted">{detail}</p>}
      </div>
    </div>
  );
}
