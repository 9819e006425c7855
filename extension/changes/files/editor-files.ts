/** The editor's `FilePort`. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import {
  assertWritable,
  bytesOnceSaved,
  decodeText,
  type FilePort,
  type FileWrite,
  nodeFiles,
  toLf,
} from '../../../core/internal';
import { workspacePath } from '../../paths';
import { activeTab, borrowingTabs } from '../tabs';
import { caughtUp, editedMeanwhile, refusal, saveAsItIs } from './buffers';
import { applyAndSave, type TextChange, textChange } from './text-edit';

const REPLACEMENT_CHARACTER = '\ufffd';

export function editorFiles(root: string): FilePort {
  return new EditorFiles(root);
}

class EditorFiles implements FilePort {
  /** For each file, the number of its last save. */
  private readonly saves = new Map<string, number>();
  private saveCount = 0;
  /** It listens from the first command for as long as the extension runs. */
  private listener: vscode.Disposable | undefined;

  constructor(private readonly root: string) {}

  watchSaves = (): (() => string[]) => {
    this.listener ??= vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      const path = workspacePath(this.root, uri);
      if (path) this.saves.set(path, ++this.saveCount);
    });
    const since = this.saveCount;
    return () => [...this.saves].flatMap(([path, number]) => (number > since ? [path] : []));
  };

  unsaved = (): ReadonlyMap<string, string> => {
    const buffers = new Map<string, string>();
    for (const document of vscode.workspace.textDocuments) {
      const path = document.isDirty ? workspacePath(this.root, document.uri) : undefined;
      if (path) buffers.set(path, document.getText());
    }
    return buffers;
  };

  save = async (paths: readonly string[]): Promise<void> => {
    for (const path of paths) {
      const document = this.dirtyBuffer(path);
      if (document) await this.saveBuffer(path, document);
    }
  };

  write = async (writes: readonly FileWrite[]): Promise<void> => {
    const edits: TextChange[] = [];
    const others: FileWrite[] = [];
    for (const write of writes) {
      const edit = await this.asEdit(write);
      if (edit) edits.push(edit);
      else others.push(write);
    }
    if (edits.length > 0) await applyAndSave(edits);
    await this.writeBytes(others);
  };

  private async asEdit({ path, bytes: after }: FileWrite): Promise<TextChange | undefined> {
    const file = join(this.root, path);
    const exists = await assertWritable(file, path);
    await this.assertNoUnsavedWork(path);
    // Saving brings each file's tab forward, which would send the user's next keys to the wrong file.
    if (!exists || after === null || activeTab()?.isDirty || this.dirtyBuffer(path)) return undefined;
    const before = await readFile(file);
    if (before.equals(after)) return undefined;
    const open = vscode.workspace.textDocuments.find((document) => this.isBufferOf(path, document));
    return textChange(open?.uri ?? vscode.Uri.file(file), { before, after });
  }

  private async writeBytes(writes: readonly FileWrite[]): Promise<void> {
    const reloads: (() => boolean)[] = [];
    for (const write of writes) {
      await this.assertNoUnsavedWork(write.path);
      // A buffer can be marked as edited and yet read as its file. Left so, it would become a conflict.
      await this.save([write.path]);
      await nodeFiles(this.root).write([write]);
      for (const { document } of write.bytes ? vscode.window.visibleTextEditors : []) {
        const { version } = document;
        if (this.isBufferOf(write.path, document)) reloads.push(() => document.version !== version);
      }
    }
    // Whoever types into a buffer that has not caught up with its file gets a conflict on saving.
    await caughtUp(() => reloads.every((reloaded) => reloaded()));
  }

  private async assertNoUnsavedWork(path: string): Promise<void> {
    const document = this.dirtyBuffer(path);
    if (!document) return;
    const saved = await this.onDisk(path);
    const text = saved && (await decodeText(saved))?.text;
    if (text === undefined || toLf(text) !== toLf(document.getText())) throw editedMeanwhile(document);
  }

  /** The editor saves, as only it knows whether the file has changed under the buffer. */
  private async saveBuffer(path: string, document: vscode.TextDocument): Promise<void> {
    const text = document.getText();
    const saved = await this.onDisk(path);
    const savedText = saved && (await decodeText(saved))?.text;
    if (text.includes(REPLACEMENT_CHARACTER) && savedText?.includes(REPLACEMENT_CHARACTER) === false) {
      const cause = 'is open in the wrong encoding, so saving it would destroy characters';
      throw refusal(document, cause, 'Reopen it in its own encoding, or save it yourself.');
    }
    const bytes = await bytesOnceSaved(text, saved);
    await borrowingTabs([document.uri], () => saveAsItIs(document, text));
    // The review was made of these bytes. The editor's can differ: it gives all UTF-16 a mark, for one.
    if (document.getText() === text && !(await this.onDisk(path))?.equals(bytes)) {
      await nodeFiles(this.root).write([{ path, bytes }]);
    }
  }

  private onDisk(path: string): Promise<Buffer | undefined> {
    return readFile(join(this.root, path)).catch(() => undefined);
  }

  private dirtyBuffer(path: string): vscode.TextDocument | undefined {
    return vscode.workspace.textDocuments.find(
      (document) => document.isDirty && this.isBufferOf(path, document),
    );
  }

  /** The file may have been opened through a link. */
  private isBufferOf(path: string, { uri }: vscode.TextDocument): boolean {
    return workspacePath(this.root, uri) === path;
  }
}
