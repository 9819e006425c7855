import type * as vscode from 'vscode';
import { createNodeHost, defaultStateDir, type Environment, type Host } from '../core/internal';
import { editorChecks, editorFiles } from './changes';
import { editorPort } from './editor-port';
import { setting } from './settings';

async function editorHost(folder: vscode.WorkspaceFolder): Promise<Host> {
  const host = await createNodeHost(folder.uri.fsPath);
  return {
    ...host,
    files: editorFiles(host.root),
    checks: editorChecks(folder),
    editor: editorPort(host.root),
  };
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
      return setting('checks', folder);
    },
    get checkTimeoutMs() {
      return setting('checkTimeoutSeconds', folder) * 1000;
    },
  };
}
