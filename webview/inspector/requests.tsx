import type { JSX } from 'preact';
import type { ContextView } from '../../core/internal';
import { count, duration, rate } from '../format';
import { post } from '../host';
import { Icon, IconButton } from '../ui/icon';

export type CacheBreak = NonNullable<ContextView['cacheBreak']>;
type LastRequest = NonNullable<ContextView['lastRequest']>;

/** The last request as the server measured it, and what the next will cost. */
export function Requests({ context: { lastRequest, cacheBreak } }: { context: ContextView }): JSX.Element {
  return (
    <section class="requests" aria-label="Requests">
      {lastRequest && <Measures last={lastRequest} />}
      {lastRequest && <Speeds speed={lastRequest.speed} />}
      {lastRequest && (
        <p class="line caption" title={cacheBreak?.cause}>
          <Icon name={cacheBreak ? 'zap' : 'check'} tone={cacheBreak ? 'warning' : 'good'} />
          <span class="clip">
            {cacheBreak ? `Next: ${rereading(cacheBreak)}` : 'Next: extends the last request'}
          </span>
        </p>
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

function Measures({ last }: { last: LastRequest }): JSX.Element {
  const figures = { 'Last estimate': last.estimated, Reported: last.reported, Cached: last.cached };
  return (
    <dl class="measures">
      {Object.entries(figures).map(([name, tokens]) => (
        <div key={name}>
          <dt class="caption">{name}</dt>
          <dd>{tokens === null ? '–' : count(tokens)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Speeds({ speed: { read, write } }: Pick<LastRequest, 'speed'>): JSX.Element | null {
  const known = [read && `Reads ${rate(read)}`, write && `Writes ${rate(write)}`].filter(Boolean);
  return known.length > 0 ? <p class="caption">{known.join(' · ')}</p> : null;
}

export function rereading({ tokens, seconds }: CacheBreak): string {
  return `re-reads ${count(tokens)} tokens${seconds === null ? '' : ` in ${duration(seconds)}`}`;
}
