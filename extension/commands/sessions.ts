/** Commands that manage the workspace's sessions. */
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { exportHtml, exportMarkdown, failureOf, ReinsError, type Session } from '../../core/internal';
import { withoutIcons } from '../escape';
import type { Sessions } from '../sessions/current';
import type { Views } from '../views/views';
import { answered, askText, confirm, pickOne } from './pickers';
import { type CommandTable, given, givenText } from './register';

async function pickSession(sessions: Sessions, title: string): Promise<string> {
  const current = await sessions.restored();
  // Typing opens a session, to warm the server; it is of no interest until it is used.
  const unused = current?.isUsed === false ? current.id : undefined;
  const summaries = (await (await sessions.store()).list()).filter(({ id }) => id !== unused);
  const choices = summaries.map((summary) => ({
    label: summary.title || summary.id,
    description: `${new Date(summary.updatedAt).toLocaleString()}${summary.id === current?.id ? ' · current' : ''}`,
    detail: summary.problem,
    value: summary.id,
  }));
  return pickOne(title, choices);
}

async function pickForkPoint(session: Session): Promise<number> {
  const choices = (await session.timeline()).map((entry) => ({
    label: `#${entry.seq} ${entry.summary}`,
    description: entry.actor,
    value: entry.seq,
  }));
  return pickOne('Fork after', choices.reverse());
}

async function pickExportFile(session: Session): Promise<vscode.Uri> {
  const extension = await pickOne('Export as', [
    { label: 'Markdown', value: 'md' },
    { label: 'HTML', description: 'one self-contained page', value: 'html' },
  ]);
  const defaultUri = vscode.Uri.file(path.join(os.homedir(), `reins-${session.id}.${extension}`));
  return answered(await vscode.window.showSaveDialog({ defaultUri }));
}

function fileAt(file: string): vscode.Uri {
  if (path.isAbsolute(file)) return vscode.Uri.file(file);
  throw new ReinsError('bad_argument', `${file} is a relative path.`, 'Give the whole path of the export.');
}

/** Through the editor, because in a remote window the dialog can also pick a place on the user's own computer. */
async function exportTo(session: Session, file: vscode.Uri): Promise<void> {
  const text = /\.html?$/i.test(file.path) ? await exportHtml(session) : exportMarkdown(session);
  await vscode.workspace.fs.writeFile(file, Buffer.from(text));
  vscode.window.setStatusBarMessage(withoutIcons(`Exported to ${file.fsPath}`), 5000);
}

export function sessionCommands(sessions: Sessions, views: Views): CommandTable {
  const resume = async (id: string): Promise<string> => {
    await sessions.open(id);
    await views.reveal();
    return id;
  };
  return {
    'reins.session.list': async () => (await sessions.store()).list(),
    'reins.session.new': async () => {
      await sessions.leave();
      await views.show('chat');
    },
    'reins.session.resume': async (wanted: unknown) => {
      const id = givenText(wanted) ?? (await pickSession(sessions, 'Session to resume'));
      return resume(id).catch(async (error: unknown) => {
        const { code, cause } = failureOf(error);
        if (wanted || code !== 'session_locked') throw error;
        await confirm(cause, 'You can go on here with a copy of it.', 'Open a Copy');
        return resume(await (await sessions.store()).fork(id));
      });
    },
    'reins.session.rename': async (wanted: unknown) => {
      const { title: value } = await (await sessions.existing()).status();
      await sessions.send({
        type: 'rename',
        title: givenText(wanted) ?? (await askText('Title', { value })),
      });
    },
    'reins.session.fork': async (at: unknown) => {
      const session = await sessions.existing();
      const seq = given(z.number().int(), at) ?? (await pickForkPoint(session));
      return resume(await (await sessions.store()).fork(session.id, seq));
    },
    'reins.session.delete': async (wanted: unknown) => {
      const id = givenText(wanted) ?? (await pickSession(sessions, 'Session to delete'));
      if (!wanted)
        await confirm('Delete this session?', 'Its changes can then no longer be undone.', 'Delete');
      if ((await sessions.restored())?.id === id) await sessions.leave();
      await (await sessions.store()).delete(id);
    },
    'reins.session.export': async (file: unknown) => {
      const session = await sessions.existing();
      const named = givenText(file);
      await exportTo(session, named === undefined ? await pickExportFile(session) : fileAt(named));
    },
  };
}
