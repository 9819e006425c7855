/** The editor's selection and problems as attachments, for commands and for the `@` words of a message. */
import * as vscode from 'vscode';
import { type Attachment, ReinsError } from '../core/internal';
import { workspacePath } from './paths';
import { listProblems, matters } from './problems';
import { editorsInSight, excerptOf } from './selection';
import type { Sessions } from './sessions/current';

export function selectingEditor(): vscode.TextEditor {
  const editor = editorsInSight().find(({ selection }) => !selection.isEmpty);
  if (editor) return editor;
  throw new ReinsError('no_selection', 'Nothing is selected.', 'Select some text in an editor.');
}

export function problemsAttachment(root: string): Attachment {
  const found = vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const file = workspacePath(root, uri);
    return file ? diagnostics.filter(matters).map((diagnostic) => ({ file, diagnostic })) : [];
  });
  if (found.length > 0)
    return { kind: 'text', label: `Problems (${found.length})`, content: listProblems(found) };
  throw new ReinsError(
    'no_problems',
    'The Problems panel lists no error or warning in this folder.',
    'Most languages check only open files, so open the ones that you mean.',
  );
}

/** For a message, which stays in its folder: its other mentions are of that one. */
export async function selectionAttachment(sessions: Sessions): Promise<Attachment> {
  const { document, selection } = selectingEditor();
  return excerptOf((await sessions.environment()).host.root, document, selection);
}
