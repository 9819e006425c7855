/** Showing a task as it runs: as JSON lines for a script, or as text for a person. */
import { callEventsOf, findingLines, type Session, type TaskResult } from '../core/internal';
import type { Flags } from './arguments';
import { keyboard } from './input/keyboard';
import { activityText, speedText } from './show/activity';
import { LiveReply } from './show/live-reply';
import { inTurn, MaskedOutput } from './show/masked';
import { Progress, showResult } from './show/rows';
import { err, out, printJson, showStatus } from './terminal';

const REDRAW_MS = 60;

export interface Reporter {
  /** Stops following the session. */
  readonly close: () => void | Promise<void>;
  readonly report: (result: TaskResult) => void;
}

export function reporterFor(session: Session, { json }: Flags): Reporter {
  return json ? jsonReporter(session) : textReporter(session);
}

function jsonReporter(session: Session): Reporter {
  printJson({ type: 'session', session: session.id });
  return {
    close: session.subscribe((update) => {
      if (update.kind === 'events') for (const line of update.events.flatMap(callEventsOf)) printJson(line);
    }),
    report: (result) => printJson({ type: 'result', ...result }),
  };
}

function textReporter(session: Session): Reporter {
  // A pipe gets the answer once it is final; only a terminal sees it grow.
  const live = out.isTerminal ? new LiveReply() : undefined;
  const progress = new Progress(session.transcript());
  const logged = new MaskedOutput(session.masker);
  let last = { output: '', at: Date.now() };

  const clock = setInterval(() => {
    live?.extend(session.activity?.blocks ?? []);
    if (err.isCapable && !live?.isGrowing && !keyboard.isListening)
      showStatus(activityText(session, last.output, last.at));
  }, REDRAW_MS).unref();
  const unsubscribe = session.subscribe((update) => {
    if (update.kind === 'output') {
      if (err.isCapable) last.output = update.text.trim().split('\n').at(-1)?.slice(0, 200) || last.output;
      else if (err.isTerminal) err.write(update.text);
      else logged.write(update.text);
    }
    if (update.kind !== 'events') return;
    last = { output: '', at: Date.now() };
    for (const event of update.events)
      if (event.type === 'reply.received' || event.type === 'request.abandoned') live?.end(event.items);
    // Nothing may come between the pieces of a reply.
    if (session.phase === 'requesting' && session.activity) return;
    const rows = session.transcript();
    if (err.isTerminal) return progress.show(rows);
    if (update.events.some(({ type }) => type === 'call.finished')) logged.end();
    void inTurn(() => progress.show(rows));
  });
  return {
    async close() {
      clearInterval(clock);
      unsubscribe();
      live?.end([]);
      showStatus('');
      logged.end();
      await inTurn(() => progress.show(session.transcript()));
    },
    report(result) {
      if (live) live.conclude(result.answer);
      else if (result.answer) out.line(result.answer);
      for (const line of findingLines(result)) out.line(line);
      showResult(result, speedText(session.state.speed));
    },
  };
}
