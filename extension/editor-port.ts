/** What the editor knows that helps the search: the file in sight, and where names are defined. */
import * as vscode from 'vscode';
import type { Host } from '../core/internal';
import { workspacePath } from './paths';
import { editorsInSight, linesOf } from './selection';

type EditorPort = NonNullable<Host['editor']>;

export function editorPort(root: string): EditorPort {
  return {
    openFile() {
      for (const { document, selection, visibleRanges } of editorsInSight()) {
        const path = workspacePath(root, document.uri);
        if (!path) continue;
        const [top = selection, ...lower] = visibleRanges;
        return { path, selection: linesOf(selection), visible: linesOf(top.union(lower.at(-1) ?? top)) };
      }
      return undefined;
    },

    async symbols(name) {
      // Asking may start a language server on the folder's own configuration.
      if (!vscode.workspace.isTrusted) return [];
      const found = await vscode.commands.executeCommand<vscode.SymbolInformation[] | undefined>(
        'vscode.executeWorkspaceSymbolProvider',
        name,
      );
      return (found ?? [])
        .filter((symbol) => symbol.name.replace(/\(.*\)$/, '') === name)
        .flatMap(({ location }) => {
          const path = workspacePath(root, location.uri);
          return path ? [{ path, line: location.range.start.line + 1 }] : [];
        });
    },
  };
}
