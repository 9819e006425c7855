import * as vscode from 'vscode';
import { activeTab } from './tabs';

/** Someone whose last key was longer ago is taken to have stopped typing. */
const TYPING_MS = 5000;

/** Keeps what Reins opens by itself from getting keys that were meant for a file. */
export class Typist {
  private typedAt = 0;

  register(): vscode.Disposable {
    return vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
      const byKeyboard = kind === vscode.TextEditorSelectionChangeKind.Keyboard;
      if (byKeyboard && textEditor.document.uri.scheme === 'file') this.typedAt = Date.now();
    });
  }

  /** `preserveFocus` is not enough: a tab that covers the focused editor inherits the keyboard. */
  outOfTheWay(): vscode.TextDocumentShowOptions {
    const typing = activeTab()?.isDirty === true || Date.now() - this.typedAt < TYPING_MS;
    return { preserveFocus: true, ...(typing && { viewColumn: vscode.ViewColumn.Beside }) };
  }
}
