import { createHash } from 'node:crypto';
import path from 'node:path';
import type * as vscode from 'vscode';

/**
 * Where to keep something about `subject`. It is a file and not `workspaceState`, which a browser
 * writes some seconds late and so loses in a quick reload.
 */
export function storageFile(storage: vscode.Uri, subject: string, extension: string): string {
  const name = createHash('sha256').update(subject).digest('hex').slice(0, 32);
  return path.join(storage.fsPath, `${name}.${extension}`);
}
