/** What the extension does for each message of a page. */
import * as vscode from 'vscode';
import type { Command } from '../../core/internal';
import { type FromWebview, fromWebviewSchema } from '../../webview/messages';
import { draftCommit, makeCommit } from '../changes/commit';
import { checked } from '../commands/register';
import { itemOf } from '../documents/items';
import type { WorkspaceFiles } from '../files';
import { explain } from '../log';
import type { Models } from '../models/models';
import { assertFolder, assertTrusted } from '../place';
import type { Sessions } from '../sessions/current';
import type { Feed } from './feed';
import { resolveMentions } from './mentions';
import { runSlashCommand, slashWords } from './slash';

export interface Services {
  readonly sessions: Sessions;
  readonly models: Models;
  readonly files: WorkspaceFiles;
}

/** Buttons that are palette commands and no more. */
const BUTTONS = {
  attach: 'reins.context.add',
  'request.next': 'reins.request.showNext',
  'request.diff': 'reins.request.showDiff',
  'attempt.open': 'reins.changes.showAttempt',
  'changes.keep': 'reins.changes.keep',
  'inspector.open': 'reins.context.openInspector',
  'session.new': 'reins.session.new',
  'session.list': 'reins.session.resume',
  'session.export': 'reins.session.export',
  'setup.retry': 'reins.model.refresh',
  'setup.cancel': 'reins.model.cancelDownload',
  'setup.pickFile': 'reins.model.pickFile',
  'setup.connect': 'reins.server.connect',
  'settings.open': 'reins.openSettings',
  'folder.open': 'vscode.openFolder',
  'trust.manage': 'workbench.trust.manage',
};

const execute = vscode.commands.executeCommand;

async function runOwnCommand(command: string, sessions: Sessions, feed: Feed): Promise<void> {
  assertFolder(sessions.folder, 'Running a command');
  assertTrusted('Running a command');
  const session = await sessions.ensure();
  await sessions.runCommand(command);
  if (sessions.current !== session) return;
  const text = 'The model will see what your command printed.';
  feed.post({ type: 'notice', notice: { level: 'info', text } });
}

async function submit(
  { text, interrupt, picked = [] }: Extract<FromWebview, { type: 'submit' }>,
  { sessions, files }: Services,
  feed: Feed,
): Promise<void> {
  const start = async (command: Command): Promise<void> => {
    if (command.type !== 'prompt') return sessions.send(command);
    const { attachments, withheld } = await resolveMentions(command.text, picked, sessions, files);
    await sessions.send(command, attachments);
    if (withheld.length === 0) return;
    const told = `Not attached, being secret or ignored: ${withheld.join(', ')}.`;
    const cure = 'To send such a file, pick it from the list that @ opens.';
    feed.post({ type: 'notice', notice: { level: 'info', text: told, cure } });
  };
  feed.lookAgain();
  try {
    if (text.startsWith('!')) await runOwnCommand(text.slice(1).trim(), sessions, feed);
    else if (!(await runSlashCommand(text, sessions, feed, start)))
      await start({ type: 'prompt', text, interrupt });
  } catch (error) {
    feed.post({ type: 'draft', text, picked });
    throw error;
  }
}

async function answer(
  query: Extract<FromWebview, { type: `${string}.query` }>,
  services: Services,
  feed: Feed,
): Promise<void> {
  const { files, sessions, models } = services;
  if (query.type === 'command.query') {
    feed.post({ type: 'commands', words: await slashWords(sessions, models.setup.kind === 'ready') });
  } else if (query.type === 'mention.query') {
    feed.post({ type: 'mentions', query: query.query, paths: await files.matching(query.query) });
  } else if (query.type === 'commit.query') {
    feed.post({ type: 'commit', draft: await draftCommit(sessions) });
  } else if (query.type === 'item.query') {
    feed.post({
      type: 'item',
      item: query.item,
      content: itemOf(await sessions.existing(), query.item).content,
    });
  } else {
    const found = query.paths.map(async (path) => [path, (await files.locate(path)) !== undefined] as const);
    feed.post({ type: 'references', exists: Object.fromEntries(await Promise.all(found)) });
  }
}

async function manage(
  message: Extract<FromWebview, { type: `mcp.${string}` }>,
  sessions: Sessions,
): Promise<void> {
  const { mcp } = await sessions.environment();
  switch (message.type) {
    case 'mcp.allow':
      return mcp.allow(message.server, message.fingerprint);
    case 'mcp.deny':
      return mcp.deny(message.server);
    case 'mcp.restart':
      return mcp.restart(message.server);
    case 'mcp.mark':
      await mcp.setReadOnly(message.server, message.tool, message.readOnly);
      if (message.approve) await sessions.send({ type: 'approve', fingerprint: message.approve });
  }
}

function act(message: FromWebview, services: Services, feed: Feed): unknown {
  const { sessions, models, files } = services;
  switch (message.type) {
    case 'ready':
      feed.restart();
      return Promise.all([sessions.restored(), models.look()]);
    case 'watch':
      feed.watch(message);
      return undefined;
    case 'typing':
      return models.setup.kind === 'ready' && sessions.warm();
    case 'submit':
      return submit(message, services, feed);
    case 'command':
      // These have commands of their own, which open the diff where newer work is in the way.
      return message.command.type === 'changes.undo' || message.command.type === 'changes.redo'
        ? execute(`reins.${message.command.type}`)
        : sessions.send(message.command);
    case 'step':
    case 'run':
    case 'stop':
      return sessions[message.type]();
    case 'stepping':
      return sessions.setStepping(message.on);
    case 'mode.pick':
      return sessions.setMode(message.mode);
    case 'model.pick':
      return models.pick(message.id);
    case 'folder.pick':
      return execute('reins.folder.pick', vscode.Uri.parse(message.id));
    case 'commit.make':
      return makeCommit(sessions, message.draft, (draft) => feed.post({ type: 'commit', draft }));
    case 'standing.revoke':
      return sessions.revokeStanding([message.id]);
    case 'setup.download':
      return models.download();
    case 'mcp.allow':
    case 'mcp.deny':
    case 'mcp.restart':
    case 'mcp.mark':
      return manage(message, sessions).finally(feed.lookAgain);
    case 'command.query':
    case 'commit.query':
    case 'mention.query':
    case 'references.query':
    case 'item.query':
      return answer(message, services, feed);
    case 'file.open':
      return files.open(message.path, message.line, message.endLine);
    case 'copy':
      return vscode.env.clipboard.writeText(message.text);
    case 'item.open':
      return execute('reins.context.openItem', message.item);
    case 'request.past':
      return execute('reins.request.showPast', message.seq);
    case 'session.fork':
      return execute('reins.session.fork', message.seq);
    case 'review.open':
      return execute('reins.changes.open', message.path);
    default:
      return execute(BUTTONS[message.type]);
  }
}

/** A failure is shown in the page that caused it. */
export async function receive(message: unknown, services: Services, feed: Feed): Promise<void> {
  try {
    await act(checked(fromWebviewSchema, message), services, feed);
  } catch (error) {
    // The user closed a question, which is no failure.
    if (error instanceof vscode.CancellationError) return;
    const { cause, cure } = explain(error);
    feed.post({ type: 'notice', notice: { level: 'error', text: cause, cure } });
  }
}
