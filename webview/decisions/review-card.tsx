import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Question, ReviewView } from '../../core/internal';
import { plural } from '../format';
import { post, send } from '../host';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';
import { FileDiff, type Judge } from './file-diff';

interface ReviewProps {
  readonly call: string;
  readonly question: Extract<Question, { kind: 'review' }>;
  readonly review: ReviewView;
}

/** With more files than this, each starts folded. */
const FEW_FILES = 6;
const FEW_PROBLEMS = 8;

export function ReviewCard({ call, question, review: { files, verdicts } }: ReviewProps): JSX.Element {
  const [typed, setTyped] = useState('');
  const { fingerprint, cautions, unsaved, tests, problems = [], unchecked = [] } = question;
  const reason = typed.trim() || undefined;
  const judge: Judge = (hunks, verdict) => {
    send({
      type: 'review.judge',
      hunks: hunks.map(({ id }) => id),
      verdict,
      ...(verdict === 'rejected' && { reason }),
    });
    if (verdict === 'rejected') setTyped('');
  };
  const accept = Object.values(verdicts).includes('rejected') ? 'Accept the rest' : 'Accept all';

  return (
    <Card
      icon="diff-multiple"
      title="Review"
      aside={<span class="caption">{plural(files.length, 'file')}, not written yet</span>}
    >
      {files.map((file) => (
        <FileDiff
          key={file.path}
          file={file}
          verdicts={verdicts}
          tags={[
            ...(tests.includes(file.path) ? ['a test'] : []),
            ...(unsaved.includes(file.path) ? ['has unsaved edits'] : []),
          ]}
          startOpen={files.length <= FEW_FILES}
          judge={judge}
        />
      ))}
      {cautions.map((caution) => (
        <Callout key={caution} tone="warning" text={caution} />
      ))}
      {problems.slice(0, FEW_PROBLEMS).map(({ path, line, message, text }, index) => (
        <Callout key={index} tone="error" text={`${path}:${line}: ${message}`} detail={text} />
      ))}
      {problems.length > FEW_PROBLEMS && <p class="caption">And {problems.length - FEW_PROBLEMS} more.</p>}
      {unchecked.map((why) => (
        <Callout key={why} tone="info" text={why} />
      ))}
      <input
        class="field"
        aria-label="Reason for rejecting"
        placeholder="Reason, if you reject (optional)"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <div class="buttons">
        <Button primary onClick={() => send({ type: 'approve', fingerprint })}>
          {unsaved.length > 0 ? 'Save and apply' : accept}
        </Button>
        <Button onClick={() => send({ type: 'call.drop', call, reason })}>Reject all</Button>
        <Button onClick={() => post({ type: 'review.open' })}>Open diff</Button>
      </div>
    </Card>
  );
}
