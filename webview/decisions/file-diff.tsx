import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileReview, Hunk, ReviewView } from '../../core/internal';
import { plural, revealed } from '../format';
import { post } from '../host';
import type { ReviewWords } from '../review-words';
import { Fold } from '../ui/fold';
import { Icon, IconButton } from '../ui/icon';

type Verdict = ReviewView['verdicts'][string];
export type Judge = (hunks: readonly Hunk[], verdict: Verdict) => void;

interface FileDiffProps {
  readonly file: FileReview;
  readonly verdicts: ReviewView['verdicts'];
  readonly tags: readonly string[];
  readonly startOpen: boolean;
  readonly words: ReviewWords;
  readonly judge: Judge;
}

const ICONS: Record<FileReview['kind'], string> = {
  created: 'diff-added',
  changed: 'diff-modified',
  deleted: 'diff-removed',
  moved: 'diff-renamed',
};

export function FileDiff({ file, verdicts, tags, startOpen, words, judge }: FileDiffProps): JSX.Element {
  const { path, hunks } = file;
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const [verdict, ...others] = new Set(hunks.map(({ id }) => verdicts[id]));
  const summary = (
    <>
      <Icon name={ICONS[file.kind]} label={file.kind} />
      <span class="diff-path">{revealed(path)}</span>
      <span class="caption" data-tone="good">
        +{lines.filter((line) => line.startsWith('+')).length}
      </span>
      <span class="caption" data-tone="error">
        −{lines.filter((line) => line.startsWith('-')).length}
      </span>
    </>
  );
  const actions = (
    <span class="icon-buttons">
      <IconButton
        icon="go-to-file"
        label={`Open the diff of ${path}`}
        onClick={() => post({ type: 'review.open', path })}
      />
      <Verdicts
        subject={path}
        words={words}
        verdict={others.length === 0 ? verdict : undefined}
        onJudge={(given) => judge(hunks, given)}
      />
    </span>
  );
  const notes = [...(file.movedFrom ? [`moved from ${revealed(file.movedFrom)}`] : []), ...tags];

  return (
    <div class="file-diff">
      <Fold summary={summary} actions={actions} startOpen={startOpen}>
        {notes.length > 0 && <p class="hunk-head caption">{notes.join(' · ')}</p>}
        {hunks.map((hunk, index) => {
          const given = verdicts[hunk.id];
          return (
            <div key={hunk.id} class="hunk" data-verdict={given}>
              <div class="hunk-head caption">
                Line {Math.max(1, hunk.oldStart)}
                {given && ` · ${words[given].toLowerCase()}`}
                <span class="icon-buttons">
                  <Verdicts
                    subject={`hunk ${index + 1} of ${path}`}
                    words={words}
                    verdict={given}
                    onJudge={(next) => judge([hunk], next)}
                  />
                </span>
              </div>
              <Lines lines={hunk.lines} />
            </div>
          );
        })}
      </Fold>
    </div>
  );
}

interface VerdictsProps {
  readonly subject: string;
  readonly words: ReviewWords;
  readonly verdict: Verdict | undefined;
  readonly onJudge: (verdict: Verdict) => void;
}

function Verdicts({ subject, words, verdict, onJudge }: VerdictsProps): JSX.Element {
  return (
    <>
      <IconButton
        icon="check"
        label={`${words.accept} ${subject}`}
        pressed={verdict === 'accepted'}
        onClick={() => onJudge('accepted')}
      />
      <IconButton
        icon="close"
        label={`${words.reject} ${subject}`}
        pressed={verdict === 'rejected'}
        onClick={() => onJudge('rejected')}
      />
    </>
  );
}

const FIRST_LINES = 40;

function Lines({ lines }: { lines: readonly string[] }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const shown = whole ? lines : lines.slice(0, FIRST_LINES);
  return (
    <>
      <pre>
        {shown.map((line, index) => (
          <div key={index} data-sign={line[0]}>
            {revealed(line)}
          </div>
        ))}
      </pre>
      {shown.length < lines.length && (
        <button type="button" class="link hunk-head" onClick={() => setWhole(true)}>
          Show {plural(lines.length - shown.length, 'more line')}
        </button>
      )}
    </>
  );
}
