import * as z from 'zod';
import type { Check, Host } from '../../workspace/ports';
import { filesBehind } from './command-line';
import { packageChecks } from './packages';
import { assertingFiles, fixerAmong, hidesFailure, runsNoTest } from './programs';
import { type Candidate, depthOf, enclosing, kindOf, Project } from './project';
import { pythonChecks } from './python';
import { REACHES_PACKAGES, stepsBehind } from './reach';
import { tasksIn } from './tasks';
import { makeChecks, toolchainChecks } from './toolchains';

const SETTINGS_FILE = '.vscode/settings.json';
const settingsSchema = z.object({ 'reins.checks': z.record(z.string(), z.string().catch('')) });

/** Every check that the project defines on disk, those of the root first, and the preferred before others. */
export async function discoverChecks(
  host: Host,
  given: Readonly<Record<string, string>> = {},
): Promise<Check[]> {
  const project = await Project.open(host);
  const [own, tasks, packages, python, toolchains, make] = await Promise.all([
    host.checks.own(),
    tasksIn(host.root),
    packageChecks(project),
    pythonChecks(project, host.checks.python),
    toolchainChecks(project),
    makeChecks(project),
  ]);
  // The terminal reads the workspace's setting too, so a task from the editor keeps its checks there.
  const configured = {
    ...(await project.json('.', SETTINGS_FILE, settingsSchema))?.['reins.checks'],
    ...given,
  };
  const settings = configuredChecks(configured);
  const labelled = [
    ...settings,
    ...withOwn(tasks, own).filter(({ name }) => !Object.hasOwn(configured, name)),
  ];
  const found = [...packages, ...python, ...toolchains, ...make].map(namedByFolder);
  const all = [
    ...labelled.filter(({ preferred }) => preferred),
    ...found,
    ...labelled.filter(({ preferred }) => !preferred),
  ];
  const checks: Check[] = [];
  for (const check of withUniqueNames(all))
    checks.push(await examined(project, completed(check, [...packages, ...make])));
  return checks.sort((a, b) => depthOf(a.cwd) - depthOf(b.cwd));
}

async function examined(project: Project, check: Check): Promise<Check> {
  const steps = await stepsBehind(project, check.command, check.cwd);
  const fixes = await fixerAmong(project, steps);
  const asserting = await assertingFiles(project, steps);
  return {
    ...check,
    ...(fixes !== undefined && { fixes }),
    ...((await runsNoTest(project, steps)) && { runsNoTest: true }),
    ...(hidesFailure(check.kind, steps) && { hidesFailure: true }),
    ...(asserting.length > 0 && { assertingFiles: asserting }),
  };
}

function configuredChecks(configured: Readonly<Record<string, string>>): Candidate[] {
  return Object.entries(configured)
    .filter(([, command]) => command.trim() !== '')
    .map(([name, command]) => {
      const definedBy = [SETTINGS_FILE, ...filesBehind(command, '.')];
      // Whatever the user calls it, it is there to be run after a change.
      const kind = [kindOf(name), kindOf(command)].find((guess) => guess !== 'other') ?? 'test';
      return { name, kind, command, cwd: '.', definedBy, tool: 'setting', preferred: true, configured: true };
    });
}

/** The host's version of a task takes the place of the one read from the file. */
function withOwn(tasks: readonly Candidate[], own: readonly Check[]): Candidate[] {
  const isSame = (task: Check, check: Check): boolean => task.name === check.name || task.name === check.task;
  const hosted = own.map((check) => {
    const read = tasks.find((task) => isSame(task, check));
    const known = read?.definedBy ?? filesBehind(check.command, check.cwd);
    return { ...check, definedBy: [...check.definedBy, ...known], tool: 'task', preferred: read?.preferred };
  });
  return [...hosted, ...tasks.filter((task) => !own.some((check) => isSame(task, check)))];
}

function namedByFolder(check: Candidate): Candidate {
  return check.cwd === '.' ? check : { ...check, name: `${check.cwd}:${check.name}` };
}

/** The first to want a name has it; a later one adds its tool, as in `test:pytest`. */
function withUniqueNames(candidates: readonly Candidate[]): Check[] {
  const checks = new Map<string, Check>();
  for (const { tool, preferred: _preferred, ...check } of candidates) {
    const name = [check.name, `${check.name}:${tool}`].find((wish) => !checks.has(wish));
    if (name !== undefined) checks.set(name, { ...check, name });
  }
  return [...checks.values()];
}

/** A check that calls a package's scripts or make is also defined by whatever defines those. */
function completed(check: Check, callable: readonly Candidate[]): Check {
  const line = `${check.command}\n${check.expansion ?? ''}`;
  const isItself = (other: Check): boolean => other.cwd === check.cwd && other.command === check.command;
  const tool = callable.find(isItself)?.tool;
  const reachesPackages = REACHES_PACKAGES.test(line);
  const called = callable.filter((other) =>
    other.cwd === check.cwd
      ? other.tool !== tool && line.includes(other.tool)
      : reachesPackages && enclosing(other.cwd).includes(check.cwd),
  );
  const definedBy = [...new Set([check, ...called].flatMap((source) => source.definedBy))];
  return { ...check, definedBy };
}
