/** Which language server takes a file, and how it is started. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { setting } from '../../settings';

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
}

const SCRIPTS = {
  ...Object.fromEntries(['.ts', '.mts', '.cts'].map((extension) => [extension, 'typescript'])),
  ...Object.fromEntries(['.js', '.mjs', '.cjs'].map((extension) => [extension, 'javascript'])),
  '.tsx': 'typescriptreact',
  '.jsx': 'javascriptreact',
};
const PYTHON = { '.py': 'python', '.pyi': 'python' };
const IS_WINDOWS = process.platform === 'win32';
const VIRTUALENVS = ['.venv', 'venv', 'env'];
const PYRIGHTS = ['pyright', 'basedpyright'];
/** Pylance is not among them: its licence keeps it to its own extension. */
const PYRIGHT_EXTENSIONS = ['ms-pyright.pyright', 'detachhead.basedpyright'];

export function recipeFor(root: string, file: string): Recipe | undefined {
  const extension = path.extname(file).toLowerCase();
  const configured = setting('languageServers');
  for (const [name, server] of Object.entries(configured)) {
    if (!server || !server.extensions.includes(extension)) continue;
    const languages = Object.fromEntries(server.extensions.map((each) => [each, name]));
    const { command, initializationOptions, settings } = server;
    return { name, command, languages, initializationOptions, settings };
  }
  if (extension in SCRIPTS && !('typescript' in configured)) return typescript(root);
  return extension in PYTHON && !('python' in configured) ? python(root) : undefined;
}

/** The project's own compiler judges it best. The editor ships one too. */
function typescript(root: string): Recipe | undefined {
  const compilers = [root, path.join(vscode.env.appRoot, 'extensions')]
    .map((folder) => path.join(folder, 'node_modules', 'typescript', 'lib', 'typescript.js'))
    .filter(existsSync);
  if (compilers.length === 0) return undefined;
  return {
    name: 'TypeScript',
    command: [process.execPath, path.join(__dirname, 'typescript-server.js'), ...compilers],
    // A change to `tsconfig.json` or `package.json` decides how the rest of it is read.
    languages: { ...SCRIPTS, '.json': 'json' },
    seesNewFiles: true,
  };
}

function python(root: string): Recipe | undefined {
  const environments = [
    ...VIRTUALENVS.map((name) => path.join(root, name)),
    process.env.VIRTUAL_ENV ?? [],
  ].flat();
  const own = environments.map((folder) => path.join(folder, IS_WINDOWS ? 'Scripts' : 'bin'));
  const pyright = PYRIGHTS.map((name) => `${name}-langserver`);
  const command =
    script(PYRIGHTS.map((name) => path.join(root, 'node_modules', name, 'langserver.index.js'))) ??
    program([...own, ...pathFolders()], pyright, '--stdio') ??
    script(
      PYRIGHT_EXTENSIONS.flatMap((id) => vscode.extensions.getExtension(id) ?? []).map(({ extensionPath }) =>
        path.join(extensionPath, 'dist', 'server.js'),
      ),
    ) ??
    program([...own, ...pathFolders()], ['pylsp']);
  const settings = { python: { pythonPath: program(own, ['python'])?.[0] } };
  return command && { name: 'Python', command, languages: PYTHON, settings };
}

/** The first of these Node programs that exists, run by the editor's own Node. */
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
