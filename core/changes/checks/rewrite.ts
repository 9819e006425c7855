/** Gets arguments to the runner behind a command line, through package scripts and `-c`. */
import { invocationOf, quote, simpleCommandsIn, unquote } from './command-line';
import { denoConfigIn, scriptsIn } from './packages';
import type { Project } from './project';
import { runnerOf } from './runners';

const SCRIPT_CALL = /^(npm|pnpm|yarn|bun|deno(?= task )) (?:(?:run|run-script|task) )?([\w:.-]+)$/;
const TAKES_LINE = /^(?:npm exec|\S*\b(?:ba|z|da)?sh(?: -\S+)*) -\w*c$/;
const DEEPEST = 5;

export interface Edit {
  /** From the words of the runner's command, as they are written, to the new ones. */
  readonly words: (written: readonly string[]) => string[];
  /** What follows the runner may be left out, and a script's line may be run in place of the script. */
  readonly isPartial: boolean;
}

/** `undefined` if the line is more than commands joined by `&&`, or the runner is out of reach. */
export async function rewritten(
  project: Project,
  line: string,
  cwd: string,
  edit: Edit,
  depth = 0,
): Promise<string | undefined> {
  const commands = (depth < DEEPEST && simpleCommandsIn(line)) || [];
  const lines = commands.map((words) => words.join(' '));
  const inner = (text: string): Promise<string | undefined> => rewritten(project, text, cwd, edit, depth + 1);
  let hasMoved = false;
  for (const [index, words] of commands.entries()) {
    hasMoved ||= words[0] === 'cd';
    const plain = words.map((word) => unquote(word).replaceAll('\\', '/'));
    let changed: string | undefined;
    if (runnerOf(invocationOf(plain)))
      changed = plain.includes('--') ? undefined : edit.words(words).join(' ');
    else if (TAKES_LINE.test(plain.slice(0, -1).join(' '))) {
      const given = await inner(unquote(words.at(-1) ?? ''));
      changed = given && [...words.slice(0, -1), quote(given)].join(' ');
    } else if (!hasMoved) changed = await throughScript(project, words.join(' '), cwd, edit, inner);
    if (changed !== undefined)
      return [...lines.slice(0, index), changed, ...(edit.isPartial ? [] : lines.slice(index + 1))].join(
        ' && ',
      );
  }
  return undefined;
}

async function throughScript(
  project: Project,
  call: string,
  cwd: string,
  { isPartial }: Edit,
  inner: (line: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  const [, manager, name = ''] = SCRIPT_CALL.exec(call) ?? [];
  const scripts =
    manager === 'deno'
      ? new Map(Object.entries((await denoConfigIn(project, cwd))?.tasks ?? {}))
      : await scriptsIn(project, cwd);
  const body = call === 'bun test' ? undefined : scripts.get(name);
  const changed = body && (await inner(body));
  if (!changed) return undefined;
  const before = (simpleCommandsIn(body) ?? []).map((words) => words.join(' ')).join(' && ');
  // A package manager adds its arguments to the end of the script. Only npm wants, and keeps, a `--`.
  if (changed === before) return call;
  const added = changed.startsWith(`${before} `) ? changed.slice(before.length + 1) : undefined;
  if (added !== undefined && (manager === 'npm' || !added.startsWith('-- ')))
    return `${call} ${manager === 'npm' ? '-- ' : ''}${added}`;
  // Without node_modules, as under Yarn's PnP, npm would not find the script's programs.
  if (
    !isPartial ||
    manager === 'deno' ||
    (manager !== 'npm' && !(await project.has(cwd, 'node_modules/.bin')))
  )
    return undefined;
  const first = scripts.has(`pre${name}`) ? `${manager} run pre${name} && ` : '';
  return `${first}npm exec -c ${quote(changed)}`;
}
