/** The terminal's side of the driver: its signals, its questions and its exit statuses. */
import { drive, type DriveOptions, type Pace, type Session, type TaskResult } from '../core/internal';
import { EXIT, type ExitCode, type Flags } from './arguments';
import { canAsk } from './input/line-editor';
import { putToPerson, show } from './questions';

export const EXIT_BY_STATUS: Record<TaskResult['status'], ExitCode> = {
  done: EXIT.done,
  failed: EXIT.failed,
  ready: EXIT.waits,
  needs_approval: EXIT.waits,
  escalated: EXIT.waits,
};

/** The status of several things together: a failure goes before a wait for a person, and that before done. */
export function gravest(codes: readonly ExitCode[]): ExitCode {
  return [EXIT.failed, EXIT.waits].find((code) => codes.includes(code)) ?? EXIT.done;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Ctrl-C, or the end of the terminal, aborts the signal that `use` gets, and not Reins. */
export async function untilSignal(use: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  for (const signal of SIGNALS) process.once(signal, stop);
  try {
    await use(controller.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, stop);
  }
}

/** Without a `pace`, the task runs as far as the flags let it. */
export function driveInTerminal(
  session: Session,
  flags: Flags,
  pace: Pace = flags['stop-at-ready'] ? 'until_ready' : 'run',
  first?: DriveOptions['first'],
): Promise<void> {
  const person: DriveOptions = {
    show: (asking) => show(session, asking),
    ask: async (asking) => canAsk() && (await putToPerson(session, asking)),
  };
  return untilSignal((signal) =>
    drive(session, { pace, first, yes: flags.yes, signal, ...(!flags.json && person) }),
  );
}
