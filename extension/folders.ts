/** The folders of the window's workspace. */
import * as vscode from 'vscode';

/** Those on a disk. A virtual one, such as a repository that is browsed over the network, cannot be searched. */
export function openFolders(): vscode.WorkspaceFolder[] {
  return vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === 'file') ?? [];
}

export function folderOf(uri: vscode.Uri): vscode.WorkspaceFolder | undefined {
  return uri.scheme === 'file' ? vscode.workspace.getWorkspaceFolder(uri) : undefined;
}

export function isSameFolder(a: vscode.WorkspaceFolder, b: vscode.WorkspaceFolder): boolean {
  return a.uri.toString() === b.uri.toString();
}

/** False for the stand-in of a window that has no folder, and for a folder that was removed. */
export function isOpen(folder: vscode.WorkspaceFolder): boolean {
  return openFolders().some((open) => isSameFolder(open, folder));
}
