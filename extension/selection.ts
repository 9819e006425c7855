/** What the user is looking at, and how it is put into the context. */
import path from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../core/internal';
import { folderOf } from './folders';
import { workspacePath } from './paths';

/** Where a document's text is that of a file or a draft; an output panel, say, is an editor too. */
const OWN_TEXT = new Set(['file', 'untitled']);

let lastActive: vscode.TextEditor | undefined;

export function trackEditors(): vscode.Disposable {
  lastActive = vscode.window.activeTextEditor;
  return vscode.window.onDidChangeActiveTextEditor((editor) => {
    if (editor && OWN_TEXT.has(editor.document.uri.scheme)) lastActive = editor;
  });
}

/** The one last worked in comes first. While the inspector's tab is active, no text editor is. */
export function editorsInSight(): vscode.TextEditor[] {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  const rank = (editor: vscode.TextEditor): number => [lastActive, activeTextEditor].lastIndexOf(editor);
  return [...visibleTextEditors].sort((a, b) => rank(b) - rank(a));
}

/** Counted from 1. A selection of whole lines ends at the start of the next one. */
export function linesOf({ start, end }: vscode.Range): { startLine: number; endLine: number } {
  const endsAbove = end.character === 0 && end.line > start.line;
  return { startLine: start.line + 1, endLine: end.line + (endsAbove ? 0 : 1) };
}

/** A document's name for the model. One from another folder is led by that folder's name. */
export function nameOf(root: string, uri: vscode.Uri): string {
  const outside = (): string =>
    folderOf(uri) ? vscode.workspace.asRelativePath(uri, true) : path.posix.basename(uri.path);
  return workspacePath(root, uri) ?? outside();
}

/** `src/a.ts:3-9`, `src/a.ts:3`, or without a range the name alone. */
export function labelOf(root: string, uri: vscode.Uri, range?: vscode.Range): string {
  if (!range) return nameOf(root, uri);
  const { startLine, endLine } = linesOf(range);
  return `${nameOf(root, uri)}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
}

/** Lines of the working folder go in as evidence, which can be cited and edited; any others go in as text. */
export function excerptOf(root: string, document: vscode.TextDocument, range?: vscode.Range): Attachment {
  const file = workspacePath(root, document.uri);
  if (file) return { kind: 'file', path: file, ...(range && linesOf(range)) };
  return { kind: 'text', label: labelOf(root, document.uri, range), content: document.getText(range) };
}
