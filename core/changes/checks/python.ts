import { normalize, posix } from 'node:path';
import { filesBehind, quote } from './command-line';
import { enclosing, type Candidate, type Project } from './project';

const WINDOWS = process.platform === 'win32';
const SETTINGS = ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini'];
const TEST_MODULE = /(?:^|\/)(?:test_[^/]*|[^/]*_test|conftest)\.py$/;
const ENVIRONMENTS = ['.venv', 'venv', 'env', '.env'];
const MANAGERS = [
  ['uv.lock', 'uv'],
  ['poetry.lock', 'poetry'],
  ['pdm.lock', 'pdm'],
  ['Pipfile', 'pipenv'],
] as const;

/** Only where the project both configures and installs them. Its configuration may tell ruff to fix. */
const ANALYSERS = [
  { name: 'typecheck', tool: 'mypy', args: '.', file: 'mypy.ini' },
  { name: 'lint', tool: 'ruff', args: 'check --no-fix --no-fix-only .', file: 'ruff.toml' },
] as const;

export async function pythonChecks(project: Project): Promise<Candidate[]> {
  const folders = new Set(['.', ...project.foldersWith(...SETTINGS, 'setup.py', 'Pipfile')]);
  const testFolders = new Set(
    project.files.filter((path) => TEST_MODULE.test(path)).map((path) => posix.dirname(path)),
  );
  const checks: Candidate[] = [];
  for (const cwd of folders) {
    const settings = (await Promise.all(SETTINGS.map((name) => project.text(cwd, name)))).join('\n');
    const own = [...testFolders].filter(
      (folder) => enclosing(folder).find((outer) => folders.has(outer)) === cwd,
    );
    if (own.length > 0 || /^\[(?:tool[.:])?pytest/m.test(settings)) {
      const command = await pytestCommand(project, cwd);
      const hooks = [...testFolders]
        .filter((folder) => enclosing(folder).includes(cwd))
        .flatMap((folder) => enclosing(folder).map((outer) => posix.join(outer, 'conftest.py')));
      const definedBy = [
        ...filesBehind(command, cwd),
        ...enclosing(cwd).flatMap((outer) => filesBehind('pytest', outer)),
      ];
      checks.push({
        name: 'test',
        kind: 'test',
        command,
        cwd,
        definedBy: [...definedBy, ...hooks],
        tool: 'pytest',
      });
    }
    for (const { name, tool, args, file } of ANALYSERS) {
      const configured =
        settings.includes(`[tool.${tool}`) ||
        (await project.has(cwd, file)) ||
        (await project.has(cwd, `.${file}`));
      const program = configured ? await installed(project, cwd, tool) : undefined;
      if (program === undefined) continue;
      const command = `${program} ${args}`;
      checks.push({ name, kind: name, command, cwd, definedBy: filesBehind(command, cwd), tool });
    }
  }
  return checks;
}

/** Through `python -m` where possible, which also makes the project's own modules importable. */
async function pytestCommand(project: Project, cwd: string): Promise<string> {
  const python = await installed(project, cwd, 'python');
  if (python !== undefined) return `${python} -m pytest`;
  for (const folder of enclosing(cwd)) {
    for (const [file, manager] of MANAGERS) {
      if (await project.has(folder, file)) return `${manager} run python -m pytest`;
    }
  }
  return (await installed(project, cwd, 'pytest')) ?? `${WINDOWS ? 'python' : 'python3'} -m pytest`;
}

/** A program of the nearest virtual environment, as a word for the shell. */
async function installed(project: Project, cwd: string, program: string): Promise<string | undefined> {
  for (const [levelsUp, folder] of enclosing(cwd).entries()) {
    for (const environment of ENVIRONMENTS) {
      const path = WINDOWS ? `${environment}/Scripts/${program}.exe` : `${environment}/bin/${program}`;
      if (await project.has(folder, path)) return quote(normalize('../'.repeat(levelsUp) + path));
    }
  }
  return undefined;
}
