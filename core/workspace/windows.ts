/** Where Windows differs. Each function takes the platform, so that it can be tested on another. */
import { existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../base/errors';

const HELD_OPEN = ['EPERM', 'EACCES', 'EBUSY'];
const PAUSES_MS = [10, 20, 50, 100, 200, 400, 800];

/** A stream of a file, a last dot or space that Windows drops (`.env.` is `.env`), or a device (`nul.txt`). */
const INVALID_NAME =
  /[:<>"|?*]|[^./][. ]+(?:\/|$)|(?:^|\/)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.[^/]*)?(?:\/|$)/i;

/** `path` has forward slashes and no drive. */
export function isInvalidOnWindows(path: string): boolean {
  return INVALID_NAME.test(path);
}

/** Windows looks for a bare name in the current folder first, where a repository could have put a `git.exe`. */
export function systemProgram(
  name: string,
  platform = process.platform,
  path = process.env.PATH ?? '',
): string {
  if (platform !== 'win32') return name;
  const file = `${name}.exe`;
  const candidates = path
    .split(delimiter)
    .map((folder) => folder.replaceAll('"', ''))
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, file));
  // What is not installed must still fail as "not found".
  return (
    candidates.find((each) => existsSync(each)) ??
    join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', file)
  );
}

/** Windows refuses to replace or delete a file that is open, as it is for a moment in a virus scanner or an indexer. */
export async function onceReleased(change: () => Promise<void>, platform = process.platform): Promise<void> {
  for (const pause of platform === 'win32' ? PAUSES_MS : []) {
    try {
      return await change();
    } catch (error) {
      if (!HELD_OPEN.includes(systemCode(error) ?? '')) throw error;
      await sleep(pause);
    }
  }
  return change();
}
