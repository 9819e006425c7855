import { ReinsError } from '../base/errors';
import type { LogWriter } from '../durability/event-log';
import type { LoggedEvent, SessionEvent } from '../machine/events';
import { fold } from '../machine/fold';
import type { Activity } from '../machine/reply';
import type { State } from '../machine/state';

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
  /** Lines that are folded, and that the log had no room for. */
  private backlog: string[] = [];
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

  /** Whether the log holds every event of the state. */
  get isFlushed(): boolean {
    return this.backlog.length === 0;
  }

  /** If the log cannot take them, this throws and nothing changes, unless they tell what has already happened. */
  record(...events: readonly SessionEvent[]): void {
    if (events.some(isOutcome)) return this.keep(...events);
    if (events.length === 0) return;
    const lines = this.linesFor(events);
    this.flush();
    this.log?.append(lines);
    this.apply(lines);
  }

  /** Changes the state even if the log cannot be written. Nothing else is recorded until the log has caught up. */
  keep(...events: readonly SessionEvent[]): void {
    if (events.length === 0) return;
    const lines = this.linesFor(events);
    this.backlog.push(...lines);
    this.tryFlush();
    this.apply(lines);
  }

  /** Writes what was kept, or throws why it cannot. */
  flush(): void {
    if (this.isFlushed) return;
    this.log?.append(this.backlog);
    this.backlog = [];
  }

  /** Makes all that was recorded survive a power cut. */
  sync(): void {
    this.flush();
    this.log?.sync();
  }

  /**
   * The lock is about to be given up, so nothing more may be written. If the log still has no room,
   * it ends as after a crash, and the journal tells the next opening what became of a write.
   */
  seal(): void {
    this.tryFlush();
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

  private linesFor(events: readonly SessionEvent[]): string[] {
    if (this.sealed) throw new ReinsError('session_closed', 'The session is closed.', 'Open it again.');
    return stamped(events, this.current.seq).map((event) => JSON.stringify(event));
  }

  private tryFlush(): void {
    try {
      this.flush();
    } catch {
      // The next `record` or `flush` reports it.
    }
  }

  private apply(lines: readonly string[]): void {
    // Folding what was written, not what was meant, keeps the live state equal to a replayed one.
    const logged = lines.map((line) => JSON.parse(line) as LoggedEvent);
    this.current = fold(this.current, logged);
    this.tell({ kind: 'events', events: logged });
  }
}

/** The end of a request, a call or an undo. It is true whether or not the log has room for it. */
function isOutcome(event: SessionEvent): boolean {
  if (event.type === 'change.advanced')
    return event.steps.some(({ kind }) => kind === 'taken_back' || kind === 'put_back');
  if (event.type === 'call.finished') return event.actor === 'runtime';
  return event.type === 'reply.received' || event.type === 'request.abandoned';
}

export function stamped(events: readonly SessionEvent[], afterSeq: number): LoggedEvent[] {
  const at = new Date().toISOString();
  return events.map((event, index) => ({ seq: afterSeq + index + 1, at, ...event }));
}
