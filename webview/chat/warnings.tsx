import type { ComponentChildren, JSX } from 'preact';
import { saved, useSaved } from '../host';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';

interface WarningsProps {
  readonly icon: string;
  readonly title: string;
  readonly warnings: readonly string[];
  /** The buttons that lead to a cure. */
  readonly children: ComponentChildren;
}

/** Each warning stays until it is cured or dismissed. */
export function Warnings({ icon, title, warnings, children }: WarningsProps): JSX.Element | null {
  const [dismissed, setDismissed] = useSaved('dismissed');
  const unread = warnings.filter((warning) => !dismissed.includes(warning));
  if (unread.length === 0) return null;
  return (
    <Card icon={icon} title={title}>
      {unread.map((warning) => (
        <Callout key={warning} tone="warning" text={warning} />
      ))}
      <div class="buttons">
        {children}
        <Button onClick={() => setDismissed([...saved.dismissed, ...unread])}>Dismiss</Button>
      </div>
    </Card>
  );
}
