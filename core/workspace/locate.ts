import { readdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { messageOf, ReinsError, systemCode } from '../base/errors';
import { isInvalidOnWindows } from './windows';

const MAX_PATH_LENGTH = 4096;
const MAX_LINKS = 40;
const WINDOWS = process.platform === 'win32';

export interface Location {
  /** Where the path leads, symlinks followed. The root itself is `.`. */
  readonly canonical: string;
  /** The same place before any symlink is followed. */
  readonly spelled: string;
}

/** Finds where a path leads, whether or not anything is there, and refuses to leave the root. */
export async function locate(root: string, written: string): Promise<Location> {
  const absolute = absoluteForm(root, written);
  const spelled = within(root, absolute);
  // Merely looking at a network path would contact its host.
  if (spelled === undefined && absolute.startsWith('\\\\')) throw outside(written);
  const real = await follow(absolute, MAX_LINKS).catch((error: unknown) => {
    throw spelled === undefined ? outside(written) : fileError(written, error);
  });
  const canonical = within(root, real);
  if (canonical === undefined) throw outside(written);
  return { canonical, spelled: spelled ?? canonical };
}

/** Explains a system error about a path. */
export function fileError(path: string, error: unknown): ReinsError {
  switch (systemCode(error)) {
    case 'EACCES':
    case 'EPERM':
      return new ReinsError('unreadable', `There is no permission to read ${path}.`, 'Use another file.');
    case 'ELOOP':
      return new ReinsError('unreadable', `${path} is a loop of symbolic links.`, 'Use another file.');
    case 'ENAMETOOLONG':
      return badPath('The path is too long.');
    default:
      return new ReinsError(
        'unreadable',
        `${path} cannot be read: ${messageOf(error)}.`,
        'Use another file.',
      );
  }
}

export function isAbsent(error: unknown): boolean {
  return systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR';
}

function absoluteForm(root: string, written: string): string {
  if (written.length > MAX_PATH_LENGTH) throw badPath('The path is too long.');
  if (/\p{Cc}/u.test(written)) throw badPath('The path holds a line break or another control character.');
  const path = written.replaceAll('\\', '/');
  const drive = /^[a-z]:\//i.test(path);
  if (/^(?:~(?:\/|$)|[a-z]{2,}:\/\/)/i.test(path) || (drive && !WINDOWS)) throw outside(written);
  if (WINDOWS && isInvalidOnWindows(drive ? path.slice(2) : path)) {
    throw badPath(`${written} is not a valid name on Windows.`);
  }
  return resolve(root, path);
}

function within(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute);
  const parts = path.split(sep);
  return parts[0] === '..' || isAbsolute(path) ? undefined : parts.join('/') || '.';
}

/** `realpath`, extended to names that do not exist yet and to links that lead to one. */
async function follow(path: string, linksLeft: number): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!isAbsent(error) || dirname(path) === path) throw error;
  }
  const folder = await follow(dirname(path), linksLeft);
  const entry = join(folder, await storedName(folder, basename(path)));
  const target = await readlink(entry).catch(() => undefined);
  if (target === undefined) return entry;
  if (linksLeft === 0) throw Object.assign(new Error('Too many symbolic links'), { code: 'ELOOP' });
  return follow(resolve(folder, target), linksLeft - 1);
}

/** An accented name may be stored composed or decomposed, and a model cannot see which. */
async function storedName(folder: string, name: string): Promise<string> {
  const composed = name.normalize('NFC');
  if (composed === name.normalize('NFD')) return name;
  const names = await readdir(folder).catch((): string[] => []);
  return names.includes(name) ? name : (names.find((stored) => stored.normalize('NFC') === composed) ?? name);
}

function outside(path: string): ReinsError {
  return new ReinsError(
    'outside_workspace',
    `${path} leads outside the workspace.`,
    'Use a path relative to the workspace root.',
  );
}

function badPath(cause: string): ReinsError {
  return new ReinsError('bad_path', cause, 'Give one path, relative to the workspace root.');
}
