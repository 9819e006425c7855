/** Gives a path that the model could not copy exactly the spelling that it stands for. */
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { looksAlike, withoutCjkSpaces } from '../base/look-alikes';
import type { Arguments } from '../context/item';
import type { Workspace } from '../workspace/ports';

/** Each name costs a look at the disk, so a path with more is left as it is. */
const MAX_NAMES = 40;

export interface Spellings {
  readonly workspace: Workspace;
  /** Paths that the disk does not have yet. */
  readonly staged: readonly string[];
  /** What the user wrote. */
  readonly prompt: string;
}

/** The arguments of a file tool, with their paths and globs as the workspace or the user spells them. */
export async function respelledPaths(args: Arguments, spellings: Spellings): Promise<Arguments> {
  const respelled = { ...args };
  for (const key of ['path', 'new_path', 'glob']) {
    const written = args[key];
    if (typeof written === 'string')
      respelled[key] = await respelledPath(written, spellings, 'content' in args || key === 'new_path');
  }
  const { glob } = respelled;
  const isSpaced = typeof glob === 'string' && withoutCjkSpaces(glob) !== glob;
  if (isSpaced && (await spellings.workspace.files(glob)).length === 0)
    respelled.glob = withoutCjkSpaces(glob);
  return respelled;
}

async function respelledPath(written: string, spellings: Spellings, isNew: boolean): Promise<string> {
  const { prompt, workspace } = spellings;
  // Names are at the even places, with the separators between them.
  const parts = written.split(/([\\/])/);
  if (parts.length > 2 * MAX_NAMES) return written;
  const root = workspace.root.split(/([\\/])/);
  let path = '';
  for (const [index, name] of parts.entries()) {
    const isName = index % 2 === 0 && name !== '';
    const above = root.slice(0, index).join('') === path && path !== '' ? root[index] : undefined;
    const names = isName ? (above === undefined ? await namesIn(path, spellings) : [above]) : [name];
    const [only, another] = names.filter((stored) => looksAlike(stored, name));
    const unspaced = withoutCjkSpaces(name);
    if (names.includes(name) || (isNew && unspaced !== name && prompt.includes(name))) path += name;
    else if (only !== undefined) path += another === undefined ? only : name;
    else path += isNew && prompt.includes(unspaced) ? unspaced : name;
  }
  return path;
}

/** None in a folder that is missing or off limits: the tool reports that. */
async function namesIn(written: string, { workspace, staged }: Spellings): Promise<string[]> {
  const folder = await workspace.resolve(written).catch(() => undefined);
  if (folder === undefined) return [];
  const prefix = folder === '.' ? '' : `${folder}/`;
  const stored = await readdir(join(workspace.root, folder)).catch((): string[] => []);
  const inside = staged.filter((path) => path.startsWith(prefix));
  return [...new Set([...stored, ...inside.flatMap((path) => path.slice(prefix.length).split('/', 1))])];
}
