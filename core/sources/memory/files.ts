/** The files in which a project tells an assistant about itself. */
import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { failureOf } from '../../base/errors';
import type { Workspace } from '../../workspace/ports';
import { filesAbove, type OpenAbove } from './above';

/** In the order in which they get room. */
export const MEMORY_NAMES = ['AGENTS.md', 'PROJECT.md', 'ARCHITECTURE.md', 'PLAN.md'] as const;
export type MemoryName = (typeof MEMORY_NAMES)[number];

const LONGEST_FILE = 1_000_000;
const MOST_FOLDERS = 100;
/** What a dependency tells its own contributors is not about this project. */
const FOREIGN = /(?:^|\/)(?:node_modules|site-packages|\.git)\//;

export interface MemoryFile {
  readonly name: MemoryName;
  readonly path: string;
  /** The folder that it speaks for; the root is `.`, also for a file above it. */
  readonly folder: string;
  readonly text: string;
  readonly hash: string;
}

export interface Memory {
  /** The root's and those above it, then the nested ones from the outside in. */
  readonly files: readonly MemoryFile[];
  readonly problems: readonly string[];
}

/** Those of the root, and each AGENTS.md above it in its repository or in a folder that holds one of the paths. */
export async function readMemory(
  workspace: Workspace,
  touched: readonly string[],
  openAbove: OpenAbove,
): Promise<Memory> {
  const folders = new Set(['.', ...touched.filter((path) => !FOREIGN.test(path)).flatMap(foldersAbove)]);
  const listed = await Promise.all(
    [...folders].slice(0, MOST_FOLDERS).map((folder) => memoryIn(workspace, folder)),
  );
  const inside = listed.flat().map((found) => ({ ...found, read: () => workspace.read(found.path) }));
  const above = await filesAbove(workspace, 'AGENTS.md', openAbove);
  const isRules = ({ name, folder }: (typeof inside)[number]): boolean =>
    name === 'AGENTS.md' && folder === '.';
  const sources = [
    ...inside.filter(isRules),
    ...above.map((file) => ({ ...file, name: 'AGENTS.md' as const, folder: '.' })),
    ...inside.filter((found) => !isRules(found)),
  ];
  const files = new Map<string, MemoryFile>();
  const problems: string[] = [];
  for (const { read, ...found } of sources) {
    const fault = (cause: string): void =>
      void problems.push(`${found.path} is left out of project memory: ${cause}`);
    const file = await read().catch((error: unknown) => fault(failureOf(error).cause));
    if (!file || files.has(file.path)) continue;
    const { path, text, hash, bytes } = file;
    if (text === undefined) fault('it is not text.');
    else if (bytes.length > LONGEST_FILE) fault('it is over 1 MB.');
    else if (text.trim() !== '') files.set(path, { ...found, path, text, hash });
  }
  return { files: [...files.values()], problems };
}

/** By their names alone, in any letter case. */
export async function memoryIn(
  workspace: Workspace,
  folder: string,
): Promise<Pick<MemoryFile, 'name' | 'path' | 'folder'>[]> {
  const entries = await workspace
    .resolve(folder)
    .then((inside) => readdir(join(workspace.root, inside), { withFileTypes: true }))
    .catch(() => []);
  return MEMORY_NAMES.slice(0, folder === '.' ? undefined : 1).flatMap((name) =>
    entries
      .filter((entry) => entry.name.toLowerCase() === name.toLowerCase() && !entry.isDirectory())
      .map((entry) => ({ name, folder, path: posix.join(folder, entry.name) })),
  );
}

function foldersAbove(path: string): string[] {
  const steps = path.split('/').slice(0, -1);
  return steps.map((_, index) => steps.slice(0, index + 1).join('/'));
}
