import * as vscode from 'vscode';
import { createNodeHost, defaultStateDir, type Environment, type Host } from '../core/internal';
import { workspacePath } from './paths';
import { setting } from './settings';

function unsavedBuffers(root: string): Map<string, string> {
  const buffers = new Map<string, string>();
  for (const document of vscode.workspace.textDocuments) {
    const path = document.isDirty ? workspacePath(root, document.uri) : undefined;
    if (path) buffers.set(path, document.getText());
  }
  return buffers;
}

async function editorHost(folder: vscode.WorkspaceFolder): Promise<Host> {
  const host = await createNodeHost(folder.uri.fsPath);
  return { ...host, files: { ...host.files, unsaved: () => unsavedBuffers(host.root) } };
}

/** Settings are read at each use, so that a change holds from the next call on. */
export async function editorEnvironment(
  folder: vscode.WorkspaceFolder,
  endpointFor: Environment['endpointFor'],
): Promise<Environment> {
  return {
    host: await editorHost(folder),
    stateDir: defaultStateDir(),
    endpointFor,
    get secrets() {
      return setting('secrets') ?? undefined;
    },
    get checks() {
      return setting('checks');
    },
    get checkTimeoutMs() {
      return setting('checkTimeoutSeconds') * 1000;
    },
  };
}
