/** The interpreter that the user chose for a folder, through the Python extension or its setting. */
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

/** The extension may take long to start, and a check should not wait for it. */
const PATIENCE_MS = 3000;

interface PythonExtension {
  readonly environments?: { getActiveEnvironmentPath(resource: vscode.Uri): { readonly path: unknown } };
}

export async function chosenPython({ uri }: vscode.WorkspaceFolder): Promise<string | undefined> {
  const written =
    (await fromExtension(uri)) ??
    vscode.workspace.getConfiguration('python', uri).get('defaultInterpreterPath');
  // A bare `python` is the setting's default, and no choice.
  if (typeof written !== 'string' || !/[\\/]/.test(written)) return undefined;
  const path = resolve(
    uri.fsPath,
    written.replace('${workspaceFolder}', () => uri.fsPath).replace(/^~|^\$\{userHome\}/, homedir),
  );
  // Both may name the environment's folder instead.
  for (const file of ['', 'bin/python', 'Scripts/python.exe', 'python.exe'].map((name) => join(path, name)))
    if ((await stat(file).catch(() => undefined))?.isFile()) return file;
  return undefined;
}

async function fromExtension(uri: vscode.Uri): Promise<unknown> {
  const extension = vscode.extensions.getExtension<PythonExtension | undefined>('ms-python.python');
  if (!extension || !vscode.workspace.isTrusted) return undefined;
  try {
    const api = await Promise.race([extension.activate(), sleep(PATIENCE_MS, undefined, { ref: false })]);
    return api?.environments?.getActiveEnvironmentPath(uri).path;
  } catch {
    return undefined;
  }
}
