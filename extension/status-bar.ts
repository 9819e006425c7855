import * as vscode from 'vscode';
import type { Phase, StatusView } from '../core/internal';
import { withoutIcons } from './escape';
import { openFolders } from './folders';
import { watchPlace } from './place';
import type { Sessions } from './sessions/current';
import { throttle } from './throttle';

const LABELS: Record<Phase, string> = {
  idle: '$(debug-pause) Reins: paused',
  requesting: '$(loading~spin) Reins: asking the model',
  ready: '$(debug-pause) Reins: Ready',
  deciding: '$(bell-dot) Reins: needs approval',
  executing: '$(loading~spin) Reins: running calls',
  verifying: '$(loading~spin) Reins: verifying',
  done: '$(check) Reins',
  failed: '$(circle-slash) Reins',
  escalated: '$(warning) Reins: needs you',
};

function draw(
  item: vscode.StatusBarItem,
  status: StatusView | undefined,
  folder: vscode.WorkspaceFolder,
): void {
  const taskOpen = status?.actions.includes('stop') ?? false;
  const resting = !status || (status.phase === 'idle' && !taskOpen);
  const waiting = status?.phase === 'deciding' || status?.phase === 'escalated';
  const label = resting ? '$(comment) Reins' : LABELS[status.phase];
  item.text = openFolders().length > 1 ? `${label} · ${withoutIcons(folder.name)}` : label;
  item.tooltip = status
    ? `${status.settings.mode.toUpperCase()} · ${status.settings.model.model}`
    : 'Open Reins';
  item.backgroundColor = waiting ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  // The key bindings hold only while there is something to step, run or stop.
  void vscode.commands.executeCommand('setContext', 'reins.taskOpen', taskOpen);
  if (status?.phase === 'done') void vscode.commands.executeCommand('setContext', 'reins.answered', true);
}

export function followInStatusBar(sessions: Sessions, item: vscode.StatusBarItem): vscode.Disposable {
  const redraw = throttle(100, async () => draw(item, await sessions.current?.status(), sessions.folder));
  redraw();
  return vscode.Disposable.from(sessions.onDidChange(redraw), watchPlace(redraw));
}
