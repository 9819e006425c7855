import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, normalize, posix } from 'node:path';
import * as z from 'zod';
import { exists } from '../../workspace/disk';
import { filesBehind, quote } from './command-line';
import { hooksOf } from './hooks';
import { enclosing, type Candidate, type Project } from './project';

const WINDOWS = process.platform === 'win32';
const SETTINGS = ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini'];
const TEST_MODULE = /(?:^|\/)(?:test_[^/]*|[^/]*_test|conftest)\.py$/;
const ENVIRONMENTS = ['.venv', 'venv', 'env', '.env', '.conda'];
const MANAGERS = [
  ['uv.lock', 'uv'],
  ['poetry.lock', 'poetry'],
  ['pdm.lock', 'pdm'],
  ['Pipfile', 'pipenv'],
] as const;
const CONDAS = ['conda', 'mamba', 'micromamba'];
const condaSchema = z.object({ name: z.string().regex(/^\w[\w.-]*$/) });

interface Analyser {
  readonly name: 'typecheck' | 'lint' | 'format';
  readonly tool: string;
  /** The files of its own that set it up, beside a section in the shared ones. */
  readonly files: readonly string[];
  /** Matched against those settings and the names of the project's pre-commit hooks. */
  readonly declared: RegExp;
  readonly args: (settings: string) => string;
}

