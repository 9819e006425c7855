/** The Problems panel's entries, in words for the model. */
import * as vscode from 'vscode';

const MAX_PROBLEMS = 100;

export interface Problem {
  readonly file: string;
  readonly diagnostic: vscode.Diagnostic;
}

/** An error or a warning; hints and notes are not worth a request. */
export function matters({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}

/** One a line, errors first. */
export function listProblems(problems: readonly Problem[]): string {
  const lines = [...problems]
    .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity)
    .map(({ file, diagnostic: { range, severity, message } }) => {
      const word = severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning';
      return `${file}:${range.start.line + 1}: ${word}: ${message}`;
    });
  const rest = lines.length > MAX_PROBLEMS ? [`[${lines.length - MAX_PROBLEMS} more are left out]`] : [];
  return [...lines.slice(0, MAX_PROBLEMS), ...rest].join('\n');
}
