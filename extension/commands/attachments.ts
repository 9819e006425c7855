/** Commands that add a file, the selection, the problems or the git diff to the context. */
import * as vscode from 'vscode';
import * as z from 'zod';
import { type Attachment, diffScopeSchema, ReinsError } from '../../core/internal';
import { problemsAttachment, selectingEditor } from '../attachments';
import type { WorkspaceFiles } from '../files';
import { folderOf } from '../folders';
import { workspacePath } from '../paths';
import { editorsInSight, excerptOf } from '../selection';
import type { Sessions } from '../sessions/current';
import type { Views } from '../views/views';
import { pickOne } from './pickers';
import { type CommandTable, given, uriSchema } from './register';
import { pickScope } from './task';

const fileSchema = z.union([z.string(), uriSchema]);

async function fileAt(root: string, file: string | vscode.Uri, working: vscode.Uri): Promise<Attachment> {
  if (typeof file === 'string') return { kind: 'file', path: file };
  const path = workspacePath(root, file);
  if (path) return { kind: 'file', path };
  const isInSight = editorsInSight().some(({ document }) => document.uri.toString() === file.toString());
  const isInOtherFolder = (folderOf(file)?.uri ?? working).toString() !== working.toString();
  if (isInSight || isInOtherFolder) return excerptOf(root, await vscode.workspace.openTextDocument(file));
  throw new ReinsError('outside_workspace', 'That is not a file of this workspace.', 'Open it, then add it.');
}

export function attachmentCommands(sessions: Sessions, views: Views, files: WorkspaceFiles): CommandTable {
  /** A conversation that has begun stays in its folder, and takes another folder's file as text. */
  const add = async (
    make: (root: string) => Attachment | Promise<Attachment>,
    from?: vscode.Uri,
  ): Promise<void> => {
    const folder = from && folderOf(from);
    if (folder && !(await sessions.restored())?.transcript().length) await sessions.moveTo(folder);
    const attachment = await make((await sessions.environment()).host.root);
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
        await add((root) => fileAt(root, file, sessions.folder.uri), uriSchema.safeParse(file).data);
      }
    },
    'reins.context.addSelection': () => {
      const { document, selection } = selectingEditor();
      return add((root) => excerptOf(root, document, selection), document.uri);
    },
    'reins.context.addProblems': (from: unknown) => add(problemsAttachment, uriSchema.safeParse(from).data),
    'reins.context.addDiff': async (wanted: unknown) => {
      const from = uriSchema.safeParse(wanted).data;
      const scope = (from ? undefined : given(diffScopeSchema, wanted)) ?? (await pickScope());
      await add(() => ({ kind: 'diff', scope }), from);
    },
  };
}
