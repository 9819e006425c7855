import fs from 'node:fs/promises';
import { dirname, join, win32 } from 'node:path';
import { entryAt, nodeFiles, syncPath, temporaryPathOf } from '../../host/node-files';
import type { FilePort, Host } from '../../host/ports';
import { isGitPath } from '../../policy/paths';
import { type ChangeSet, type FileChange, foldersAbove } from '../change-set';
import { bytesOf, contentOf, decodeContent, type Content } from '../content';
import { toLf } from '../lines';

/** What is at a path right now. */
export interface Found {
  /** `undefined` where nothing may be written: a link, a folder, or a place outside the workspace. */
  readonly content: Content | undefined;
  readonly mode?: number;
  /** The text of its buffer, where that says something other than the disk. */
  readonly unsaved?: string;
  /** The folders above it that do not exist, outermost first. */
  readonly missingFolders: readonly string[];
}

const FORBIDDEN: Found = { content: undefined, missingFolders: [] };

/** The workspace as the ledger sees it. It writes through the host, but believes only the disk. */
export class WorkTree {
  constructor(private readonly host: Pick<Host, 'root' | 'files'>) {}

  pathOf(path: string): string {
    return join(this.host.root, path);
  }

  async find(path: string): Promise<Found> {
    if (!isPlain(path)) return FORBIDDEN;
    const folders = foldersAbove(path);
    for (const [depth, folder] of folders.entries()) {
      const entry = await entryAt(this.pathOf(folder));
      if (!entry) return this.withBuffer(path, { content: null, missingFolders: folders.slice(depth) });
      if (!entry.isDirectory()) return FORBIDDEN;
    }
    const entry = await entryAt(this.pathOf(path));
    if (entry && !entry.isFile()) return FORBIDDEN;
    const content = entry ? contentOf(await fs.readFile(this.pathOf(path))) : null;
    return this.withBuffer(path, { content, mode: entry && entry.mode & 0o7777, missingFolders: [] });
  }

  /** Deletions go last, so that a file being moved always exists under one of its names. */
  async write(changes: ChangeSet, files: FilePort = this.host.files): Promise<void> {
    const ordered = deletionsLast(changes);
    if (ordered.length > 0)
      await files.write(ordered.map(({ path, after, mode }) => ({ path, bytes: bytesOf(after), mode })));
    for (const { path, after } of changes) {
      const { content } = await this.find(path);
      if (content !== after) throw new Error(`${path} does not read back as it was written.`);
      // An editor's save need not have reached the disk.
      if (after !== null) await syncPath(this.pathOf(path));
    }
  }

  /** For taking a write back: where the host fails, it may be the host that is broken. */
  async insist(changes: ChangeSet): Promise<void> {
    try {
      await this.write(changes);
    } catch {
      // Deleting first makes room on a full disk.
      for (const change of deletionsLast(changes).reverse()) {
        const { content } = await this.find(change.path);
        if (content === undefined) throw new Error(`${change.path} is no longer a plain file.`);
        if (content !== change.after) await this.write([change], nodeFiles(this.host.root));
      }
    }
  }

  async removeTemporaries(changes: ChangeSet): Promise<void> {
    for (const { path } of changes) {
      const { content } = await this.find(path);
      if (content !== undefined) await fs.rm(temporaryPathOf(this.pathOf(path)), { force: true });
    }
  }

  /** Innermost first. One that holds anything stays. */
  async removeFolders(folders: readonly string[]): Promise<void> {
    for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
      if (!isPlain(folder)) continue;
      const parent = dirname(this.pathOf(folder));
      const behindLink = (await fs.realpath(parent).catch(() => undefined)) !== parent;
      if (!behindLink) await fs.rmdir(this.pathOf(folder)).catch(() => undefined);
    }
  }

  private async withBuffer(path: string, found: Found & { content: Content }): Promise<Found> {
    const unsaved = await this.bufferOf(path);
    return unsaved === undefined || (await readsAs(found.content, unsaved)) ? found : { ...found, unsaved };
  }

  /** The editor may have opened the file through a link. */
  private async bufferOf(path: string): Promise<string | undefined> {
    for (const [opened, text] of this.host.files.unsaved()) {
      const real = await fs.realpath(this.pathOf(opened)).catch(() => this.pathOf(opened));
      if (real === this.pathOf(path)) return text;
    }
    return undefined;
  }
}

/** Whether a buffer shows this content. An editor has only one kind of line end. */
export async function readsAs(content: Content, buffer: string): Promise<boolean> {
  const decoded = content === null ? undefined : await decodeContent(content);
  return decoded !== undefined && toLf(decoded.text) === toLf(buffer);
}

function deletionsLast(changes: ChangeSet): FileChange[] {
  return changes.toSorted((a, b) => Number(a.after === null) - Number(b.after === null));
}

/** Relative, going only downward, and clear of `.git`. */
function isPlain(path: string): boolean {
  const slashed = path.replaceAll('\\', '/');
  const downward = slashed.split('/').every((part) => part !== '' && part !== '.' && part !== '..');
  return downward && !win32.isAbsolute(path) && !path.includes('\0') && !isGitPath(slashed);
}
