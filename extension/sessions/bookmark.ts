import { randomUUID } from 'node:crypto';
import { unwatchFile, watchFile } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type * as vscode from 'vscode';
import * as z from 'zod';
import { storageFile } from '../storage';

const placeSchema = z.object({
  session: z.string().optional(),
  stepping: z.boolean(),
  /** The window that wrote it. */
  window: z.string().optional(),
});
type Place = z.infer<typeof placeSchema>;

const POLL_MS = 500;

/** Where a folder's latest window left off. */
export class Bookmark {
  private readonly file: string;
  private readonly window = randomUUID();

  constructor(storage: vscode.Uri, folder: vscode.WorkspaceFolder) {
    this.file = storageFile(storage, folder.uri.fsPath, 'json');
  }

  async read(): Promise<Place> {
    try {
      return placeSchema.parse(JSON.parse(await readFile(this.file, 'utf8')));
    } catch {
      return { stepping: false };
    }
  }

  async write(place: Omit<Place, 'window'>): Promise<void> {
    await mkdir(path.dirname(this.file), { recursive: true });
    await writeFile(this.file, JSON.stringify({ ...place, window: this.window }));
  }

  /** Tells `listener` of each session that another window bookmarks. Returns the way to stop. */
  watch(listener: (session: string) => void): () => void {
    const look = (): void => {
      void this.read().then(({ session, window }) => session && window !== this.window && listener(session));
    };
    watchFile(this.file, { interval: POLL_MS, persistent: false }, look);
    return () => unwatchFile(this.file, look);
  }
}
