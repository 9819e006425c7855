/** The light bulb's entries. This is part of activation, so it imports nothing of the core. */
import * as vscode from 'vscode';
import { matters } from '../problems';
import type { CodeOptions } from './code';

function quickFix(
  title: string,
  command: string,
  uri: vscode.Uri,
  problem: vscode.Diagnostic,
): vscode.CodeAction {
  const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
  const options: CodeOptions = { range: problem.range, problem: problem.message };
  action.command = { title, command, arguments: [uri, options] };
  action.diagnostics = [problem];
  return action;
}

const provider: vscode.CodeActionProvider = {
  provideCodeActions({ uri }, _range, { diagnostics }) {
    const [worst] = diagnostics.filter(matters).sort((a, b) => a.severity - b.severity);
    if (!worst || !vscode.workspace.getConfiguration('reins').get('quickFixes')) return [];
    const canFix = vscode.workspace.isTrusted && vscode.workspace.getWorkspaceFolder(uri) !== undefined;
    return [
      ...(canFix ? [quickFix('Fix with Reins', 'reins.fix', uri, worst)] : []),
      quickFix('Explain with Reins', 'reins.explain', uri, worst),
      quickFix('Review with Reins', 'reins.review', uri, worst),
    ];
  },
};

export function registerQuickFixes(): vscode.Disposable {
  return vscode.languages.registerCodeActionsProvider(
    [{ scheme: 'file' }, { scheme: 'untitled' }],
    provider,
    {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    },
  );
}
