/** Wires the parts together. It is a bundle of its own, which `main.ts` loads on first use. */
import * as vscode from 'vscode';
import { Engines, ReinsError } from '../core/internal';
import { registerChanges } from './changes';
import { attachmentCommands } from './commands/attachments';
import { callCommands } from './commands/calls';
import { contextCommands } from './commands/context';
import { modelCommands } from './commands/models';
import { type CommandTable, registerCommands } from './commands/register';
import { sessionCommands } from './commands/sessions';
import { taskCommands } from './commands/task';
import { registerReadOnlyDocuments } from './documents/read-only';
import { registerRevisions } from './documents/revisions';
import { WorkspaceFiles } from './files';
import { editorEnvironment } from './host';
import { log } from './log';
import { ApiKeys } from './models/api-keys';
import { Models } from './models/models';
import { Survey } from './models/survey';
import { Bookmark } from './sessions/bookmark';
import { Sessions } from './sessions/current';
import { followSettings } from './sessions/follow-settings';
import { followInStatusBar } from './status-bar';
import { Views } from './views/views';

/** What `main.ts` has put up by itself. */
export interface Shell {
  readonly context: vscode.ExtensionContext;
  readonly commandIds: readonly string[];
  readonly statusItem: vscode.StatusBarItem;
}

export interface App {
  readonly views: Views;
  close(): Promise<unknown>;
}

function generalCommands({ extension }: vscode.ExtensionContext): CommandTable {
  return {
    'reins.openSettings': () =>
      vscode.commands.executeCommand('workbench.action.openSettings', `@ext:${extension.id}`),
    'reins.showLog': () => {
      log().show();
    },
  };
}

/** Every command explains itself. Opening a folder restarts the extension host, and so Reins. */
function startWithoutFolder({ context, commandIds }: Shell): void {
  const refuse = (): never => {
    throw new ReinsError(
      'no_folder',
      'Reins works on the files of a folder, and none is open.',
      'Open one first.',
    );
  };
  const refusals = Object.fromEntries(commandIds.map((id) => [id, refuse]));
  context.subscriptions.push(registerCommands({ ...refusals, ...generalCommands(context) }));
}

function startIn(folder: vscode.WorkspaceFolder, { context, statusItem }: Shell): App {
  const keys = new ApiKeys(context.secrets);
  const engines = new Engines({ script: context.asAbsolutePath('dist/engine.js') });
  const survey = new Survey(keys, engines);
  const models = new Models(survey);
  const sessions = new Sessions({
    environment: () => editorEnvironment(folder, survey.endpointFor),
    model: () => models.model(),
    bookmark: new Bookmark(context.globalStorageUri.fsPath, folder.uri.fsPath),
  });
  const files = new WorkspaceFiles(folder, () => sessions.environment());
  const views = new Views(context.extensionUri, { sessions, models, files });

  context.subscriptions.push(
    models.register(),
    followSettings(sessions, models),
    followInStatusBar(sessions, statusItem),
    registerReadOnlyDocuments(sessions),
    registerRevisions(sessions),
    registerChanges(sessions, folder),
    registerCommands({
      ...generalCommands(context),
      ...taskCommands(sessions, views),
      ...callCommands(sessions),
      ...contextCommands(sessions, views),
      ...attachmentCommands(sessions, views, files),
      ...sessionCommands(sessions, views),
      ...modelCommands(models, keys, views),
    }),
  );
  return { views, close: () => Promise.all([sessions.close(), engines.dispose()]) };
}

export function start(shell: Shell, timing: { activateMs: number; loadingSince: number }): App | undefined {
  const loadMs = performance.now() - timing.loadingSince;
  log().info(`Activated in ${timing.activateMs.toFixed(0)} ms. Loaded in ${loadMs.toFixed(0)} ms.`);
  const folder = vscode.workspace.workspaceFolders?.[0];
  if (folder) return startIn(folder, shell);
  startWithoutFolder(shell);
  return undefined;
}
