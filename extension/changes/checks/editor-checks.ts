/** The editor's `CheckPort`: the core's runner shown as a task, and the entries of tasks.json as themselves. */
import { randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import * as vscode from 'vscode';
import { type Check, type CheckPort, nodeChecks, tasksIn } from '../../../core/internal';
import { explain } from '../../log';
import { allTabs, uriOfTab } from '../tabs';
import { CheckTerminal } from './check-terminal';
import { chosenPython } from './chosen-python';
import { findTask, runTask } from './workspace-task';

export function editorChecks(folder: vscode.WorkspaceFolder): CheckPort {
  const root = (): Promise<string> => realpath(folder.uri.fsPath).catch(() => folder.uri.fsPath);
  let plainTerminal: vscode.Terminal | undefined;

  return {
    own: async () => (await tasksIn(await root())).map((check) => ({ ...check, task: check.name })),

    python: () => chosenPython(folder),

    async run(check, options) {
      const runner = nodeChecks(await root());
      const task = check.task === undefined ? undefined : await findTask(folder, check.task);
      if (options.signal.aborted) return runner.run(check, options);
      const sparesEdits = !taskWouldSaveEdits();
      if (task && sparesEdits) return runTask(task, options);

      const pty = new CheckTerminal(runner, check, options);
      if (sparesEdits) {
        const unheard = { timeoutMs: options.timeoutMs, signal: new AbortController().signal };
        showAsTask(folder, check, pty, () => new CheckTerminal(runner, check, unheard));
      } else {
        plainTerminal?.dispose();
        plainTerminal = vscode.window.createTerminal({ name: `Reins: ${check.name}`, pty });
        plainTerminal.show(true);
      }
      return pty.run;
    },
  };
}

/** The editor saves every file before any task, and no task can opt out. */
function taskWouldSaveEdits(): boolean {
  if (vscode.workspace.getConfiguration('task').get('saveBeforeRun') === 'never') return false;
  return (
    allTabs().some((tab) => tab.isDirty && uriOfTab(tab)?.scheme !== 'untitled') ||
    vscode.workspace.textDocuments.some(({ isDirty, isUntitled }) => isDirty && !isUntitled)
  );
}

/** `rerun` serves the editor's "Rerun Last Task". */
function showAsTask(
  folder: vscode.WorkspaceFolder,
  { name }: Check,
  running: CheckTerminal,
  rerun: () => CheckTerminal,
): void {
  const unshown = [running];
  const execution = new vscode.CustomExecution(() =>
    Promise.resolve((unshown.pop() ?? rerun()).reportingExit()),
  );
  // A task of the same definition whose terminal is still closing would make the editor ask what to do.
  const task = new vscode.Task({ type: 'reins', run: randomUUID() }, folder, name, 'Reins', execution, []);
  task.presentationOptions = {
    reveal: vscode.TaskRevealKind.Always,
    focus: false,
    echo: false,
    clear: true,
    showReuseMessage: false,
  };
  vscode.tasks.executeTask(task).then(undefined, explain);
}
