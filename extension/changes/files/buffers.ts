/** Saving and reverting one buffer. The editor's commands for both take no address: they act on the active tab. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { ReinsError } from '../../../core/internal';
import { activeTab, isSame, uriOfTab } from '../tabs';

/** The editor reports a change some moments after the command that caused it has returned. */
const CATCH_UP_MS = 2000;

/** Whether `holds` came true in time. */
export async function caughtUp(holds: () => boolean): Promise<boolean> {
  const deadline = Date.now() + CATCH_UP_MS;
  while (!holds() && Date.now() < deadline) await sleep(10);
  return holds();
}

/** Saves exactly `text`, past formatters and every other save participant. */
export async function saveAsItIs(document: vscode.TextDocument, text: string): Promise<void> {
  await onBuffer(document, text, 'workbench.action.files.saveWithoutFormatting', true);
  if (!(await caughtUp(() => !document.isDirty))) {
    throw refusal(document, 'could not be saved by the editor', 'See its notification, then try again.');
  }
}

/** Drops unsaved edits, provided that they still read `text`. */
export async function discard(document: vscode.TextDocument, text: string): Promise<void> {
  // With the focus in the Open Editors view, the command would revert whatever is selected there.
  await onBuffer(document, text, 'workbench.action.files.revert', false);
  await caughtUp(() => !document.isDirty && document.getText() !== text);
}

async function onBuffer(
  document: vscode.TextDocument,
  text: string,
  command: string,
  preserveFocus: boolean,
): Promise<void> {
  const isActive = (): boolean => isSame(uriOfTab(activeTab()), document.uri);
  if (!isActive() || !preserveFocus) {
    const { viewColumn } = vscode.window.tabGroups.activeTabGroup;
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus, preview: false });
  }
  if (!(await caughtUp(isActive))) throw refusal(document, 'could not be brought forward', 'Try again.');
  if (document.getText() !== text) throw editedMeanwhile(document);
  await vscode.commands.executeCommand(command);
}

export function editedMeanwhile(document: vscode.TextDocument): ReinsError {
  return refusal(document, 'was edited meanwhile', 'Save or discard those edits, then try again.');
}

export function refusal({ uri }: vscode.TextDocument, cause: string, cure: string): ReinsError {
  return new ReinsError('conflict', `${vscode.workspace.asRelativePath(uri, false)} ${cause}.`, cure);
}
