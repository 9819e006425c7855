import type { JSX } from 'preact';
import { post, useSaved } from '../host';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';

/** What holds the model back. Each stays until it is cured or dismissed. */
export function SetupWarnings({ warnings }: { warnings: readonly string[] }): JSX.Element | null {
  const [dismissed, setDismissed] = useSaved('dismissed');
  const unread = warnings.filter((warning) => !dismissed.includes(warning));
  if (unread.length === 0) return null;
  return (
    <Card icon="chip" title="About this model">
      {unread.map((warning) => (
        <Callout key={warning} tone="warning" text={warning} />
      ))}
      <div class="buttons">
        <Button onClick={() => post({ type: 'setup.retry' })}>Check again</Button>
        <Button onClick={() => setDismissed([...dismissed, ...unread])}>Dismiss</Button>
      </div>
    </Card>
  );
}
