import './timeline.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Actor, TimelineEntry } from '../../core/internal';
import { ACTORS, plural } from '../format';
import { post } from '../host';
import { Icon, IconButton } from '../ui/icon';
import { useWindow } from '../ui/use-window';

const ICONS: Record<Actor, string> = { user: 'account', model: 'chip', runtime: 'gear' };
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** The event log, newest first. */
export function Timeline({ entries }: { entries: readonly TimelineEntry[] }): JSX.Element {
  if (entries.length > 0) return <Events entries={entries} />;
  return (
    <div class="blank">
      <Icon name="history" />
      <p>Every event of the session will be listed here. You can open any request, or fork from any point.</p>
    </div>
  );
}

function Events({ entries }: { entries: readonly TimelineEntry[] }): JSX.Element {
  const [requestsOnly, setRequestsOnly] = useState(false);
  const listed = requestsOnly ? entries.filter((entry) => entry.isRequest) : entries;
  const { scroller, spacing, start, end } = useWindow(listed.length, 'timelineScroll');
  const shown = listed.slice(listed.length - end, listed.length - start).reverse();

  return (
    <div class="timeline">
      <div class="toolbar line">
        <span class="caption clip">
          {plural(listed.length, requestsOnly ? 'request' : 'event')}, newest first
        </span>
        <span class="icon-buttons">
          <IconButton
            icon="filter"
            label="Requests only"
            text="Requests"
            pressed={requestsOnly}
            onClick={() => setRequestsOnly(!requestsOnly)}
          />
        </span>
      </div>
      <div class="events" ref={scroller}>
        <ol aria-label="Events" style={spacing}>
          {shown.map((entry, offset) => (
            <li
              key={entry.seq}
              data-actor={entry.actor}
              aria-posinset={start + offset + 1}
              aria-setsize={listed.length}
            >
              <EventRow entry={entry} />
            </li>
          ))}
        </ol>
      </div>
    </div>
  );
}

function EventRow({
  entry: { seq, at, actor, type, summary, isRequest },
}: {
  entry: TimelineEntry;
}): JSX.Element {
  return (
    <>
      <span class="event-node">
        <Icon name={isRequest ? 'arrow-up' : ICONS[actor]} />
      </span>
      <span class="clip" title={summary}>
        <strong>{type.replace(/[._]/g, ' ')}</strong> {summary}
      </span>
      <span class="event-about caption clip">
        {seq} · {TIME.format(new Date(at))} · {ACTORS[actor]}
      </span>
      <span class="icon-buttons">
        <IconButton
          icon="git-branch"
          label={`Fork from event ${seq}`}
          onClick={() => post({ type: 'session.fork', seq })}
        />
        {isRequest && (
          <IconButton
            icon="json"
            label={`Open the request of event ${seq}`}
            onClick={() => post({ type: 'request.past', seq })}
          />
        )}
      </span>
    </>
  );
}
