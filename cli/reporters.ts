/** Showing a task as it runs: as JSON lines for a script, or as text for a person. */
import {
  type Activity,
  type LoggedEvent,
  resultLines,
  type Session,
  type TaskResult,
} from '../core/internal';
import { err, out, printJson } from './terminal';

export interface Reporter {
  finish(result: TaskResult): void;
}

export function jsonReporter(session: Session): Reporter {
  printJson({ type: 'session', session: session.id });
  session.subscribe((update) => {
    if (update.kind === 'events') for (const line of update.events.flatMap(jsonLinesOf)) printJson(line);
  });
  return { finish: (result) => printJson({ type: 'result', ...result }) };
}

/** These lines are a promise to scripts; the log's own events are not. */
function jsonLinesOf(event: LoggedEvent): object[] {
  if (event.type === 'reply.received') {
    return [
      ...event.calls.map(({ id, name, arguments: args }) => ({
        type: 'call.decided',
        id,
        name,
        arguments: args,
      })),
      ...event.invalid.map((reason) => ({ type: 'call.invalid', reason })),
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

export function textReporter(session: Session): Reporter {
  // A pipe gets the answer once it is final; only a terminal sees it grow.
  const live = out.isTerminal ? new LiveReply() : undefined;
  const clock = setInterval(() => live?.show(session.activity), 80).unref();
  session.subscribe((update) => {
    if (update.kind === 'output') err.write(update.text, 'dim');
    if (update.kind !== 'events') return;
    for (const event of update.events) {
      if (event.type === 'reply.received' || event.type === 'request.abandoned') live?.end(event.items);
      for (const line of progressOf(event)) err.line(line, 'dim');
    }
  });
  return {
    finish(result) {
      clearInterval(clock);
      if (!live && result.answer) out.line(result.answer);
      const [first, ...rest] = resultLines(result);
      err.line(
        `${result.status}: ${first}`,
        result.status === 'done' ? 'green' : result.status === 'failed' ? 'red' : 'yellow',
      );
      for (const line of rest) err.line(line, 'dim');
      err.line(`Session ${result.session}${NEXT_STEP[result.status]?.(result.session) ?? ''}`, 'dim');
    },
  };
}

const NEXT_STEP: Partial<Record<TaskResult['status'], (id: string) => string>> = {
  ready: (id) => `; "reins resume ${id}" runs the calls.`,
  needs_approval: (id) => `; "reins resume ${id}" in a terminal asks again.`,
};

function progressOf(event: LoggedEvent): string[] {
  if (event.type === 'reply.received') {
    return [
      ...event.calls.map(({ name, arguments: args }) => `→ ${name} ${JSON.stringify(args).slice(0, 200)}`),
      ...event.invalid.map((reason) => `✗ ${reason}`),
    ];
  }
  if (event.type !== 'call.finished') return [];
  return event.items.flatMap(({ kind, source, label, content, state, metadata }) => {
    if (kind === 'tool_result')
      return [metadata.failed ? `✗ ${source}: ${content.split('\n', 1)[0]}` : `✓ ${source} ${label}`];
    return state === 'active' && kind !== 'note' ? [`+ ${label}`] : [];
  });
}

/** Writes a growing reply, and before it begins, how long it has been awaited. */
class LiveReply {
  private written = { reasoning: '', text: '' };
  private waiting = false;

  show(activity: Activity | undefined): void {
    if (!activity) return;
    const { blocks, progress, startedAt } = activity;
    if (blocks.length > 0) return this.extend(blocks);
    const read = progress ? `, read ${progress.processed} of ${progress.total} tokens` : '';
    err.status(`Waiting ${Math.round((Date.now() - startedAt) / 1000)} s${read} (Ctrl-C stops)`);
    this.waiting = true;
  }

  end(items: readonly { kind: string; source: string; content: string }[]): void {
    const said = items.filter(({ source, kind }) => source === 'model' && kind !== 'tool_call');
    this.extend(
      said.map(({ kind, content }) => ({ kind: kind === 'reasoning' ? kind : 'text', text: content })),
    );
    if (this.written.reasoning || this.written.text) out.line();
    this.written = { reasoning: '', text: '' };
  }

  private extend(blocks: Activity['blocks']): void {
    if (this.waiting) err.status('');
    this.waiting = false;
    for (const kind of ['reasoning', 'text'] as const) {
      const whole = blocks
        .flatMap((block) => (block.kind === kind ? [block.text] : []))
        .join('\n\n')
        .trimEnd();
      const before = this.written[kind];
      if (whole === before || whole === '') continue;
      const startsAnew =
        before === '' ? kind === 'text' && this.written.reasoning !== '' : !whole.startsWith(before);
      out.write(
        startsAnew ? `\n${whole}` : whole.slice(before.length),
        kind === 'reasoning' ? 'dim' : undefined,
      );
      this.written[kind] = whole;
    }
  }
}
