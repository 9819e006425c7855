import { realpathSync } from 'node:fs';
import path from 'node:path';
import type * as vscode from 'vscode';

/** A file that is not there, such as a deleted one in Source Control, is placed by its folder. */
function canonical(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    const folder = path.dirname(file);
    return folder === file ? file : path.join(canonical(folder), path.basename(file));
  }
}

/** The core's name for a document: relative to `root`, symlinks followed. `undefined` if it is not inside. */
export function workspacePath(root: string, uri: vscode.Uri): string | undefined {
  if (uri.scheme !== 'file') return undefined;
  const parts = path.relative(root, canonical(uri.fsPath)).split(path.sep);
  const relative = parts.join('/');
  return parts[0] === '..' || path.isAbsolute(relative) ? undefined : relative;
}
