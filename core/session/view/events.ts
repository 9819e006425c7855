/** The events that scripts and the library's callers are promised. The log's own may change in any release. */
import type { Item } from '../../context/item';
import type { LoggedEvent } from '../../machine/events';
import type { Session } from '../session';
import type { TaskResult } from './types';

export type SessionEvent =
  | { type: 'text'; text: string }
  | { type: 'call.decided'; id: string; name: string; arguments: Record<string, unknown> }
  | { type: 'call.invalid'; reason: string }
  | { type: 'call.finished'; id: string; name: string; label: string; ok: boolean }
  | ({ type: 'result' } & TaskResult);

export function callEventsOf(event: LoggedEvent): SessionEvent[] {
  if (event.type === 'reply.received') {
    return [
      ...event.calls.map(({ id, name, arguments: args }): SessionEvent => {
        return { type: 'call.decided', id, name, arguments: args };
      }),
      ...event.invalid.map((reason): SessionEvent => ({ type: 'call.invalid', reason })),
    ];
  }
  if (event.type !== 'call.finished') return [];
  return event.items
    .filter(({ kind }) => kind === 'tool_result')
    .map(({ source, label, metadata }) => ({
      type: 'call.finished',
      id: event.id,
      name: source,
      label,
      ok: !metadata.failed,
    }));
}

/** Tells of the calls, and of each new piece of a reply's text. Returns how to stop. */
export function follow(session: Session, listener: (event: SessionEvent) => void): () => void {
  let said = '';
  function extend(blocks: readonly string[]): void {
    // Trimmed as the finished reply is, so that it extends what was streamed.
    const whole = blocks.map((block) => block.trim()).join('\n\n');
    if (whole.length <= said.length || !whole.startsWith(said)) return;
    const text = whole.slice(said.length);
    said = whole;
    listener({ type: 'text', text });
  }
  return session.subscribe((update) => {
    if (update.kind === 'activity')
      extend((session.activity?.blocks ?? []).flatMap(({ kind, text }) => (kind === 'text' ? [text] : [])));
    if (update.kind !== 'events') return;
    for (const event of update.events) {
      if (event.type === 'request.sent') said = '';
      if (event.type === 'reply.received') extend(event.items.filter(isAnswer).map(({ content }) => content));
      for (const each of callEventsOf(event)) listener(each);
    }
  });
}

function isAnswer({ kind, source }: Item): boolean {
  return kind === 'assistant' && source === 'model';
}
