/** An item as a file to edit: saving it revises the item. */
import * as vscode from 'vscode';
import type { Session } from '../../core/internal';
import type { Sessions } from '../sessions/current';
import { fileNameOf, itemOf } from './items';
import { VirtualFiles } from './virtual-files';

const SCHEME = 'reins-item';

export async function openRevision(session: Session, id: string): Promise<void> {
  const path = `/${session.id}/${encodeURIComponent(id)}/${fileNameOf(itemOf(session, id))}`;
  await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path }), { preview: false });
  vscode.window.setStatusBarMessage('Save to revise the item', 8000);
}

class Revisions extends VirtualFiles {
  constructor(private readonly sessions: Sessions) {
    super();
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { content } = await this.find(uri);
    return this.statOf(uri, content, Buffer.byteLength(content));
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from((await this.find(uri)).content);
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    const { id, content } = await this.find(uri);
    const text = new TextDecoder().decode(bytes);
    if (text !== content) await this.sessions.send({ type: 'amend', op: 'revise', items: [id], text });
  }

  private async find(uri: vscode.Uri): Promise<{ id: string; content: string }> {
    const [, sessionId, id = ''] = uri.path.split('/');
    const session = await this.sessions.restored();
    const item = session?.id === sessionId ? session?.item(decodeURIComponent(id)) : undefined;
    if (!item) throw vscode.FileSystemError.FileNotFound(uri);
    return item;
  }
}

export function registerRevisions(sessions: Sessions): vscode.Disposable {
  const revisions = new Revisions(sessions);
  return vscode.Disposable.from(
    revisions.changed,
    vscode.workspace.registerFileSystemProvider(SCHEME, revisions, { isCaseSensitive: true }),
    sessions.onDidChange(() => {
      const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === SCHEME);
      if (open.length === 0) return;
      revisions.changed.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
    }),
  );
}
