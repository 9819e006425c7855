import { normalize, posix, sep } from 'node:path';
import { filesBehind, quote, watches } from './command-line';
import { hooksOf } from './hooks';
import { MAKEFILES, mayBeUpToDate, readMakefile, recipeOf } from './makefile';
import { denoConfigIn } from './packages';
import { enclosing, FORMAT_CHECKS, kindOf, type Candidate, type Project } from './project';

const WINDOWS = process.platform === 'win32';
const MAKE_TARGETS = {
  test: ['test', 'tests', 'check'],
  typecheck: ['typecheck', 'type-check'],
  lint: ['lint'],
  format: FORMAT_CHECKS,
};
/** `gofmt -l` exits with 0 whatever it lists. */
const GOFMT = "! gofmt -l . | sed 's/^/Would reformat: /' | grep .";
const GOLANGCI = ['.golangci.yml', '.golangci.yaml', '.golangci.toml'];

function check(name: string, command: string, cwd: string, tool = command.replace(/ .*/, '')): Candidate {
  const definedBy = enclosing(cwd).flatMap((folder) => filesBehind(tool, folder));
  return { name, kind: kindOf(name), command, cwd, definedBy, tool };
}

/** These toolchains compile what they test, so none has a separate type check. */
export async function toolchainChecks(project: Project): Promise<Candidate[]> {
  const kinds = [cargoChecks, goChecks, mavenChecks, gradleChecks, dotnetChecks, denoChecks];
  return (await Promise.all(kinds.map((checksOf) => checksOf(project)))).flat();
}

async function hasAny(project: Project, folder: string, ...names: readonly string[]): Promise<boolean> {
  return (await Promise.all(names.map((name) => project.has(folder, name)))).some(Boolean);
}

async function cargoChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const folder of project.foldersWith('Cargo.toml')) {
    checks.push(check('test', 'cargo test', folder));
    if (await hasAny(project, folder, 'clippy.toml', '.clippy.toml'))
      checks.push(check('lint', 'cargo clippy', folder));
    if (await hasAny(project, folder, 'rustfmt.toml', '.rustfmt.toml'))
      checks.push(check('format', 'cargo fmt --check', folder));
  }
  return checks;
}

async function goChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const folder of project.foldersWith('go.mod')) {
    // Without -v, go reports a package whose tests were all skipped as it does one that passed.
    checks.push(check('test', 'go test -v ./...', folder), check('lint', 'go vet ./...', folder));
    const linters = await Promise.all(GOLANGCI.map((name) => project.text(folder, name)));
    const declared = [...linters, ...(await hooksOf(project))].some((text) =>
      /^[^#\n]*\bgo-?fmt\b/m.test(text),
    );
    if (declared && !WINDOWS) checks.push(check('format', GOFMT, folder, 'gofmt'));
  }
  return checks;
}

/** A build of several modules runs from its top, since a module may need the others. */
function outermost(folders: readonly string[]): string[] {
  return folders.filter(
    (folder) =>
      !enclosing(folder)
        .slice(1)
        .some((outer) => folders.includes(outer)),
  );
}

/** The project's wrapper pins the tool's version, so it goes before the one on the PATH. */
async function buildChecks(
  project: Project,
  folders: readonly string[],
  [tool, wrapper, args]: readonly [string, string, string],
  manifests: readonly string[],
): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const folder of outermost(folders)) {
    let program = tool;
    for (const [levelsUp, outer] of [...enclosing(folder).entries()].reverse()) {
      if (await project.has(outer, wrapper))
        program = quote(levelsUp === 0 ? `.${sep}${wrapper}` : normalize('../'.repeat(levelsUp) + wrapper));
    }
    const found = check('test', `${program} ${args}`, folder, tool);
    const modules = project.files.filter(
      (path) => manifests.includes(posix.basename(path)) && enclosing(posix.dirname(path)).includes(folder),
    );
    checks.push({ ...found, definedBy: [...found.definedBy, ...modules] });
  }
  return checks;
}

function mavenChecks(project: Project): Promise<Candidate[]> {
  const command = ['mvn', WINDOWS ? 'mvnw.cmd' : 'mvnw', '-B test'] as const;
  return buildChecks(project, project.foldersWith('pom.xml'), command, ['pom.xml']);
}

function gradleChecks(project: Project): Promise<Candidate[]> {
  const manifests = ['build', 'settings'].flatMap((stem) => [`${stem}.gradle`, `${stem}.gradle.kts`]);
  const command = ['gradle', WINDOWS ? 'gradlew.bat' : 'gradlew', 'test'] as const;
  return buildChecks(project, project.foldersWith(...manifests), command, manifests);
}

/** Each solution, or else each test project. It is named, since dotnet refuses a folder with several. */
async function dotnetChecks(project: Project): Promise<Candidate[]> {
  const projects = project.files.filter((path) => /\.(?:cs|fs|vb)proj$/.test(path));
  const solutions = project.files.filter((path) => /\.slnx?$/.test(path));
  const tests: string[] = [];
  for (const path of projects)
    if (/Microsoft\.NET\.Test\.Sdk|MSTest|IsTestProject|xunit|NUnit/i.test(await project.text('.', path)))
      tests.push(path);
  if (tests.length === 0) return [];
  const targets = solutions.length > 0 ? solutions : tests;
  return targets.map((path) => {
    // A test project lies beside the code that it tests, not above it.
    const cwd = solutions.length > 0 || tests.length > 1 ? posix.dirname(path) : '.';
    const found = check('test', `dotnet test ${quote(`./${posix.relative(cwd, path)}`)}`, cwd);
    return { ...found, definedBy: [...found.definedBy, path, ...projects] };
  });
}

async function denoChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const folder of project.foldersWith('deno.json', 'deno.jsonc')) {
    const config = await denoConfigIn(project, folder);
    const kinds = [
      ['test', ['test'], 'deno test'],
      ['lint', ['lint'], config?.lint !== undefined && 'deno lint'],
      ['format', FORMAT_CHECKS, config?.fmt !== undefined && 'deno fmt --check'],
    ] as const;
    for (const [name, tasks, usual] of kinds) {
      const task = tasks.find((each) => config?.tasks[each]);
      const expansion = task && config?.tasks[task];
      if (!expansion) checks.push(...(usual ? [check(name, usual, folder)] : []));
      else if (!watches(expansion)) {
        const found = check(name, `deno task ${task}`, folder);
        checks.push({
          ...found,
          expansion,
          definedBy: [...found.definedBy, ...filesBehind(expansion, folder)],
        });
      }
    }
  }
  return checks;
}

export async function makeChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const cwd of project.foldersWith(...MAKEFILES)) {
    const makefile = await readMakefile(project, cwd);
    for (const [name, targets] of Object.entries(MAKE_TARGETS)) {
      const target = targets.find((choice) => makefile.rules.has(choice));
      if (target === undefined) continue;
      const expansion = recipeOf([target], makefile);
      const definedBy = [...filesBehind(`make\n${expansion}`, cwd), ...makefile.included];
      // -B would also rebuild all that a target needs, so it is only for one that needs nothing.
      const isForced =
        makefile.rules.get(target)?.needs.length === 0 &&
        (await mayBeUpToDate(project, cwd, [target], makefile));
      checks.push({
        name,
        kind: kindOf(name),
        command: `make ${isForced ? '-B ' : ''}${target}`,
        expansion,
        cwd,
        definedBy,
        tool: 'make',
      });
    }
  }
  return checks;
}
