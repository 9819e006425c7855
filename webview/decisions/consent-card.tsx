import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { McpServerView } from '../../core/internal';
import { plural, revealed } from '../format';
import { post } from '../host';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';

/** The workspace's servers that wait for consent, one at a time. */
export function Consents({ servers }: { servers: readonly McpServerView[] }): JSX.Element | null {
  const [putOff, setPutOff] = useState<readonly string[]>([]);
  const [server, ...others] = servers.filter(
    ({ state, name }) => state === 'needs_consent' && !putOff.includes(name),
  );
  if (!server) return null;
  const { name, origin, fingerprint } = server;
  return (
    <Card key={name + fingerprint} icon="plug" title={`Allow the MCP server “${revealed(name)}”?`}>
      <p>This workspace asks for it, in {revealed(origin)}:</p>
      <Launch server={server} />
      <p class="caption">
        A command runs with all your rights; an address is sent what the model passes to its tools. You are
        asked again if this changes.
      </p>
      <div class="buttons">
        <Button primary onClick={() => post({ type: 'mcp.allow', server: name, fingerprint })}>
          Allow
        </Button>
        <Button onClick={() => post({ type: 'mcp.deny', server: name })}>Don’t allow</Button>
        <Button onClick={() => setPutOff([...putOff, name])}>Not now</Button>
      </div>
      {others.length > 0 && <p class="caption">{plural(others.length, 'more server')} to decide on.</p>}
    </Card>
  );
}

/** Whole, however long: what is agreed to is never out of sight. */
export function Launch({ server: { launch } }: { server: McpServerView }): JSX.Element {
  return (
    <pre class="command launch">
      {launch.map((line, index) => (
        <div key={index}>{revealed(line)}</div>
      ))}
    </pre>
  );
}
