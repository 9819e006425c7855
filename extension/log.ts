import * as vscode from 'vscode';
import { type Failure, failureOf } from '../core/internal';

let channel: vscode.LogOutputChannel | undefined;

/** The output channel. It is told what happened, never a prompt, a file's content or a key. */
export function log(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel('Reins', { log: true }));
}

/** Logs an error and returns it in words for a person. */
export function explain(error: unknown): Failure {
  const failure = failureOf(error);
  if (failure.code === 'unexpected' && error instanceof Error) log().error(error);
  else log().warn(`${failure.code}: ${failure.cause}`);
  return failure;
}

/** Shows an error as a notification. */
export function report(error: unknown): Failure {
  const failure = explain(error);
  void vscode.window.showErrorMessage(plain(`${failure.cause} ${failure.cure}`));
  return failure;
}

export function warn(problem: string): void {
  log().warn(problem);
  void vscode.window.showWarningMessage(plain(problem));
}

/** Pickers and the status bar draw `$(name)` as an icon; a file's or a model's name must stay as it is. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

/** Notifications make `[text](command:…)` a link that runs the command; a server's words must stay words. */
export function plain(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}
