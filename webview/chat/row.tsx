import type { JSX } from 'preact';
import type { TranscriptRow } from '../../core/internal';
import { ACTORS, legible, plural } from '../format';
import { post } from '../host';
import { Markdown } from '../markdown/markdown';
import { ArgumentList } from '../ui/argument-list';
import { Callout } from '../ui/callout';
import { FileLink, targetOf } from '../ui/file-link';
import { Fold } from '../ui/fold';
import { Icon } from '../ui/icon';
import { Result } from './result';
import { subjectOf, toolIcon, toolTitle } from '../tools';

type RowOf<Kind extends TranscriptRow['kind']> = Extract<TranscriptRow, { kind: Kind }>;

export function Row({ row }: { row: TranscriptRow }): JSX.Element {
  switch (row.kind) {
    case 'user':
      return (
        <article class="user-message" aria-label="You">
          {row.text}
        </article>
      );
    case 'answer':
      return row.superseded ? (
        <Superseded text={row.text} why={row.superseded} />
      ) : (
        <Answer text={row.text} ungrounded={row.ungrounded} unknown={row.unknown} />
      );
    case 'reasoning':
      return <Aside icon="lightbulb" title="Reasoning" text={row.text} />;
    case 'note':
      return <Aside icon="note" title="Note" text={row.text} />;
    case 'sources':
      return (
        <>
          <Sources sources={row.sources} />
          {row.sources.map(
            ({ item, sent, warning }) =>
              sent && warning && <Callout key={item} tone="warning" text={warning} />,
          )}
        </>
      );
    case 'call':
      return <Call call={row} />;
    case 'result':
      return <Result result={row.result} lead={row.lead} />;
  }
}

export function Answer({
  text,
  ungrounded,
  unknown,
}: { text: string } & Pick<TranscriptRow, 'ungrounded' | 'unknown'>): JSX.Element {
  return (
    <article
      class="answer"
      aria-label={ungrounded ? 'Ungrounded answer' : 'Answer'}
      data-ungrounded={ungrounded}
    >
      {ungrounded && (
        <p class="line caption">
          <Icon name="warning" tone="warning" />
          <span data-tone="warning">Ungrounded: do not rely on this</span>
        </p>
      )}
      <Markdown text={text} unknown={unknown} />
    </article>
  );
}

function Superseded({ text, why }: { text: string; why: string }): JSX.Element {
  return (
    <Fold summary={<Summary icon="history" title="Superseded answer" detail={why} />}>
      <div class="muted">
        <Markdown text={text} />
      </div>
    </Fold>
  );
}

const PREVIEW_LENGTH = 120;

export function Aside({ icon, title, text }: { icon: string; title: string; text: string }): JSX.Element {
  return (
    <Fold summary={<Summary icon={icon} title={title} detail={text.slice(0, PREVIEW_LENGTH)} />}>
      <p class="aside-text">{legible(text.trim())}</p>
    </Fold>
  );
}

function Summary({ icon, title, detail }: { icon: string; title: string; detail: string }): JSX.Element {
  return (
    <>
      <Icon name={icon} />
      <span class="fold-title">{title}</span>
      <span class="clip muted">{legible(detail)}</span>
    </>
  );
}

function Sources({ sources }: Pick<RowOf<'sources'>, 'sources'>): JSX.Element {
  const sent = sources.filter((source) => source.sent);
  const left = sources.length - sent.length;
  const detail = left > 0 ? `${left} more left out` : sent.map(({ label }) => label).join(', ');
  return (
    <Fold summary={<Summary icon="code" title={plural(sent.length, 'source')} detail={detail} />}>
      <ul class="sources">
        {sources.map(({ item, label, reason, sent, at }) => (
          <li key={item} data-sent={sent}>
            {at ? (
              <FileLink to={targetOf(at)}>{label}</FileLink>
            ) : (
              <button type="button" class="link" onClick={() => post({ type: 'item.open', item })}>
                {legible(label)}
              </button>
            )}
            <p class="caption">{sent ? reason : `Not sent: ${reason}`}</p>
          </li>
        ))}
      </ul>
    </Fold>
  );
}

function Call({ call }: { call: RowOf<'call'> }): JSX.Element {
  const { name, status, result } = call;
  const summary = (
    <>
      <Summary icon={toolIcon(name)} title={toolTitle(name)} detail={subjectOf(call)} />
      {call.superseded && <span class="badge caption">superseded</span>}
      {status === 'failed' && <Icon name="error" tone="error" label="Failed" />}
      {status === 'pending' && <Icon name="circle-large" label="Not finished" />}
    </>
  );
  return (
    <Fold summary={summary}>
      <ArgumentList values={call.arguments} />
      {result && (
        <pre class="output" tabIndex={0} role="group" aria-label="Output">
          {legible(result.text)}
        </pre>
      )}
      <p class="caption">
        <code>{legible(name)}</code>, called by {ACTORS[call.actor]}.{' '}
        {result && (
          <button type="button" class="link" onClick={() => post({ type: 'item.open', item: result.item })}>
            Open the whole result
          </button>
        )}
      </p>
    </Fold>
  );
}
