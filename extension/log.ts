import * as vscode from 'vscode';
import { type Failure, failureOf } from '../core/internal';
import { plain } from './escape';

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
