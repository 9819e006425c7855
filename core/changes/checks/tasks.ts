import { existsSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { filesBehind, quote, watches } from './command-line';
import { FORMAT_CHECKS, kindOf, Project, type Candidate } from './project';

const TASKS_FILE = '.vscode/tasks.json';
const ROOT_VARIABLE = /\$\{workspace(?:Folder|Root)\}/g;
/** Such as `${file}`, which only the editor can fill in. Names in capitals are the shell's own. */
const EDITOR_VARIABLE = /\$\{[a-z]/;

const wordSchema = z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)]);
const optionsSchema = z
  .object({
    cwd: z.string(),
    env: z.record(z.string().regex(/^\w+$/), z.string()),
    shell: z.object({ executable: z.string(), args: z.array(z.string()) }).partial(),
  })
  .partial();
const launchSchema = z
  .object({ command: wordSchema, args: z.array(wordSchema), options: optionsSchema })
  .partial();
const groupSchema = z.union([
  z.string().transform((kind) => ({ kind, isDefault: false })),
  // A glob in place of `true` makes it the default for some open files only.
  z.object({ kind: z.string(), isDefault: z.boolean().catch(false) }),
]);
const taskSchema = launchSchema.extend({
  label: z.string(),
  type: z.enum(['shell', 'process']).default('process'),
  group: groupSchema.optional(),
  dependsOn: z.union([z.string().transform((label) => [label]), z.array(z.string())]).default([]),
  isBackground: z.boolean().optional(),
  windows: launchSchema.optional(),
  osx: launchSchema.optional(),
  linux: launchSchema.optional(),
});
/** A task of the editor's npm extension, as the shell task that it comes to. */
const npmTaskSchema = taskSchema
  .extend({
    type: z.literal('npm'),
    script: z.string(),
    path: z.string().optional(),
    label: z.string().optional(),
  })
  .transform(({ script, path, label = `npm: ${script}`, options, ...rest }): Task => ({
    ...rest,
    label,
    type: 'shell',
    command: `npm run ${quote(script)}`,
    options: { cwd: path, ...options },
  }));
const groupsSchema = z.object({
  tasks: z.array(z.object({ group: groupSchema }).optional().catch(undefined)),
});
const fileSchema = z.object({
  options: optionsSchema.optional(),
  tasks: z.array(
    z
      .union([taskSchema, npmTaskSchema.refine(({ group }) => group?.kind === 'test')])
      .optional()
      .catch(undefined),
  ),
});

type Task = z.infer<typeof taskSchema>;

/** The tasks that mean the same outside the editor, each named by its label. */
export async function tasksIn(root: string): Promise<Candidate[]> {
  const project = new Project(root);
  const file = await project.json('.', TASKS_FILE, fileSchema);
  const tasks = (file?.tasks ?? []).flatMap((task) => (task ? [forThisSystem(task, file?.options)] : []));
  // A task that cannot run here counts too: it may be the one that the project means.
  const groups = (await project.json('.', TASKS_FILE, groupsSchema))?.tasks ?? [];
  const testTasks = groups.filter((task) => task?.group.kind === 'test').length;
  return tasks.flatMap((task) => {
    const { group, label } = task;
    // As for the editor's "Run Test Task": the default of the test group, or its only member.
    const isTheTest = group?.kind === 'test' && (group.isDefault || testTasks === 1);
    const named = kindOf(label);
    const kind =
      label !== named && (isTheTest || (named === 'other' && group?.kind === 'test')) ? 'test' : named;
    // A task called `format` rewrites files.
    if (kind === 'format' && !FORMAT_CHECKS.includes(label)) return [];
    const isPlain =
      (label === kind || kind === 'format') && (kind === 'test' ? !group && testTasks === 0 : true);
    const check = checkOf(task, kind, tasks, root);
    return check ? { ...check, ...(isTheTest || isPlain ? { preferred: true } : { undeclared: true }) } : [];
  });
}

