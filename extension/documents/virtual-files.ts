import * as vscode from 'vscode';

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** Texts that the editor can open and save as files, in no folder. */
export abstract class VirtualFiles implements vscode.FileSystemProvider {
  readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  readonly readDirectory = refuse;
  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  /** What the editor was last told of each file. It reloads one only if its time has grown. */
  protected readonly times = new Map<string, { text: string; mtime: number }>();

  abstract stat(uri: vscode.Uri): Promise<vscode.FileStat>;
  abstract readFile(uri: vscode.Uri): Promise<Uint8Array>;
  abstract writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void>;

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  protected statOf(uri: vscode.Uri, text: string, size: number): vscode.FileStat {
    const last = this.times.get(uri.toString());
    const mtime = last?.text === text ? last.mtime : Math.max(Date.now(), (last?.mtime ?? 0) + 1);
    this.times.set(uri.toString(), { text, mtime });
    return { type: vscode.FileType.File, ctime: 0, mtime, size };
  }
}
