import { posix } from 'node:path';
import { filesBehind } from './command-line';
import { enclosing, kindOf, type Candidate, type Project } from './project';

/** In the order that make looks for them. */
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const MAKE_TARGETS = {
  test: ['test', 'tests', 'check'],
  typecheck: ['typecheck', 'type-check'],
  lint: ['lint'],
};

interface Rule {
  readonly needs: string[];
  readonly recipe: string[];
}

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
    checks.push(check('test', 'go test ./...', folder), check('lint', 'go vet ./...', folder));
  }
  return checks;
}

export async function makeChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const cwd of project.foldersWith(...MAKEFILES)) {
    const text = (await Promise.all(MAKEFILES.map((name) => project.text(cwd, name)))).find(Boolean) ?? '';
    const rules = rulesOf(text);
    const included = [...text.matchAll(/^[-s]?include (.*)/gm)].flatMap(([, names = '']) =>
      names.trim().split(/\s+/),
    );
    for (const [name, targets] of Object.entries(MAKE_TARGETS)) {
      const target = targets.find((choice) => rules.has(choice));
      if (target === undefined) continue;
      const expansion = recipeOf(target, rules);
      const definedBy = [
        ...filesBehind(`make\n${expansion}`, cwd),
        ...included.map((file) => posix.join(cwd, file)),
      ];
      checks.push({
        name,
        kind: kindOf(name),
        command: `make ${target}`,
        expansion,
        cwd,
        definedBy,
        tool: 'make',
      });
    }
  }
  return checks;
}

function rulesOf(makefile: string): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  let current: Rule = { needs: [], recipe: [] };
  for (const line of makefile.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/)) {
    if (line.startsWith('\t')) current.recipe.push(line.trim().replace(/^[@+-]+/, ''));
    const [, targets, needs = '', inline] =
      /^([^\s:=#][^:=#]*)::?(?![:=])([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (targets === undefined) continue;
    const names = targets.trim().split(/\s+/);
    current = rules.get(names[0] ?? '') ?? { needs: [], recipe: [] };
    current.needs.push(...needs.trim().split(/\s+/));
    if (inline !== undefined) current.recipe.push(inline.trim());
    for (const name of names) rules.set(name, current);
  }
  return rules;
}

/** The lines of a target and of all that it needs, those first. */
function recipeOf(target: string, rules: ReadonlyMap<string, Rule>): string {
  const reached = new Set([target]);
  for (const name of reached) rules.get(name)?.needs.forEach((need) => reached.add(need));
  return [...reached]
    .reverse()
    .flatMap((name) => rules.get(name)?.recipe ?? [])
    .join('\n');
}