function checkOf(
  task: Task,
  kind: Candidate['kind'],
  tasks: readonly Task[],
  root: string,
): Candidate | undefined {
  const steps = kind === 'other' ? undefined : stepsOf(task, tasks);
  if (!steps || steps.some((step) => step.isBackground || step.options?.cwd !== task.options?.cwd))
    return undefined;

  const folder = resolve(root, expand(task.options?.cwd ?? '.', root));
  const cwd = relative(root, folder).replaceAll(sep, '/') || '.';
  if (cwd.split('/')[0] === '..' || isAbsolute(cwd)) return undefined;

  const lineFrom = (top: string): string => steps.flatMap((step) => lineOf(step, top) ?? []).join(' && ');
  const command = lineFrom(root);
  if (command === '' || watches(command) || EDITOR_VARIABLE.test(command + cwd)) return undefined;
  const definedBy = [TASKS_FILE, ...filesBehind(lineFrom(relative(folder, root) || '.'), cwd)];
  return { name: task.label, kind, command, cwd, definedBy, shell: usualShell(), tool: 'task' };
}

function forThisSystem(task: Task, shared: Task['options']): Task {
  const own =
    process.platform === 'win32' ? task.windows : process.platform === 'darwin' ? task.osx : task.linux;
  return { ...task, ...own, options: { ...shared, ...task.options, ...own?.options } };
}

/** A task after all that it depends on, or `undefined` if one of those is not here. */
function stepsOf(task: Task, tasks: readonly Task[], seen = new Set<Task>()): Task[] | undefined {
  if (seen.has(task)) return [];
  seen.add(task);
  const steps: Task[] = [];
  for (const label of task.dependsOn) {
    const needed = tasks.find((other) => other.label === label);
    const before = needed && stepsOf(needed, tasks, seen);
    if (!before) return undefined;
    steps.push(...before);
  }
  return [...steps, task];
}

function lineOf({ type, command, args = [], options }: Task, root: string): string | undefined {
  if (command === undefined) return undefined;
  const word = (text: string): string => quote(expand(text, root));
  const variables = Object.entries(options?.env ?? {}).map(([name, value]) =>
    process.platform === 'win32' ? `set ${word(`${name}=${value}`)}&&` : `export ${name}=${word(value)} &&`,
  );
  const program = type === 'process' ? word(command) : expandInLine(command, root);
  const line = [program, ...args.map(word)].join(' ');
  const { executable, args: given = [] } = (type === 'shell' && options?.shell) || {};
  if (executable === undefined) return [...variables, line].join(' ');
  // A shell that the project names is written into the command, where whoever approves it sees it.
  const flag = /cmd(?:\.exe)?$/i.test(executable) ? '/c' : '-c';
  const takesLine = /^(?:-\w*c|\/c|-command)$/i.test(given.at(-1) ?? '');
  return [...variables, ...[executable, ...given].map(word), ...(takesLine ? [] : [flag]), quote(line)].join(
    ' ',
  );
}

/** The editor gives a task to the user's shell. Of those, only bash and zsh take the lines built here. */
function usualShell(): string | undefined {
  const { SHELL = '' } = process.env;
  if (process.platform === 'win32') return undefined;
  return [SHELL, '/bin/bash', '/usr/bin/bash'].find((path) => /\/(?:ba|z)sh$/.test(path) && existsSync(path));
}

function expand(text: string, root: string): string {
  return text.replace(ROOT_VARIABLE, () => root).replace(/\$\{(?:pathSeparator|\/)\}/g, sep);
}

/** The root's name may hold anything, so it is quoted, stepping out of any quotes that are open there. */
function expandInLine(line: string, root: string): string {
  const quoted = line.replace(/"[^"]*"|'[^']*'|[^"']+/g, (part) => {
    const open = quote(root) === root ? '' : (/^["']/.exec(part)?.[0] ?? '');
    return part.replace(ROOT_VARIABLE, () => open + quote(root) + open);
  });
  return expand(quoted, root);
}
