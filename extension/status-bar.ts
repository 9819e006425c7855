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

/** An ending on a red check needs nobody once its change is kept or taken back. */
function isSettled({ current, awaitsChoice }: Sessions): boolean {
  const { end, attempt } = current?.state.tasks.at(-1) ?? {};
  if (end?.status !== 'escalated') return false;
  return attempt?.takenBack !== undefined || (end.failure?.code === 'check_failed' && !awaitsChoice);
}

function draw(item: vscode.StatusBarItem, status: StatusView | undefined, sessions: Sessions): void {
  const { folder } = sessions;
  const taskOpen = status?.actions.includes('stop') ?? false;
  const resting = !status || (status.phase === 'idle' && !taskOpen) || isSettled(sessions);
  const waiting = !resting && (status.phase === 'deciding' || status.phase === 'escalated');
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
  const redraw = throttle(100, async () => draw(item, await sessions.current?.status(), sessions));
  redraw();
  return vscode.Disposable.from(sessions.onDidChange(redraw), watchPlace(redraw));
}
