/** The sidebar as a host of the slash commands. */
import * as vscode from 'vscode';
import { Slash, type SlashHost, type SlashWord, UNDO_SUMMARIES } from '../../core/internal';
import type { Notice } from '../../webview/messages';
import type { Sessions } from '../sessions/current';
import type { Feed } from './feed';

const execute = vscode.commands.executeCommand;

/** The editor's own undo opens a diff where newer work is in the way, and its commit has a card. */
const SLASH = new Slash(
  Object.entries({ ...UNDO_SUMMARIES, commit: "Commit the last task's files, and nothing else" }).map(
    ([name, summary]) => ({ name, summary, run: async () => execute<void>(`reins.changes.${name}`) }),
  ),
);

function hostOf(sessions: Sessions, said: (readonly string[])[], start: SlashHost['start']): SlashHost {
  return {
    say: (text) => said.push([text]),
    list: (rows) => said.push(...rows),
    async confirm(question, details) {
      const options = { modal: true, detail: details.join('\n') };
      return (await vscode.window.showWarningMessage(question, options, 'Allow')) !== undefined;
    },
    current: () => sessions.restored(),
    ensure: () => sessions.ensure(),
    send: (command) => sessions.send(command),
    start,
    get stepping() {
      return sessions.stepping;
    },
    setStepping: (on) => sessions.setStepping(on),
    step: () => sessions.step(),
    setMode: async (mode) => (mode ? sessions.setMode(mode) : execute('reins.setMode')),
    showContext: async () => execute('reins.context.show'),
    newSession: async () => execute('reins.session.new'),
  };
}

function noticeOf(command: string, said: readonly (readonly string[])[]): Notice {
  const [only, ...more] = said.flat();
  return only !== undefined && more.length === 0
    ? { level: 'info', text: only }
    : { level: 'info', text: command, rows: said };
}

/** Returns false for a prompt. All that a command says is shown as one notice. */
export async function runSlashCommand(
  text: string,
  sessions: Sessions,
  feed: Feed,
  start: SlashHost['start'],
): Promise<boolean> {
  const said: (readonly string[])[] = [];
  const isCommand = await SLASH.run(text, hostOf(sessions, said, start));
  if (said.length > 0) feed.post({ type: 'notice', notice: noticeOf(text, said) });
  return isCommand;
}

/** Skills and tools are a session's to name, so one is started if there is a model for it. */
export async function slashWords(sessions: Sessions, hasModel: boolean): Promise<SlashWord[]> {
  return SLASH.words(hasModel ? await sessions.ensure() : sessions.current);
}
