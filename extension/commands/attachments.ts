/** Commands that add a file, the selection, the problems or the git diff to the context. */
import * as vscode from 'vscode';
import * as z from 'zod';
import { type Attachment, diffScopeSchema, ReinsError } from '../../core/internal';
import type { WorkspaceFiles } from '../files';
import { workspacePath } from '../paths';
import type { Sessions } from '../sessions/current';
import type { Views } from '../views/views';
import { pickOne } from './pickers';
import { type CommandTable, given } from './register';
import { pickScope } from './task';

const MAX_PROBLEMS = 100;
const fileSchema = z.union([z.string(), z.custom<vscode.Uri>((value) => value instanceof vscode.Uri)]);

function fileAt(root: string, file: string | vscode.Uri): Attachment {
  const path = typeof file === 'string' ? file : workspacePath(root, file);
  if (path) return { kind: 'file', path };
  throw new ReinsError(
    'outside_workspace',
    'That is not a file of this workspace.',
    'Select the text that you want, and use "Add Selection to Context".',
  );
}

function selection(root: string): Attachment {
  // While the inspector's tab is active, no text editor is.
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const editor = editors.find((candidate) => candidate && !candidate.selection.isEmpty);
  if (!editor) throw new ReinsError('no_selection', 'Nothing is selected.', 'Select some text in an editor.');
  const { document, selection: range } = editor;
  const startLine = range.start.line + 1;
  // A selection of whole lines ends at the start of the next one.
  const endLine = range.end.line + (range.end.character > 0 ? 1 : 0);
  const path = workspacePath(root, document.uri);
  if (path) return { kind: 'file', path, startLine, endLine };
  const label = `${document.uri.path.split('/').at(-1) ?? ''}:${startLine}-${endLine}`;
  return { kind: 'text', label, content: document.getText(range) };
}

/** The workspace's errors, then its warnings. */
function problems(root: string): Attachment {
  const found = vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const path = workspacePath(root, uri);
    return path ? diagnostics.map((diagnostic) => ({ path, diagnostic })) : [];
  });
  const linesOf = (severity: vscode.DiagnosticSeverity, word: string): string[] =>
    found
      .filter(({ diagnostic }) => diagnostic.severity === severity)
      .map(
        ({ path, diagnostic }) =>
          `${path}:${diagnostic.range.start.line + 1}: ${word}: ${diagnostic.message}`,
      );
  const lines = [
    ...linesOf(vscode.DiagnosticSeverity.Error, 'error'),
    ...linesOf(vscode.DiagnosticSeverity.Warning, 'warning'),
  ];
  if (lines.length === 0) {
    throw new ReinsError(
      'no_problems',
      'The Problems panel lists no error or warning.',
      'Most languages check only open files, so open the ones that you mean.',
    );
  }
  const rest = lines.length > MAX_PROBLEMS ? [`[${lines.length - MAX_PROBLEMS} more are left out]`] : [];
  const content = [...lines.slice(0, MAX_PROBLEMS), ...rest].join('\n');
  return { kind: 'text', label: `Problems (${lines.length})`, content };
}

export function attachmentCommands(sessions: Sessions, views: Views, files: WorkspaceFiles): CommandTable {
  const add = async (make: (root: string) => Attachment): Promise<void> => {
    const attachment = make((await sessions.environment()).host.root);
    await views.reveal();
    await sessions.send({ type: 'attach', attachment });
  };
  const pickFile = async (): Promise<string> => {
    const choices = (await files.openFirst()).map((path) => ({ label: path, value: path }));
    return pickOne('File to add', choices);
  };
  return {
    'reins.context.add': async () => {
      const command = await pickOne('Add to the context', [
        { label: 'File…', value: 'reins.context.addFile' },
        { label: 'Selection', value: 'reins.context.addSelection' },
        { label: 'Problems', value: 'reins.context.addProblems' },
        { label: 'Git diff…', value: 'reins.context.addDiff' },
      ]);
      return vscode.commands.executeCommand(command);
    },
    // The Explorer passes the file that was clicked, then all that are selected.
    'reins.context.addFile': async (first: unknown, selected: unknown) => {
      const several = z.array(fileSchema).min(1).safeParse(selected).data;
      for (const file of several ?? [given(fileSchema, first) ?? (await pickFile())]) {
        await add((root) => fileAt(root, file));
      }
    },
    'reins.context.addSelection': () => add(selection),
    'reins.context.addProblems': () => add(problems),
    'reins.context.addDiff': async (wanted: unknown) => {
      const chosen = wanted instanceof vscode.Uri ? undefined : given(diffScopeSchema, wanted);
      const scope = chosen ?? (await pickScope());
      await add(() => ({ kind: 'diff', scope }));
    },
  };
}
