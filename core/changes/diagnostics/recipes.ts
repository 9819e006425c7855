/** Which language server takes a file, and how it is started. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/** A server that the user names. */
export interface ConfiguredServer extends Pick<Recipe, 'command' | 'initializationOptions' | 'settings'> {
  /** In lower case, each with its dot. */
  readonly extensions: readonly string[];
}

/** What a host adds to the servers that the project and the `PATH` have. */
export interface HostServers {
  /** By language id. `false` turns off the one that is found by itself. */
  configured?(): Readonly<Record<string, ConfiguredServer | false>>;
  /** The path of a `typescript.js`, to use in place of the package that Reins depends on. */
  readonly compiler?: string;
  /** Paths of Pyright's server script. */
  pyrights?(): readonly string[];
}

export interface Recipe {
  readonly name: string;
  readonly command: readonly string[];
  /** The protocol's language id for each file extension that the server is shown. */
  readonly languages: Readonly<Record<string, string>>;
  readonly initializationOptions?: unknown;
  /** What the server is told when it asks for a section of its settings. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** It can resolve an import of a file that is not on disk yet. */
  readonly seesNewFiles?: boolean;
  /** It reads the disk anew for each question, so nobody has to tell it of changes there. */
  readonly rereadsFiles?: boolean;
}

const SCRIPTS = {
  ...Object.fromEntries(['.ts', '.mts', '.cts'].map((extension) => [extension, 'typescript'])),
  ...Object.fromEntries(['.js', '.mjs', '.cjs'].map((extension) => [extension, 'javascript'])),
  '.tsx': 'typescriptreact',
  '.jsx': 'javascriptreact',
};
export const CONFIG_NAMES = ['tsconfig.json', 'jsconfig.json'];
const PYTHON = { '.py': 'python', '.pyi': 'python' };
const IS_WINDOWS = process.platform === 'win32';
const VIRTUALENVS = ['.venv', 'venv', 'env'];
const PYRIGHTS = ['pyright', 'basedpyright'];

export function recipeFor(root: string, file: string, host: HostServers): Recipe | undefined {
  const extension = path.extname(file).toLowerCase();
  const configured = host.configured?.() ?? {};
  for (const [name, server] of Object.entries(configured)) {
    if (!server || !server.extensions.includes(extension)) continue;
    const languages = Object.fromEntries(server.extensions.map((each) => [each, name]));
    const { command, initializationOptions, settings } = server;
    return { name, command, languages, initializationOptions, settings };
  }
  if (extension in SCRIPTS && !('typescript' in configured)) return typescript(root, extension, host);
  return extension in PYTHON && !('python' in configured) ? python(root, host) : undefined;
}

/** The project's own compiler judges it best. The last in the list is for a project with none that can be used. */
function typescript(root: string, extension: string, { compiler }: HostServers): Recipe | undefined {
  const own = packageFiles(root, 'typescript/lib/typescript.js').filter(existsSync);
  const hasTypes = extension.includes('ts') || CONFIG_NAMES.some((name) => existsSync(path.join(root, name)));
  // In the terminal each run would start a compiler, to check no type.
  if (!hasTypes && own.length === 0 && compiler === undefined) return undefined;
  const reins = path.dirname(createRequire(__filename).resolve('reins/package.json'));
  return {
    name: 'TypeScript',
    command: [
      process.execPath,
      path.join(reins, 'dist', 'typescript-server.js'),
      ...own,
      compiler ?? 'typescript',
    ],
    // A change to `tsconfig.json` or `package.json` decides how the rest of it is read.
    languages: { ...SCRIPTS, '.json': 'json' },
    seesNewFiles: true,
    rereadsFiles: true,
  };
}

function python(root: string, host: HostServers): Recipe | undefined {
  const environments = [
    ...VIRTUALENVS.map((name) => path.join(root, name)),
    process.env.VIRTUAL_ENV ?? [],
  ].flat();
  const own = environments.map((folder) => path.join(folder, IS_WINDOWS ? 'Scripts' : 'bin'));
  const pyright = PYRIGHTS.map((name) => `${name}-langserver`);
  const command =
    script(PYRIGHTS.flatMap((name) => packageFiles(root, `${name}/langserver.index.js`))) ??
    program([...own, ...pathFolders()], pyright, '--stdio') ??
    script(host.pyrights?.() ?? []) ??
    program([...own, ...pathFolders()], ['pylsp']);
  const settings = { python: { pythonPath: program(own, ['python'])?.[0] } };
  return command && { name: 'Python', command, languages: PYTHON, settings };
}

/** Where an import in `folder` would look for a package's file, the nearest first. */
function packageFiles(folder: string, file: string): string[] {
  const above = path.dirname(folder);
  return [path.join(folder, 'node_modules', file), ...(above === folder ? [] : packageFiles(above, file))];
}

/** The first of these Node programs that exists, run by the Node that runs Reins. */
function script(files: readonly string[]): string[] | undefined {
  const file = files.find(existsSync);
  return file === undefined ? undefined : [process.execPath, file, '--stdio'];
}

function program(
  folders: readonly string[],
  names: readonly string[],
  ...args: string[]
): string[] | undefined {
  const spellings = IS_WINDOWS ? names.flatMap((name) => [`${name}.exe`, `${name}.cmd`]) : names;
  const file = folders.flatMap((folder) => spellings.map((name) => path.join(folder, name))).find(existsSync);
  return file === undefined ? undefined : [file, ...args];
}

function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

/** Windows finds a batch file by its bare name only through a shell. */
export function locate(name: string): string {
  return (IS_WINDOWS ? program(pathFolders(), [name])?.[0] : undefined) ?? name;
}
