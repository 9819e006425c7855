import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Question, ReviewView } from '../../core/internal';
import { plural } from '../format';
import { post, send } from '../host';
import { reviewWords } from '../review-words';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Button } from '../ui/toolkit';
import { FileDiff, type Judge } from './file-diff';

interface ReviewProps {
  readonly call: string;
  readonly question: Extract<Question, { kind: 'review' }>;
  readonly review: ReviewView;
  /** False for a change that the user asked Reins itself for, such as saving a plan. */
  readonly hasModel: boolean;
}

/** With more files than this, each starts folded. */
const FEW_FILES = 6;
const FEW_PROBLEMS = 8;

export function ReviewCard({
  call,
  question,
  review: { files, verdicts },
  hasModel,
}: ReviewProps): JSX.Element {
  const [typed, setTyped] = useState('');
  const { fingerprint, unsaved, tests, written } = question;
  const words = reviewWords(written);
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
  const accept = `${words.accept} ${Object.values(verdicts).includes('rejected') ? 'the rest' : 'all'}`;
  const drop = (): void => send({ type: 'call.drop', call, reason });

  return (
    <Card
      icon="diff-multiple"
      title="Review"
      aside={
        <span class="caption">
          {plural(files.length, 'file')}, {written ? 'already written' : 'not written yet'}
        </span>
      }
    >
      {written && (
        <p class="caption">
          These edits are in your files. What you take back leaves them when the review ends.
        </p>
      )}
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
          words={words}
          judge={judge}
        />
      ))}
      <Doubts question={question} />
      <input
        class="field"
        aria-label="What should change"
        placeholder="What should change? (optional)"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={({ key, isComposing }) => key === 'Enter' && !isComposing && reason && drop()}
      />
      {reason && <p class="caption">“Revise” keeps these edits, and the model works on from them.</p>}
      <div class="buttons">
        <Button primary={!reason} onClick={() => send({ type: 'approve', fingerprint })}>
          {unsaved.length > 0 ? 'Save and apply' : accept}
        </Button>
        <Button primary={reason !== undefined} onClick={drop}>
          {reason ? 'Revise' : `${words.reject} all`}
        </Button>
        <Button onClick={() => post({ type: 'review.open' })}>Open diff</Button>
      </div>
      {hasModel && !written && unsaved.length === 0 && (
        <p class="caption">
          <button
            type="button"
            class="link"
            onClick={() => send({ type: 'approve', fingerprint, standing: true })}
          >
            Accept edits for this task
          </button>{' '}
          writes these and any further ones, with one review of them at the end.
        </p>
      )}
    </Card>
  );
}

/** What speaks against the change, and what could not be checked. */
function Doubts({
  question: { cautions, problems = [], unchecked = [] },
}: Pick<ReviewProps, 'question'>): JSX.Element {
  return (
    <>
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
    </>
  );
}
