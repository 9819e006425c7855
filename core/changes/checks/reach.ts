/** Follows a command line through package scripts, make targets and shell scripts to the programs that it starts. */
import { posix } from 'node:path';
import { invocationOf, type Invocation, listIn, swallowedIn } from './command-line';
import { linesOfRecipe, mayBeUpToDate, readMakefile, targetsBehind } from './makefile';
import { denoConfigIn, scriptsIn, scriptsNamedBy } from './packages';
import { enclosing, type Project } from './project';

/** A line that may run the scripts of packages other than its own. */
export const REACHES_PACKAGES =
  /--(?:workspaces?|ws|filter|prefix|recursive|cwd|dir)\b|\s-(?:ws?|[rCF])\b|\b(?:workspaces?|turbo|lerna|nx|cd)\s/;
const SCRIPT_RUNNER = /^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently|turbo|lerna|nx)$/;
const RUNNER_WORD = /^(?:run|run-script|run-many|exec|workspaces|foreach)$/;
const SHELL = /^(?:(?:ba|z|da)?sh|source|\.)$/;
const TAKES_LINES = /^(?:(?:ba|z|da)?sh|concurrently|npm|npx|cross-env-shell)$/;

export interface Step extends Invocation {
  /** The whole simple command, with its variables and launchers. */
  readonly words: readonly string[];
  readonly cwd: string;
  /** All that it does is to start other steps of the list. */
  readonly delegates: boolean;
  /** The check may exit with 0 though this step failed or never ran. */
  readonly isUnheeded: boolean;
}

interface Line {
  readonly text: string;
  readonly cwd: string;
  readonly isUnheeded?: boolean;
  /** A `set` command that holds for it. */
  readonly options?: string;
}

interface Followed {
  readonly lines: readonly Line[];
  /** The lines are all that the command runs. */
  readonly whole: boolean;
}

