import type { JSX } from 'preact';
import type { Destination } from '../core/internal';
import { Icon } from './ui/icon';

interface DestinationProps {
  readonly destination: Destination;
  readonly remote: string | null;
}

/** It cannot be dismissed, and shows under every tab. */
export function DestinationLine({
  destination: { host, proxy, encrypted },
  remote,
}: DestinationProps): JSX.Element {
  return (
    <p class="destination" role="note" aria-label="Where code goes">
      <Icon name={encrypted ? 'cloud-upload' : 'unlock'} tone="warning" />
      <span>
        Code leaves {remote ?? 'this machine'} for <strong>{host}</strong>
        {proxy && `, through ${proxy}`}
        {!encrypted && <span data-tone="warning">, unencrypted</span>}
      </span>
    </p>
  );
}
