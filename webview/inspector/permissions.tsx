import type { JSX } from 'preact';
import { plural } from '../format';
import { send } from '../host';
import { ModePicker, MODES } from '../modes';
import { Icon, IconButton } from '../ui/icon';
import type { View } from '../view';
import { Section } from './section';

export function Permissions({ view: { mode, place, status } }: { view: View }): JSX.Element {
  const grants = status?.grants ?? [];
  const standing = grants.length > 0 ? ` · ${plural(grants.length, 'approval')}` : '';
  return (
    <Section title="Permissions" detail={`${MODES[mode].name}${standing}`}>
      <div class="line">
        <ModePicker mode={mode} place={place} />
      </div>
      <p class="caption">
        {place.trusted ? MODES[mode].may : 'This folder is not trusted: nothing is written or run.'}
      </p>
      {grants.length === 0 && <p class="caption">No standing approvals.</p>}
      {grants.map(({ fingerprint, label }) => (
        <div key={fingerprint} class="line">
          <Icon name="unlock" />
          <span class="clip" title={`Allowed until the task ends: ${label}`}>
            {label}
          </span>
          <span class="icon-buttons">
            <IconButton
              icon="close"
              label={`Revoke ${label}`}
              text="Revoke"
              onClick={() => send({ type: 'revoke', fingerprint })}
            />
          </span>
        </div>
      ))}
    </Section>
  );
}
