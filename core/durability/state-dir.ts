import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where sessions and journals live, for the editor and the terminal alike. Never in a workspace. */
export function defaultStateDir(): string {
  const { REINS_STATE_DIR, LOCALAPPDATA, XDG_STATE_HOME } = process.env;
  if (REINS_STATE_DIR) return REINS_STATE_DIR;
  if (process.platform === 'win32') return join(LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'reins');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'reins');
  return join(XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'reins');
}
