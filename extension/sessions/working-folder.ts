/** Which folder Reins works in. A session, its journal and its checks all belong to one. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { plain } from '../escape';
import { isOpen, openFolders } from '../folders';
import { explain, report } from '../log';
import { storageFile } from '../storage';
import type { Sessions } from './current';

/** Keeps what `register` makes for the working folder, and makes it anew for the next. */
export function inWorkingFolder(
  sessions: Sessions,
  register: (folder: vscode.WorkspaceFolder) => vscode.Disposable,
): vscode.Disposable {
  let registered = register(sessions.folder);
  const following = sessions.onDidMove((folder) => {
    registered.dispose();
    registered = register(folder);
  });
  return vscode.Disposable.from(following, { dispose: () => void registered.dispose() });
}

/** Remembers the working folder of a workspace, and keeps the sessions in one that is open. */
export class Folders {
  constructor(private readonly storage: vscode.Uri) {}

  /** The folder that was last worked in, or else the first. */
  preferred(): vscode.WorkspaceFolder {
    const [folders, last] = [openFolders(), this.recall()];
    return folders.find(({ uri }) => uri.toString() === last) ?? folders[0] ?? this.standIn();
  }

  follow(sessions: Sessions): vscode.Disposable {
    const stayInside = async (): Promise<void> => {
      const left = sessions.folder;
      // This is remembered now because the next start may find the folders in another order.
      if (isOpen(left)) return this.remember(left);
      const wasInUse = left.index >= 0 && sessions.current !== undefined;
      await sessions.moveTo(this.preferred());
      const news = `${left.name} has left the workspace. Its Reins session is kept for when it returns.`;
      if (wasInUse) void vscode.window.showInformationMessage(plain(news));
    };
    this.remember(sessions.folder);
    return vscode.Disposable.from(
      sessions.onDidMove((folder) => this.remember(folder)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => stayInside().catch(report)),
    );
  }

  /** An empty folder, so that a window with none can hold a conversation too. */
  private standIn(): vscode.WorkspaceFolder {
    const folder = path.join(this.storage.fsPath, 'no-folder');
    mkdirSync(folder, { recursive: true });
    return { uri: vscode.Uri.file(folder), name: 'No folder', index: -1 };
  }

  /** Only a window with a workspace file can have a choice of folders. */
  private get file(): string | undefined {
    const { workspaceFile } = vscode.workspace;
    return workspaceFile && storageFile(this.storage, workspaceFile.toString(), 'folder');
  }

  private recall(): string | undefined {
    try {
      return this.file && readFileSync(this.file, 'utf8');
    } catch {
      return undefined;
    }
  }

  private remember({ uri }: vscode.WorkspaceFolder): void {
    if (!this.file) return;
    try {
      mkdirSync(path.dirname(this.file), { recursive: true });
      writeFileSync(this.file, uri.toString());
    } catch (error) {
      explain(error);
    }
  }
}
