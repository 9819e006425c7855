import { exportHtml, exportMarkdown, SessionStore } from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { forSession, withEnvironment, withSession } from '../setup';
import { out, printJson } from '../terminal';

function report({ json }: Flags, value: object, text: string): ExitCode {
  if (json) printJson(value);
  else out.line(text);
  return EXIT.done;
}

export function list(flags: Flags): Promise<ExitCode> {
  return withEnvironment(flags, async (environment) => {
    const sessions = await new SessionStore(environment).list();
    if (flags.json || sessions.length === 0)
      return report(flags, { sessions }, 'This workspace has no sessions.');
    out.table(sessions.map(({ id, updatedAt, title, problem }) => [id, updatedAt, problem ?? title]));
    return EXIT.done;
  });
}

export function rename(flags: Flags, id: string, title: string): Promise<ExitCode> {
  return withSession(flags, id, 'open', async (session) => {
    await session.send({ type: 'rename', title });
    return report(flags, { session: id, title }, `Renamed ${id}.`);
  });
}

export function fork(flags: Flags, id: string): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    const session = await new SessionStore(environment).fork(id);
    return report(flags, { session }, session);
  });
}

export function remove(flags: Flags, id: string): Promise<ExitCode> {
  // Its workspace may be gone.
  return withEnvironment(flags, async (environment) => {
    await new SessionStore(environment).delete(id);
    return report(flags, { session: id }, `Deleted ${id}.`);
  });
}

export function exportSession(flags: Flags, id: string): Promise<ExitCode> {
  return withSession(flags, id, 'inspect', async (session) => {
    const text = flags.html ? await exportHtml(session) : exportMarkdown(session);
    return report(flags, { session: id, text }, text.trimEnd());
  });
}
