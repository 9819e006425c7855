import fs from 'node:fs/promises';
import { lastTask } from '../../machine/state';
import { ledgerOf } from '../../tools/environment';
import type { Environment } from '../agent';
import { SessionStore } from '../store';
import { SessionFolder, sessionsIn } from './session-folder';

const DAY_MS = 24 * 60 * 60 * 1000;

/**
 * Deletes the sessions of every workspace, and their journals, whose last event is over `days` old. 0 keeps all.
 * One that is open, cannot be read, or has a change that is not settled stays. Gives the ids of those deleted.
 */
export async function pruneSessions(environment: Environment, days: number): Promise<string[]> {
  if (!(days > 0)) return [];
  const oldest = Date.now() - days * DAY_MS;
  const deleted: string[] = [];
  for (const id of await fs.readdir(sessionsIn(environment.stateDir)).catch(() => [])) {
    if (await prune(environment, id, oldest).catch(() => false)) deleted.push(id);
  }
  return deleted;
}

async function prune(environment: Environment, id: string, oldest: number): Promise<boolean> {
  const folder = new SessionFolder(environment.stateDir, id);
  if ((await fs.stat(folder.log)).mtimeMs >= oldest) return false;
  const { state } = folder.load();
  if (lastTask(state)?.attempt.staged.length) return false;
  // A journal is found by its workspace's path, even if that is gone.
  const theirs = { ...environment, host: { ...environment.host, root: folder.about().workspace } };
  if (!(await (await ledgerOf(theirs)).isSettled(id))) return false;
  await new SessionStore(theirs).delete(id);
  return true;
}
