import type { JSX } from 'preact';
import type { ContextView } from '../../core/internal';
import { count, duration } from '../format';
import { post } from '../host';
import { IconButton } from '../ui/icon';

/** The last request as the server measured it, and what the next will cost. */
export function Requests({ context: { lastRequest, cacheBreak } }: { context: ContextView }): JSX.Element {
  return (
    <section class="requests" aria-label="Requests">
      {lastRequest && (
        <dl>
          <dt>Last</dt>
          <dd title={speedOf(lastRequest)}>{measures(lastRequest)}</dd>
          <dt>Next</dt>
          <dd data-tone={cacheBreak ? 'warning' : undefined} title={cacheBreak?.cause}>
            {cacheBreak ? `breaks the cache: ${rereading(cacheBreak)}` : 'extends it, so the cache holds'}
          </dd>
        </dl>
      )}
      <div class="request-buttons">
        <IconButton
          icon="json"
          label="Show next request"
          text="Show next request"
          onClick={() => post({ type: 'request.next' })}
        />
        <IconButton
          icon="diff"
          label="Diff against the last request"
          text="Diff"
          disabled={!lastRequest}
          onClick={() => post({ type: 'request.diff' })}
        />
      </div>
    </section>
  );
}

type LastRequest = NonNullable<ContextView['lastRequest']>;

function measures({ estimated, reported, cached }: LastRequest): string {
  const figures = [
    `${count(estimated)} estimated`,
    reported === null ? 'none reported' : `${count(reported)} reported`,
  ];
  return [...figures, ...(cached ? [`${count(cached)} cached`] : [])].join(' · ');
}

function speedOf({ speed: { read, write } }: LastRequest): string | undefined {
  return read && write ? `Read ${count(read)} and wrote ${count(write)} tokens a second` : undefined;
}

export function rereading({ tokens, seconds }: NonNullable<ContextView['cacheBreak']>): string {
  return `${count(tokens)} tokens to re-read${seconds === null ? '' : `, ${duration(seconds)}`}`;
}