/** Only where the project both declares and installs them. A path would override the files that it names. */
const ANALYSERS: readonly Analyser[] = [
  {
    name: 'typecheck',
    tool: 'mypy',
    files: ['mypy.ini', '.mypy.ini'],
    declared: /^\[(?:tool\.)?mypy\]|^\[\[tool\.mypy\./m,
    args: (settings) =>
      /^\[(?:tool\.)?mypy\].*\r?\n(?:(?!\[).*\r?\n)*?[ \t]*(?:files|packages|modules) *[=:]/m.test(settings)
        ? ''
        : '.',
  },
  {
    name: 'lint',
    tool: 'ruff',
    files: ['ruff.toml', '.ruff.toml'],
    declared: /^\[tool\.ruff|^file \.?ruff\.toml$/m,
    // Its configuration may tell it to fix.
    args: () => 'check --no-fix --no-fix-only',
  },
  {
    name: 'format',
    tool: 'ruff',
    files: ['ruff.toml', '.ruff.toml'],
    declared: /^\[(?:tool\.ruff\.)?format\]|^hook ruff-format$/m,
    args: () => 'format --check',
  },
  {
    name: 'format',
    tool: 'black',
    files: [],
    declared: /^\[tool\.black\]|^hook black$/m,
    args: () => '--check .',
  },
];

/** How the project's Python is started, and how one of its tools is if that is installed. */
interface Environment {
  readonly python: string;
  readonly tool: (name: string) => Promise<string | undefined>;
}

/** `chosen` is the interpreter that the user picked in the editor. */
export async function pythonChecks(
  project: Project,
  chosen?: () => Promise<string | undefined>,
): Promise<Candidate[]> {
  if (!project.files.some((path) => /\.pyi?$/.test(path) || SETTINGS.includes(posix.basename(path))))
    return [];
  const interpreter = await chosen?.();
  const folders = new Set(['.', ...project.foldersWith(...SETTINGS, 'setup.py', 'Pipfile')]);
  const testFolders = new Set(
    project.files.filter((path) => TEST_MODULE.test(path)).map((path) => posix.dirname(path)),
  );
  const hooks = (await hooksOf(project)).map((id) => `hook ${id}`);
  const checks: Candidate[] = [];
  for (const cwd of folders) {
    const shared = (await Promise.all(SETTINGS.map((name) => project.text(cwd, name)))).join('\n');
    const environment = await environmentOf(project, cwd, interpreter);
    const own = [...testFolders].filter(
      (folder) => enclosing(folder).find((outer) => folders.has(outer)) === cwd,
    );
    if (own.length > 0 || /^\[(?:tool[.:])?pytest/m.test(shared)) {
      // Through `python -m`, which also makes the project's own modules importable.
      const command = `${environment.python} -m pytest`;
      const conftests = [...testFolders]
        .filter((folder) => enclosing(folder).includes(cwd))
        .flatMap((folder) => enclosing(folder).map((outer) => posix.join(outer, 'conftest.py')));
      const definedBy = [
        ...filesBehind(command, cwd),
        ...enclosing(cwd).flatMap((outer) => filesBehind('pytest', outer)),
        ...conftests,
      ];
      checks.push({ name: 'test', kind: 'test', command, cwd, definedBy, tool: 'pytest' });
    }
    for (const { name, tool, files, declared, args } of ANALYSERS) {
      const texts = [shared, ...(cwd === '.' ? hooks : [])];
      for (const file of files)
        if (await project.has(cwd, file)) texts.push(`file ${file}`, await project.text(cwd, file));
      const settings = texts.join('\n');
      const program = declared.test(settings) ? await environment.tool(tool) : undefined;
      if (program === undefined) continue;
      const command = `${program} ${args(settings)}`.trim();
      checks.push({ name, kind: name, command, cwd, definedBy: filesBehind(command, cwd), tool });
    }
  }
  return checks;
}

async function environmentOf(
  project: Project,
  cwd: string,
  chosen: string | undefined,
): Promise<Environment> {
  for (const [levelsUp, folder] of enclosing(cwd).entries()) {
    // The editor chooses for the whole workspace, so a package's own environment goes first.
    if (folder === '.' && chosen !== undefined && (await exists(chosen))) return around(chosen, chosen);
    for (const name of ENVIRONMENTS) {
      for (const python of pythonsIn(name)) {
        if (await project.has(folder, python))
          return around(join(project.root, folder, python), normalize('../'.repeat(levelsUp) + python));
      }
    }
  }
  for (const folder of enclosing(cwd)) {
    for (const [file, manager] of MANAGERS) {
      if (!(await project.has(folder, file))) continue;
      const listed = await project.text(folder, file);
      const has = (name: string): boolean => new RegExp(`^(?:name = "${name}"|${name} =)`, 'm').test(listed);
      return {
        python: `${manager} run python`,
        tool: (name) => Promise.resolve(has(name) ? `${manager} run ${name}` : undefined),
      };
    }
    const conda = await condaOf(project, folder);
    if (conda) return conda;
  }
  return {
    python: WINDOWS ? 'python' : 'python3',
    tool: async (name) => ((await isOnPath(name)) ? name : undefined),
  };
}

function pythonsIn(environment: string): string[] {
  const paths = WINDOWS ? ['Scripts/python.exe', 'python.exe'] : ['bin/python'];
  return paths.map((path) => `${environment}/${path}`);
}

/** The environment of an interpreter, which a command writes as `written`. */
function around(python: string, written: string): Environment {
  const scripts = WINDOWS && basename(dirname(python)) !== 'Scripts' ? 'Scripts' : '';
  return {
    python: quote(written),
    async tool(name) {
      const file = join(scripts, WINDOWS ? `${name}.exe` : name);
      return (await exists(join(dirname(python), file))) ? quote(join(dirname(written), file)) : undefined;
    },
  };
}

/** The environment that `environment.yml` names, if it has been created. */
async function condaOf(project: Project, folder: string): Promise<Environment | undefined> {
  const { name } =
    (await project.yaml(folder, 'environment.yml', condaSchema)) ??
    (await project.yaml(folder, 'environment.yaml', condaSchema)) ??
    {};
  if (name === undefined) return undefined;
  const prefixes = await condaPrefixes();
  const prefix = prefixes.find((path) => basename(path) === name);
  if (prefix === undefined) return undefined;
  for (const python of pythonsIn(prefix).map((path) => normalize(path))) {
    if (!(await exists(python))) continue;
    const direct = around(python, python);
    // Activation sets the paths and variables that native packages need.
    for (const conda of CONDAS) {
      const live = conda === 'conda' ? '--no-capture-output ' : '';
      if (await isOnPath(conda))
        return { ...direct, python: `${conda} run ${live}-p ${quote(prefix)} python` };
    }
    return direct;
  }
  return undefined;
}

/** conda, mamba and micromamba all list there the environments that they create. */
async function condaPrefixes(): Promise<string[]> {
  const listed = await readFile(join(homedir(), '.conda', 'environments.txt'), 'utf8').catch(() => '');
  return listed.split(/\r?\n/).filter(Boolean);
}

async function isOnPath(program: string): Promise<boolean> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const paths = folders.map((folder) => join(folder, WINDOWS ? `${program}.exe` : program));
  return (await Promise.all(paths.map((path) => exists(path)))).some(Boolean);
}
