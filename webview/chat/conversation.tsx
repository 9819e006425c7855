import './chat.css';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { StatusView, TranscriptRow } from '../../core/internal';
import { CommitCard, type CommitProps } from '../decisions/commit-card';
import { Consents } from '../decisions/consent-card';
import { Decision } from '../decisions/decision';
import { faultsOf, plural } from '../format';
import { post } from '../host';
import { Icon } from '../ui/icon';
import { Button } from '../ui/toolkit';
import { hasOpenTask, type View } from '../view';
import { LiveReply } from './live-reply';
import { NextActions } from './next-actions';
import { Row } from './row';
import { SetupCard } from './setup-card';
import { useFollow } from './use-follow';
import { Warnings } from './warnings';
import { Welcome } from './welcome';

/** A long session opens on its last rows, so that opening it costs no more than a short one. */
const PAGE = 200;

interface ConversationProps {
  readonly view: View;
  readonly commit?: CommitProps;
  readonly onInspect: () => void;
}

export function Conversation({ view, commit, onInspect }: ConversationProps): JSX.Element {
  const { rows, status, activity, setup } = view;
  const [skipped, setSkipped] = useState<number>();
  const from = skipped ?? Math.max(0, Math.floor(rows.length / PAGE) - 1) * PAGE;
  const scroller = useFollow(rows.findLast((row) => row.kind === 'user')?.id);
  const log = useMemo(
    () => rows.slice(from).map((row) => <StableRow key={row.id} row={row} />),
    [rows, from],
  );

  return (
    <div class="conversation" ref={scroller}>
      <div class="conversation-content">
        {rows.length === 0 && <Welcome mode={view.mode} place={view.place} brief={setup.kind !== 'ready'} />}
        {from > 0 && (
          <Button
            onClick={() => setSkipped(Math.max(0, from - PAGE))}
          >{`Show earlier (${plural(from, 'row')})`}</Button>
        )}
        <div class="log" role="log" aria-label="Conversation">
          {log}
        </div>
        {status && activity && <LiveReply activity={activity} status={status} />}
        {status && <Decision status={status} onPrune={onInspect} />}
        {status &&
          (commit?.draft.session === status.id && !hasOpenTask(status) ? (
            <CommitCard {...commit} />
          ) : (
            <NextActions status={status} view={view} />
          ))}
        {status && <Queued status={status} />}
        <SetupCard setup={setup} models={view.models} remote={view.place.remote} />
        {setup.kind === 'ready' && <Hindrances view={view} onInspect={onInspect} />}
      </div>
    </div>
  );
}

/** What holds the model or the workspace's additions back. None of it stops a task, so it keeps out of the way of one. */
function Hindrances({ view, onInspect }: { view: View; onInspect: () => void }): JSX.Element | null {
  if (hasOpenTask(view.status)) return null;
  const { servers, problems } = view.additions;
  return (
    <>
      <Warnings icon="chip" title="About this model" warnings={view.warnings}>
        <Button onClick={() => post({ type: 'setup.retry' })}>Check again</Button>
      </Warnings>
      <Warnings
        icon="extensions"
        title="Not loaded"
        warnings={[...problems.skills, ...problems.servers, ...faultsOf(servers)]}
      >
        <Button onClick={onInspect}>Inspect</Button>
      </Warnings>
      <Consents servers={servers} />
    </>
  );
}

/** Patches keep unchanged rows identical, and Preact skips an element that it has seen before. */
function StableRow({ row }: { row: TranscriptRow }): JSX.Element {
  return useMemo(() => <Row row={row} />, [row]);
}

function Queued({ status }: { status: StatusView }): JSX.Element {
  return (
    <>
      {status.queued.map((text, index) => (
        <div key={index} class="user-message queued">
          {text}
          <p class="caption">
            <Icon name="history" /> Queued for the next request
          </p>
        </div>
      ))}
    </>
  );
}
