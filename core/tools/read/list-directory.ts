import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import { foldersAbove } from '../../changes/change-set';
import { shortenToFit } from '../../context/tokens';
import { exists } from '../../workspace/disk';
import { fileError, isAbsent } from '../../workspace/locate';
import { missingPath } from '../../workspace/nearest';
import type { Workspace } from '../../workspace/ports';
import { isDotFile, isWithin } from '../../workspace/search';
import { readingTool } from '../file-tool';
import { counted, pageOfPaths, splitOffset } from './page';

const LIST_DIRECTORY = {
  name: 'list_directory',
  description: 'List a folder. The root is ".".',
  parameters: z.object({ path: z.string() }),
};

export const listDirectory = readingTool(LIST_DIRECTORY, async (args, { workspace, budget }) => {
  const { text, skip } = splitOffset(args.path);
  // Nobody who lists `/` means the machine's root.
  const folder = await workspace.resolve(text === '/' ? '.' : text);
  const entries = await entriesOf(workspace, folder);
  const content =
    entries.length > 0
      ? pageOfPaths(entries, { tool: LIST_DIRECTORY.name, key: 'path', text: folder, skip }, budget)
      : shortenToFit(`There is nothing to list in ${folder}/.`, budget);
  return { label: `${folder}/`, content };
});

/** Whole paths, ready to be passed to another tool. Folders come first. */
async function entriesOf(workspace: Workspace, folder: string): Promise<string[]> {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const all = await workspace.files();
  const inside = all.filter((path) => path.startsWith(prefix));
  const stored = await storedEntries(workspace.root, folder);
  if (inside.length === 0 && stored === undefined) {
    const isFile = all.includes(folder) || (await exists(join(workspace.root, folder)));
    if (isFile) throw new ReinsError('not_a_folder', `${folder} is a file.`, 'Use read_file to see it.');
    throw missingPath(folder, [...new Set(all.flatMap(foldersAbove))]);
  }
  // ripgrep shows nothing of an ignored folder that is asked for by name, and never a link or an empty folder.
  const wholeFolder = folder !== '.' && inside.every(isDotFile);
  const unlisted: string[] = [];
  for (const entry of stored ?? []) {
    const path = prefix + entry.name;
    if (wholeFolder && inside.some((listed) => isWithin(listed, path))) continue;
    if (!wholeFolder && !entry.isSymbolicLink() && !(await isEmptyFolder(workspace.root, path, entry)))
      continue;
    const target = await workspace.resolve(path).catch(() => undefined);
    if (target === undefined) continue;
    unlisted.push(
      entry.isSymbolicLink() ? `${path} -> ${target}` : `${path}${entry.isDirectory() ? '/' : ''}`,
    );
  }
  return [...childrenOf(inside, prefix), ...unlisted.sort()];
}

function childrenOf(paths: readonly string[], prefix: string): string[] {
  const files: string[] = [];
  const folders = new Map<string, number>();
  for (const path of paths) {
    const folder = path.slice(0, path.indexOf('/', prefix.length) + 1);
    if (folder === '') files.push(path);
    else folders.set(folder, (folders.get(folder) ?? 0) + 1);
  }
  return [...[...folders].map(([folder, count]) => `${folder} (${counted(count, 'file')})`), ...files];
}

async function storedEntries(root: string, folder: string): Promise<Dirent[] | undefined> {
  try {
    return await readdir(join(root, folder), { withFileTypes: true });
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw fileError(folder, error);
  }
}

async function isEmptyFolder(root: string, path: string, entry: Dirent): Promise<boolean> {
  return entry.isDirectory() && (await readdir(join(root, path)).catch(() => undefined))?.length === 0;
}
