import { posix } from 'node:path';
import * as z from 'zod';
import { commandsIn, filesBehind, invocationOf, quote, watches, withoutWatching } from './command-line';
import { enclosing, FORMAT_CHECKS, kindOf, type Candidate, type Project } from './project';

const manifestSchema = z.object({
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
});

const denoTaskSchema = z.union([
  z.string(),
  z.object({ command: z.string() }).transform((task) => task.command),
]);
const denoSchema = z.object({
  tasks: z.record(z.string(), denoTaskSchema.catch('')).catch({}),
  lint: z.unknown().optional(),
  fmt: z.unknown().optional(),
});

type Scripts = ReadonlyMap<string, string>;

const LOCK_FILES = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['bun.lock', 'bun'],
  ['package-lock.json', 'npm'],
] as const;

/** The scripts by which a package declares each check. */
const DECLARING_SCRIPTS = {
  test: ['test'],
  typecheck: ['typecheck', 'type-check'],
  lint: ['lint'],
  format: FORMAT_CHECKS,
};
/** Names that only suggest a check. */
const SUGGESTIVE = /^(?:test|typecheck|lint|check)[:-]|^(?:check|tests|unit|tsc|eslint)$/;
const INTERACTIVE = /[:-](?:watch|dev|ui|debug|open|fix|update)\b/;
const CHECKS_FORMAT = /^(?:prettier (?:.* )?(?:--check|-c|--list-different|-l)|dprint check)(?: |$)/;
const PLACEHOLDER = /no tests? specified|^\s*$/i;
const SCRIPT_RUNNER = /^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently)$/;

export async function packageChecks(project: Project): Promise<Candidate[]> {
  const checks: Candidate[] = [];
  for (const folder of project.foldersWith('package.json')) {
    const scripts = await scriptsIn(project, folder);
    if (scripts.size > 0) checks.push(...scriptChecks(scripts, folder, await managerOf(project, folder)));
  }
  return checks;
}

export async function scriptsIn(project: Project, folder: string): Promise<Scripts> {
  const manifest = await project.json(folder, 'package.json', manifestSchema);
  return new Map(Object.entries(manifest?.scripts ?? {}).filter(([, body]) => !PLACEHOLDER.test(body)));
}

export async function denoConfigIn(
  project: Project,
  folder: string,
): Promise<z.infer<typeof denoSchema> | undefined> {
  return (
    (await project.json(folder, 'deno.json', denoSchema)) ?? project.json(folder, 'deno.jsonc', denoSchema)
  );
}

function scriptChecks(scripts: Scripts, folder: string, manager: string): Candidate[] {
  const checkOf = (name: string, script: string, body?: string): Candidate => {
    const run = script === 'test' && manager !== 'bun' ? 'test' : `run ${quote(script)}`;
    const command = body === undefined ? `${manager} ${run}` : `npm exec -c ${quote(body)}`;
    const steps = body === undefined ? stepsOf(script, scripts) : new Map([[script, body]]);
    const lines = [...steps].map(([step, line]) => (steps.size > 1 ? `${step}: ${line}` : line));
    const definedBy = [
      // A package manager also reads the settings of the folders around a package.
      ...enclosing(folder).flatMap((outer) => filesBehind(manager, outer)),
      ...filesBehind([...steps.values()].join('\n'), folder),
    ];
    return {
      name,
      kind: kindOf(name),
      command,
      expansion: lines.join('\n'),
      cwd: folder,
      definedBy,
      tool: manager,
    };
  };
  const ends = (script: string): boolean => ![...stepsOf(script, scripts).values()].some(watches);

  const declared = Object.entries(DECLARING_SCRIPTS).flatMap(([name, choices]) => {
    const script =
      choices.find((choice) => scripts.has(choice)) ??
      (name === 'format' ? [...scripts].find(([, body]) => onlyChecksFormat(body))?.[0] : undefined);
    if (script === undefined) return [];
    if (ends(script)) return [checkOf(name, script)];
    const body = scripts.get(script) ?? '';
    const once = withoutWatching(body);
    return once === body || watches(once) ? [] : [checkOf(name, script, once.trim())];
  });
  const suggested = [...scripts.keys()]
    .filter((script) => SUGGESTIVE.test(script) && !INTERACTIVE.test(script) && ends(script))
    .map((script) => ({ ...checkOf(script, script), undeclared: true }));
  return [...declared, ...suggested.filter(({ command }) => !declared.some((it) => it.command === command))];
}

/** Whatever a script is called, this is a fact about what it runs. */
function onlyChecksFormat(body: string): boolean {
  return commandsIn(body).every((words) => {
    const { program, args } = invocationOf(words);
    return CHECKS_FORMAT.test([program, ...args].join(' '));
  });
}

/** A script with those that run before and after it and those that it calls, by name. */
function stepsOf(script: string, scripts: Scripts, steps = new Map<string, string>()): Scripts {
  for (const name of [`pre${script}`, script, `post${script}`]) {
    const body = scripts.get(name);
    if (body === undefined || steps.has(name)) continue;
    steps.set(name, body);
    for (const called of scriptsCalledBy(body, scripts)) stepsOf(called, scripts, steps);
  }
  return steps;
}

function scriptsCalledBy(body: string, scripts: Scripts): string[] {
  const words = commandsIn(body)
    .filter((command) => command.some((word) => SCRIPT_RUNNER.test(posix.basename(word))))
    .flatMap((command) => command.flatMap((word) => word.split(' ')));
  return words.flatMap((word) => scriptsNamedBy(word, scripts));
}

/** As a script runner reads a word: `lint`, `npm:lint` or `lint:*`. */
export function scriptsNamedBy(written: string, scripts: Scripts): string[] {
  const word = written.replace(/^npm:/, '');
  if (!word.endsWith('*')) return scripts.has(word) ? [word] : [];
  return [...scripts.keys()].filter((name) => name.startsWith(word.slice(0, word.indexOf('*'))));
}

async function managerOf(project: Project, folder: string): Promise<string> {
  for (const outer of enclosing(folder)) {
    const manifest = await project.json(outer, 'package.json', manifestSchema);
    const declared = /^(?:npm|pnpm|yarn|bun)(?=@|$)/.exec(manifest?.packageManager ?? '');
    if (declared) return declared[0];
    for (const [file, manager] of LOCK_FILES) if (await project.has(outer, file)) return manager;
  }
  return 'npm';
}
