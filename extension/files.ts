import { stat } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { openWorkspace, ReinsError, type Workspace } from '../core/internal';
import { workspacePath } from './paths';
import type { Sessions } from './sessions/current';

/** A listing serves the keystrokes of one mention, or the references of one answer. */
const LISTING_MS = 5000;
const MAX_MATCHES = 20;

/** The workspace's files as the user names them: in an `@` mention, or by clicking a reference. */
export class WorkspaceFiles {
  private listing?: { readonly root: string; readonly at: number; readonly paths: Promise<string[]> };

  constructor(private readonly sessions: Sessions) {}

  /** Every file that the ignore rules allow, led by those that are open in a tab. */
  async openFirst(): Promise<string[]> {
    const { root } = await this.workspace();
    const open = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .sort((a, b) => Number(b.isActive) - Number(a.isActive))
      .flatMap(({ input }) => (input instanceof vscode.TabInputText && workspacePath(root, input.uri)) || []);
    return [...new Set([...open, ...(await this.all())])];
  }

  /** Best first: the name starts with the query, the name holds it, the path holds it. */
  async matching(query: string): Promise<string[]> {
    const wanted = query.toLowerCase();
    const ranks: [string[], string[], string[]] = [[], [], []];
    for (const file of await this.openFirst()) {
      const lower = file.toLowerCase();
      if (!lower.includes(wanted)) continue;
      const at = path.posix.basename(lower).indexOf(wanted);
      ranks[at === 0 ? 0 : at > 0 ? 1 : 2].push(file);
    }
    return ranks.flat().slice(0, MAX_MATCHES);
  }

  /** The file that a model means by `written`, if it is inside the workspace. A path's end will do if unique. */
  async locate(written: string): Promise<string | undefined> {
    const workspace = await this.workspace();
    const file = await workspace.resolve(written).catch(() => undefined);
    if (file === undefined) return undefined;
    const entry = await stat(path.join(workspace.root, file)).catch(() => undefined);
    if (entry) return entry.isFile() ? file : undefined;
    const [only, ...others] = (await this.all()).filter((candidate) => candidate.endsWith(`/${file}`));
    return others.length === 0 ? only : undefined;
  }

  async open(written: string, line?: number, endLine?: number): Promise<void> {
    const file = await this.locate(written);
    if (file === undefined) {
      throw new ReinsError('no_such_file', `${written} is not a file of this workspace.`, 'Check the path.');
    }
    const first = Math.max(0, (line ?? 1) - 1);
    const last = Math.max(first, (endLine ?? 0) - 1);
    const selection = line ? new vscode.Range(first, 0, last, endLine ? 2 ** 30 : 0) : undefined;
    // Through the folder's own address, or a workspace behind a symlink would get each file twice.
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.joinPath(this.sessions.folder.uri, file), {
      selection,
    });
  }

  private async workspace(): Promise<Workspace> {
    // The secret patterns bind the model, not the user.
    return openWorkspace((await this.sessions.environment()).host, { secrets: [] });
  }

  private async all(): Promise<string[]> {
    const workspace = await this.workspace();
    if (this.listing?.root !== workspace.root || Date.now() - this.listing.at > LISTING_MS) {
      this.listing = { root: workspace.root, at: Date.now(), paths: workspace.files() };
    }
    return this.listing.paths;
  }
}
