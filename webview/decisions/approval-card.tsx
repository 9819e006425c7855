import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Question } from '../../core/internal';
import { revealed } from '../format';
import { send } from '../host';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';
import { DropForm } from './drop-form';

interface ApprovalProps {
  readonly call: string;
  readonly question: Exclude<Question, { kind: 'review' }>;
}

export function ApprovalCard({ call, question }: ApprovalProps): JSX.Element {
  const [declining, setDeclining] = useState(false);
  const { fingerprint, cautions } = question;
  const check = question.kind === 'check' ? question : undefined;

  return (
    <Card
      icon={check ? 'beaker' : 'terminal'}
      title={check ? `Run the check “${check.name}”?` : 'Run a shell command?'}
    >
      <pre class="command">{revealed(question.command)}</pre>
      {check?.expansion && (
        <>
          <p class="caption">which runs</p>
          <pre class="command">{revealed(check.expansion)}</pre>
        </>
      )}
      {check && (
        <p class="caption">
          in {check.cwd === '' || check.cwd === '.' ? 'the workspace folder' : revealed(check.cwd)}
        </p>
      )}
      {cautions.map((caution) => (
        <Callout key={caution} tone="warning" text={caution} />
      ))}
      {declining ? (
        <DropForm call={call} action="Decline" onClose={() => setDeclining(false)} />
      ) : (
        <div class="buttons">
          <Button primary onClick={() => send({ type: 'approve', fingerprint })}>
            Run once
          </Button>
          {check && (
            <Button onClick={() => send({ type: 'approve', fingerprint, standing: true })}>
              Allow for this task
            </Button>
          )}
          <Button onClick={() => setDeclining(true)}>Decline…</Button>
        </div>
      )}
    </Card>
  );
}
