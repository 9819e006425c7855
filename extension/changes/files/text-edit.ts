/** Which writes the editor can make faithfully, and making them. */
import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { decodeText, differences, splitLines, type TextFormat } from '../../../core/internal';
import { borrowingTabs } from '../tabs';
import { discard, editedMeanwhile, refusal, saveAsItIs } from './buffers';

export interface TextChange {
  readonly document: vscode.TextDocument;
  readonly before: string;
  readonly after: string;
  /** What saving `after` must give. */
  readonly bytes: Uint8Array;
}

/** The editor offers to remove the separators as soon as it shows them, and takes a leading mark for a BOM. */
const TAMPERED_WITH = /[\u2028\u2029]|^\ufeff/;

/** `undefined` unless saving the edited buffer is sure to give exactly the bytes `after`. */
export async function textChange(
  uri: vscode.Uri,
  bytes: { before: Uint8Array; after: Uint8Array },
): Promise<TextChange | undefined> {
  const [before, after] = await Promise.all([decodeText(bytes.before), decodeText(bytes.after)]);
  if (!before || !after || TAMPERED_WITH.test(before.text) || TAMPERED_WITH.test(after.text))
    return undefined;
  const encoding = editorsNameFor(before.format);
  if (encoding === undefined || encoding !== editorsNameFor(after.format)) return undefined;
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  // A buffer differs from its file if that has mixed line ends, or has changed and is not reloaded yet.
  if (document?.encoding !== encoding || document.getText() !== before.text) return undefined;
  const foreignLineEnd = document.eol === vscode.EndOfLine.LF ? /\r/ : /\r(?!\n)|(?<!\r)\n/;
  if (foreignLineEnd.test(after.text) || savesByItself(document)) return undefined;
  return { document, before: before.text, after: after.text, bytes: bytes.after };
}

function editorsNameFor({ encoding, bom }: TextFormat): string | undefined {
  if (encoding === 'utf8') return bom ? 'utf8bom' : 'utf8';
  return bom && encoding.startsWith('utf16') ? encoding : undefined;
}

/** Auto-save could get to the edited buffer first, and it runs the save participants. */
function savesByItself(document: vscode.TextDocument): boolean {
  return vscode.workspace.getConfiguration('files', document).get('autoSave') !== 'off';
}

/** One edit, then a save of each file. After a failure no buffer is left holding a part of it. */
export async function applyAndSave(changes: readonly TextChange[]): Promise<void> {
  const uris = changes.map(({ document }) => document.uri);
  await borrowingTabs(uris, async () => {
    try {
      await applyAsOne(changes);
      for (const change of changes) {
        await saveAsItIs(change.document, change.after);
        // A buffer that the editor has as read-only takes an edit, but never counts as unsaved.
        if (!(await isOnDisk(change))) throw notTaken(change);
      }
    } catch (error) {
      for (const change of changes) {
        const { document, after } = change;
        if (!(await isOnDisk(change)) && document.getText() === after) await discard(document, after);
      }
      throw error;
    }
  });
}

/** Nothing is awaited between the look at the buffers and the call, which names the versions that it saw. */
async function applyAsOne(changes: readonly TextChange[]): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  for (const change of changes) {
    if (change.document.getText() !== change.before) throw editedMeanwhile(change.document);
    edit.set(change.document.uri, lineEdits(change));
  }
  await vscode.workspace.applyEdit(edit);
  // What applyEdit returns says little: it is true for a read-only file that was skipped.
  const missed = changes.find(({ document, after }) => document.getText() !== after);
  if (missed) throw notTaken(missed);
}

async function isOnDisk({ document, bytes }: TextChange): Promise<boolean> {
  return (await readFile(document.uri.fsPath).catch(() => undefined))?.equals(bytes) ?? false;
}

function notTaken({ document }: TextChange): Error {
  return refusal(document, 'did not take the edit', 'See if the editor has it as read-only.');
}

/** Only the lines that differ, so that cursors, folds and breakpoints stay where they are. */
function lineEdits({ before, after }: TextChange): vscode.TextEdit[] {
  const lines = splitLines(after);
  return differences(splitLines(before), lines).map(({ oldStart, oldEnd, newStart, newEnd }) =>
    vscode.TextEdit.replace(new vscode.Range(oldStart, 0, oldEnd, 0), lines.slice(newStart, newEnd).join('')),
  );
}
