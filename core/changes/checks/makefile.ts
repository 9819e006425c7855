/** As much of a Makefile as tells what a target runs. */
import { posix } from 'node:path';
import type { Project } from './project';

/** In the order that make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const ASSIGNMENT = /^(?:export +|override +)*([\w.-]+) *([:?+]*)= *(.*)/;
const RULE = /^([^\s:=#][^:=#]*)::?(?![:=])([^;#]*)(?:;(.*))?/;
/** Bound the expansion of variables that refer to each other. */
const EXPANSION_ROUNDS = 4;
const LONGEST_LINE = 10_000;

interface Rule {
  readonly needs: string[];
  /** As written, with make's own prefixes. */
  readonly recipe: string[];
}

export interface Makefile {
  readonly rules: ReadonlyMap<string, Rule>;
  readonly included: readonly string[];
  /** The options that it gives its shell, as a `set` command. */
  readonly shellOptions: string;
}

export async function readMakefile(project: Project, cwd: string, file?: string): Promise<Makefile> {
  const texts = await Promise.all((file ? [file] : MAKEFILES).map((name) => project.text(cwd, name)));
  const text = texts.find(Boolean) ?? '';
  const names = [...text.matchAll(/^[-s]?include (.*)/gm)].flatMap(([, line = '']) => wordsOf(line));
  const included = names.map((name) => posix.join(cwd, name));
  const others = await Promise.all(included.map((path) => project.text('.', path)));
  const lines = [text, ...others]
    .join('\n')
    .replace(/\\\r?\n\s*/g, ' ')
    .split(/\r?\n/);
  const options = lines.flatMap((line) => /^(?:SHELL|\.SHELLFLAGS)\b.*?[ =](-.*)/.exec(line)?.[1] ?? []);
  return { rules: rulesOf(withVariablesExpanded(lines)), included, shellOptions: `set ${options.join(' ')}` };
}

/** The targets and all that they need, those first. */
export function targetsBehind(targets: readonly string[], { rules }: Makefile): string[] {
  const reached = new Set(targets);
  for (const name of reached) rules.get(name)?.needs.forEach((need) => reached.add(need));
  return [...reached].reverse();
}

export function recipeOf(targets: readonly string[], makefile: Makefile): string {
  return linesOfRecipe(targets, makefile)
    .map(({ text }) => text)
    .join('\n');
}

/** `isIgnored`: make goes on if the line fails. */
export function linesOfRecipe(
  targets: readonly string[],
  makefile: Makefile,
): { text: string; isIgnored: boolean }[] {
  return targetsBehind(targets, makefile)
    .flatMap((name) => makefile.rules.get(name)?.recipe ?? [])
    .map((line) => ({
      text: line.replace(/^[@+-]+/, ''),
      isIgnored: /^[@+]*-/.test(line) || makefile.rules.has('.IGNORE'),
    }));
}

/** Whether make may run nothing, since each target behind these is a file or a folder that exists, as `test` often is. */
export async function mayBeUpToDate(
  project: Project,
  cwd: string,
  targets: readonly string[],
  makefile: Makefile,
): Promise<boolean> {
  const phony = makefile.rules.get('.PHONY')?.needs ?? [];
  for (const name of targetsBehind(targets, makefile))
    if (phony.includes(name) || !(await project.has(cwd, name))) return false;
  return true;
}

function withVariablesExpanded(lines: readonly string[]): string[] {
  const values = new Map([['MAKE', 'make']]);
  for (const line of lines) {
    const [, name, operator, value = ''] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined || (operator === '?' && values.has(name))) continue;
    values.set(name, operator === '+' ? `${values.get(name) ?? ''} ${value}` : value);
  }
  const expand = (line: string, rounds: number): string =>
    rounds === 0 || line.length > LONGEST_LINE
      ? line
      : expand(
          line.replace(/(?<!\$)\$[({]([\w.-]+)[)}]/g, (whole, name: string) => values.get(name) ?? whole),
          rounds - 1,
        );
  return lines.map((line) => (ASSIGNMENT.test(line) ? line : expand(line, EXPANSION_ROUNDS)));
}

function rulesOf(lines: readonly string[]): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  let current: Rule = { needs: [], recipe: [] };
  for (const line of lines) {
    if (line.startsWith('\t')) current.recipe.push(line.trim());
    const [, targets, needs = '', inline] = RULE.exec(line) ?? [];
    if (targets === undefined) continue;
    const names = wordsOf(targets);
    current = rules.get(names[0] ?? '') ?? { needs: [], recipe: [] };
    current.needs.push(...wordsOf(needs));
    if (inline !== undefined) current.recipe.push(inline.trim());
    for (const name of names) rules.set(name, current);
  }
  return rules;
}

function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
