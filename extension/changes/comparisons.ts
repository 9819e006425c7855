/** Diffs that are only to be looked at: a past attempt, or newer work that is in the way. */
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { FileReview } from '../../core/internal';

const SCHEME = 'reins-snapshot';

interface Pair {
  readonly path: string;
  readonly left: vscode.Uri;
  readonly right: vscode.Uri;
}

export class Comparisons {
  private readonly texts = new Map<string, string>();

  constructor(private readonly folder: vscode.WorkspaceFolder) {}

  register(): vscode.Disposable {
    return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) =>
        this.texts.get(query) ?? 'This comparison ended when the window was reloaded. Open it again.',
    });
  }

  showAttempt(files: readonly FileReview[]): Promise<void> {
    const pairs = files.map(({ path, movedFrom, before, after }) => ({
      path,
      left: this.snapshot(movedFrom ?? path, before),
      right: this.snapshot(path, after),
    }));
    return show(pairs, 'attempt');
  }

  /** The file itself is on the right, where the diff's arrows take a change back by hand. */
  showConflicts(conflicts: readonly FileReview[]): Promise<void> {
    const pairs = conflicts.map(({ path, kind, after: original }) => ({
      path,
      left: this.snapshot(path, original),
      right: kind === 'created' ? this.snapshot(path, '') : vscode.Uri.joinPath(this.folder.uri, path),
    }));
    return show(pairs, 'before Reins ↔ now');
  }

  /** It has the file's own path, or the editor would call the file renamed. */
  private snapshot(path: string, text: string): vscode.Uri {
    const query = randomUUID();
    this.texts.set(query, text);
    return vscode.Uri.joinPath(this.folder.uri, path).with({ scheme: SCHEME, query });
  }
}

async function show(pairs: readonly Pair[], what: string): Promise<void> {
  const [only] = pairs;
  if (only && pairs.length === 1) {
    const title = `${posix.basename(only.path)} (${what})`;
    await vscode.commands.executeCommand('vscode.diff', only.left, only.right, title);
  } else {
    const rows = pairs.map(({ left, right }) => [right, left, right]);
    await vscode.commands.executeCommand('vscode.changes', `Reins: ${what}`, rows);
  }
}