/** In the order in which they would run. A line that is reached twice is followed once. */
export async function stepsBehind(project: Project, command: string, cwd: string): Promise<Step[]> {
  const steps: Step[] = [];
  const seen = new Set<string>();
  const visit = async (line: Line): Promise<void> => {
    if (seen.size === seen.add(`${line.isUnheeded === true}\n${line.cwd}\n${line.text}`).size) return;
    const list = listIn(line.text.replace(/\\\r?\n/g, ' ').replace(/(?:^|[ \t])#.*|\d?>&\d|&(?=>)|\r/gm, ''));
    const swallowed = swallowedIn(list, `${line.text}\n${line.options ?? ''}`);
    let folder = line.cwd;
    for (const item of list.filter(({ words }) => words.length > 0)) {
      const { words, operator } = item;
      const isUnheeded = line.isUnheeded === true || swallowed.has(item);
      const step = { ...invocationOf(words), words, cwd: folder, isUnheeded };
      if (step.program === 'cd') folder = inside(folder, step.args[0]);
      // Each line of a script may or may not start afresh, so `cd` is followed within a line only.
      if (operator.includes('\n')) folder = line.cwd;
      const followed = await follow(project, step);
      steps.push({ ...step, delegates: followed.whole && followed.lines.length > 0 });
      for (const next of followed.lines) await visit({ ...next, isUnheeded: isUnheeded || next.isUnheeded });
    }
  };
  await visit({ text: command, cwd });
  return steps;
}

type Command = Omit<Step, 'delegates'>;

async function follow(project: Project, command: Command): Promise<Followed> {
  const { program, args, cwd } = command;
  const isLine = (word: string, index: number): boolean => word.includes(' ') || args[index - 1] === '-c';
  const quoted = TAKES_LINES.test(program) ? args.filter(isLine) : [];
  const { lines, whole } = SCRIPT_RUNNER.test(program)
    ? await packageScripts(project, command)
    : /^g?make$/.test(program)
      ? await makeTargets(project, command)
      : program === 'deno' && args[0] === 'task'
        ? await denoTask(project, command)
        : await shellScript(project, command);
  const options = `set ${args.filter((word) => !word.includes(' ')).join(' ')}`;
  const all = [...lines, ...quoted.map((text) => ({ text, cwd }))];
  return { lines: SHELL.test(program) ? all.map((line) => ({ ...line, options })) : all, whole };
}

async function packageScripts(project: Project, { program, args, words, cwd }: Command): Promise<Followed> {
  // `bun test` is bun's own runner, whatever the scripts are.
  if (program === 'bun' && args[0] === 'test') return { lines: [], whole: false };
  const packages = project.foldersWith('package.json');
  const own = enclosing(cwd).find((folder) => packages.includes(folder)) ?? cwd;
  const named = args.map((word) => inside(cwd, word.replace(/^--[\w-]+=/, '')));
  const isReached = (folder: string): boolean => enclosing(folder).includes(own) || named.includes(folder);
  const folders = REACHES_PACKAGES.test(`${words.join(' ')} `) ? packages.filter(isReached) : [own];
  const lines: Line[] = [];
  const called = new Set<string>();
  for (const folder of folders) {
    const scripts = await scriptsIn(project, folder);
    for (const word of args) {
      for (const script of scriptsNamedBy(word, scripts)) {
        called.add(word);
        const bodies = [`pre${script}`, script, `post${script}`].flatMap((name) => scripts.get(name) ?? []);
        lines.push(...bodies.map((text) => ({ text, cwd: folder })));
      }
    }
  }
  const isExplained = (word: string, index: number): boolean =>
    called.has(word) || RUNNER_WORD.test(word) || [word, args[index - 1]].some((it) => it?.startsWith('-'));
  return { lines, whole: args.every(isExplained) };
}

async function denoTask(project: Project, { args: [, name = ''], cwd }: Command): Promise<Followed> {
  const text = (await denoConfigIn(project, cwd))?.tasks[name];
  return { lines: typeof text === 'string' ? [{ text, cwd }] : [], whole: true };
}

async function makeTargets(project: Project, { args, cwd }: Command): Promise<Followed> {
  const valueOf = (flag: string): string | undefined =>
    args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
  const folder = inside(cwd, valueOf('-C'));
  const makefile = await readMakefile(project, folder, valueOf('-f'));
  const names = [...makefile.rules.keys()];
  const given = args.filter((word) => makefile.rules.has(word));
  const targets = given.length > 0 ? given : names.filter((name) => !name.startsWith('.')).slice(0, 1);
  const has = (flag: RegExp): boolean => args.some((word) => flag.test(word));
  const provesNothing =
    has(/^-[a-z]*[int]$|^--(?:ignore-errors|dry-run|just-print|touch)$/) ||
    (!has(/^-B$|^--always-make$/) && (await mayBeUpToDate(project, folder, targets, makefile)));
  const recipe = linesOfRecipe(targets, makefile);
  const isOneScript = recipe.length === 0 || makefile.rules.has('.ONESHELL');
  const scripts = isOneScript
    ? [{ text: recipe.map(({ text }) => text).join('\n'), isIgnored: recipe[0]?.isIgnored }]
    : recipe;
  return {
    lines: scripts.map(({ text, isIgnored }) => ({
      text,
      cwd: folder,
      isUnheeded: provesNothing || isIgnored,
      options: makefile.shellOptions,
    })),
    // What has no rule of its own may have a pattern rule, or make's own.
    whole: targets.length > 0 && targetsBehind(targets, makefile).every((name) => makefile.rules.has(name)),
  };
}

async function shellScript(project: Project, { program, path, args, cwd }: Command): Promise<Followed> {
  const isGiven = SHELL.test(program);
  const file = isGiven ? args.find((word) => !word.startsWith('-')) : path;
  const own = file === undefined ? undefined : project.pathOf(cwd, file);
  const text = own !== undefined && (isGiven || path.includes('/')) ? await project.text('.', own) : '';
  const isShell = isGiven || own?.endsWith('.sh') || /^#!.*\b(?:ba|z|da)?sh\b/.test(text.slice(0, 100));
  return { lines: isShell && text !== '' ? [{ text, cwd }] : [], whole: true };
}

/** A folder that cannot be told, or lies outside the workspace, counts as the one before. */
function inside(folder: string, name = '.'): string {
  const path = posix.join(folder, name).replace(/\/$/, '');
  return posix.isAbsolute(name) || /^\.\.(?:\/|$)|\$/.test(path) || path.length > 200 ? folder : path;
}
