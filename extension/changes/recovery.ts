/** Settles what a crash left unfinished, and tells the user. */
import * as vscode from 'vscode';
import { Ledger, pruneSessions, type Recovery } from '../../core/internal';
import { plain } from '../escape';
import { log, report } from '../log';
import type { Sessions } from '../sessions/current';
import { setting } from '../settings';
import type { Comparisons } from './comparisons';

const KEEP = 'Keep the files';
const RESTORE = 'Restore them';

export async function pruneOldSessions(sessions: Sessions): Promise<void> {
  const days = setting('retentionDays');
  if (days === 0) return;
  // Once it is open, the window's own session is safe.
  await sessions.restored();
  const { length } = await pruneSessions(await sessions.environment(), days);
  if (length > 0) log().info(`Sessions deleted after ${days} days without use: ${length}.`);
}

export class Recoverer {
  constructor(
    private readonly sessions: Sessions,
    private readonly comparisons: Comparisons,
  ) {}

  /** Resolves to what was found, without waiting for any answer. */
  async recover(): Promise<Recovery[]> {
    const { host, stateDir } = await this.sessions.environment();
    const ledger = new Ledger(host, stateDir);
    const recoveries = await ledger.recover();
    // A window has one session at a time; the others are offered.
    const resumed = recoveries.findLast(({ outcome }) => outcome === 'unverified');
    for (const recovery of recoveries) {
      log().info(`Recovery of ${recovery.id}: ${recovery.outcome}`);
      this.followUp(recovery, ledger, recovery === resumed).catch(report);
    }
    return recoveries;
  }

  private async followUp(recovery: Recovery, ledger: Ledger, resume: boolean): Promise<void> {
    const { showInformationMessage: tell, showWarningMessage: warn } = vscode.window;
    const message = plain(recovery.message);
    switch (recovery.outcome) {
      case 'unverified':
        if (resume) void tell(`${message} Its task goes on from there.`);
        else if (!(await tell(message, 'Resume its task'))) return;
        await this.sessions.open(recovery.session);
        return this.sessions.run();
      case 'unknown': {
        await this.comparisons.showConflicts(recovery.conflicts);
        const choice = await warn(message, KEEP, RESTORE);
        if (choice) await ledger.resolve(recovery.id, choice === KEEP ? 'keep' : 'restore');
        return;
      }
      case 'damaged':
        if (await warn(message, KEEP)) await ledger.resolve(recovery.id, 'keep');
        return;
      default:
        void tell(message);
    }
  }
}
