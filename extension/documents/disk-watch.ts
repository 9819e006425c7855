import * as vscode from 'vscode';
import { throttle } from '../throttle';

/** A build or an install changes thousands of files. */
const PAUSE_MS = 300;

/**
 * For views of the next request, which follows project memory, skills and the files that the model has read.
 * No watcher sees beyond the workspace, so coming back to the window counts as a change too.
 */
export function watchDisk(onChange: () => void): vscode.Disposable {
  const changed = throttle(PAUSE_MS, () => Promise.resolve(onChange()));
  const files = vscode.workspace.createFileSystemWatcher('**/*');
  return vscode.Disposable.from(
    files,
    files.onDidCreate(changed),
    files.onDidChange(changed),
    files.onDidDelete(changed),
    vscode.workspace.onDidSaveTextDocument(changed),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && changed()),
  );
}
