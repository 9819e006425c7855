import { filesBehind } from './command-line';
import { MAKEFILES, mayBeUpToDate, readMakefile, recipeOf } from './makefile';
import { enclosing, kindOf, type Candidate, type Project } from './project';

const MAKE_TARGETS = {
  test: ['test', 'tests', 'check'],
  typecheck: ['typecheck', 'type-check'],
  lint: ['lint'],
};

/** Both toolchains compile what they test, so neither has a separate type check. */
export async function toolchainChecks(project: Project): Promise<Candidate[]> {
  const check = (name: string, command: string, cwd: string): Candidate => ({
    name,
    kind: kindOf(name),
    command,
    cwd,
    definedBy: enclosing(cwd).flatMap((folder) => filesBehind(command, folder)),
    tool: command.slice(0, command.indexOf(' ')),
  });
  const checks: Candidate[] = [];
  for (const folder of project.foldersWith('Cargo.toml')) {
    checks.push(check('test', 'cargo test', folder));
    const linted = (await project.has(folder, 'clippy.toml')) || (await project.has(folder, '.clippy.toml'));
    if (linted) checks.push(check('lint', 'cargo clippy', folder));
  }
  for (const folder of project.foldersWith('go.mod')) {
    // Without -v, go reports a package whose tests were all skipped as it does one that passed.
    checks.push(check('test', 'go test -v ./...', folder), check('lint', 'go vet ./...', folder));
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
