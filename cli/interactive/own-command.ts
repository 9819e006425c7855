/** `!command`: the person's own, with its output attached to the conversation. */
import type { Session } from '../../core/internal';
import { untilSignal } from '../drive';
import { canAsk } from '../input/line-editor';
import { showNotices } from '../show/notices';
import { err } from '../terminal';

/** Only one line that a person has entered is a command. A pipe's line, or a pasted page, is text. */
export function ownCommandIn(line: string): string | undefined {
  return canAsk() ? /^!(.*)$/.exec(line.trimEnd())?.[1]?.trim() : undefined;
}

export async function runOwnCommand(session: Session, command: string): Promise<void> {
  let printed = '\n';
  const unsubscribe = session.subscribe((update) => {
    if (update.kind === 'output' && update.text) err.write((printed = update.text));
  });
  await untilSignal((signal) => session.runCommand(command, signal)).finally(unsubscribe);
  if (!printed.endsWith('\n')) err.line();
  // The attachment is the command, how it ended, and then its output.
  const ending = /^The command .*/m.exec(session.state.items.at(-1)?.content ?? '')?.[0];
  err.line(`${ending ?? ''} Its output is attached.`.trim(), 'dim');
  await showNotices(session);
}
