import type { LogWriter } from '../durability/event-log';
import { ReinsError } from '../errors';
import type { LoggedEvent, SessionEvent } from './events';
import { fold } from './fold';
import type { State } from './state';
import type { Activity } from './views';

export type Update =
  | { readonly kind: 'events'; readonly events: readonly LoggedEvent[] }
  | { readonly kind: 'activity' }
  /** Of a check or a shell command. */
  | { readonly kind: 'output'; readonly text: string };

/** The only way in which a session's state changes: write to the log, fold, tell the listeners. */
export class Recorder {
  private current: State;
  private live: Activity | undefined;
  private sealed = false;
  private readonly listeners = new Set<(update: Update) => void>();

  /** With no log, events change only this copy: for looking at a session that another process holds. */
  constructor(
    state: State,
    private readonly log: LogWriter | undefined,
  ) {
    this.current = state;
  }

  get state(): State {
    return this.current;
  }

  get activity(): Activity | undefined {
    return this.live;
  }

  record(...events: readonly SessionEvent[]): void {
    if (events.length === 0) return;
    if (this.sealed) throw new ReinsError('session_closed', 'The session is closed.', 'Open it again.');
    const lines = linesOf(events, this.current.seq);
    this.log?.append(lines);
    // Folding what was written, not what was meant, keeps the live state equal to a replayed one.
    const logged = lines.map((line) => JSON.parse(line) as LoggedEvent);
    this.current = fold(this.current, logged);
    this.tell({ kind: 'events', events: logged });
  }

  /** Makes all that was recorded survive a power cut. */
  sync(): void {
    this.log?.sync();
  }

  /** The lock is about to be given up, so nothing more may be written. */
  seal(): void {
    this.sealed = true;
  }

  show(activity: Activity | undefined): void {
    this.live = activity;
    this.tell({ kind: 'activity' });
  }

  tell(update: Update): void {
    for (const listener of this.listeners) listener(update);
  }

  subscribe(listener: (update: Update) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }
}

export function linesOf(events: readonly SessionEvent[], afterSeq: number): string[] {
  const at = new Date().toISOString();
  return events.map((event, index) => JSON.stringify({ seq: afterSeq + index + 1, at, ...event }));
}
