/** Questions to the user. Each throws a `CancellationError` on Escape, which ends the command quietly. */
import * as vscode from 'vscode';
import { ReinsError } from '../../core/internal';
import { plain, withoutIcons } from '../escape';

export type Choice<T> = vscode.QuickPickItem & { readonly value: T };

export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

function offered<T>(title: string, choices: readonly Choice<T>[]): readonly Choice<T>[] {
  if (choices.length === 0)
    throw new ReinsError('nothing_to_pick', `${title}: there is none now.`, 'Nothing was changed.');
  return choices.map(({ label, description, detail, ...rest }) => ({
    ...rest,
    label: withoutIcons(label),
    description: description && withoutIcons(description),
    detail: detail && withoutIcons(detail),
  }));
}

export async function pickOne<T>(title: string, choices: readonly Choice<T>[]): Promise<T> {
  const options = { title, matchOnDescription: true };
  return answered(await vscode.window.showQuickPick(offered(title, choices), options)).value;
}

export async function pickMany<T>(title: string, choices: readonly Choice<T>[]): Promise<T[]> {
  const options = { title, matchOnDescription: true, canPickMany: true } as const;
  return answered(await vscode.window.showQuickPick(offered(title, choices), options)).map(
    ({ value }) => value,
  );
}

export async function askText(title: string, options: vscode.InputBoxOptions = {}): Promise<string> {
  return answered(await vscode.window.showInputBox({ title, ignoreFocusOut: true, ...options }));
}

export async function confirm(question: string, detail: string, button: string): Promise<void> {
  answered(await vscode.window.showWarningMessage(plain(question), { modal: true, detail }, button));
}
