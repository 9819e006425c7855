import type { JSX } from 'preact';
import { plural, revealed } from '../format';
import { post } from '../host';
import type { CommitDraft } from '../messages';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { FileLink } from '../ui/file-link';
import { Button } from '../ui/toolkit';

export interface CommitProps {
  readonly draft: CommitDraft;
  readonly onChange: (draft: CommitDraft | null) => void;
}

/** It stays until the commit is made, so that a hook's refusal costs no message. */
export function CommitCard({ draft, onChange }: CommitProps): JSX.Element {
  const { paths, cautions, message } = draft;
  return (
    <Card
      icon="git-commit"
      title="Commit"
      aside={<span class="caption">{plural(paths.length, 'file')}, and nothing else</span>}
    >
      <ul class="facts" aria-label="Files to commit">
        {paths.map((path) => (
          <li key={path}>
            <FileLink to={{ path }}>{revealed(path)}</FileLink>
          </li>
        ))}
      </ul>
      {cautions.map((caution) => (
        <Callout key={caution} tone="warning" text={caution} />
      ))}
      <div class="text-form">
        <textarea
          class="field"
          aria-label="Commit message"
          placeholder="Commit message"
          value={message}
          onInput={(event) => onChange({ ...draft, message: event.currentTarget.value })}
        />
        <div class="buttons">
          <Button primary onClick={() => post({ type: 'commit.make', draft })}>
            Commit
          </Button>
          <Button onClick={() => onChange(null)}>Cancel</Button>
        </div>
      </div>
    </Card>
  );
}
