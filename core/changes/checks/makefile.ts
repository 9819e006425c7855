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
  readonly recipe: string[];
}

export interface Makefile {
  readonly rules: ReadonlyMap<string, Rule>;
  readonly included: readonly string[];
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
  return { rules: rulesOf(withVariablesExpanded(lines)), included };
}

/** The targets and all that they need, those first. */
export function targetsBehind(targets: readonly string[], { rules }: Makefile): string[] {
  const reached = new Set(targets);
  for (const name of reached) rules.get(name)?.needs.forEach((need) => reached.add(need));
  return [...reached].reverse();
}

export function recipeOf(targets: readonly string[], makefile: Makefile): string {
  return targetsBehind(targets, makefile)
    .flatMap((name) => makefile.rules.get(name)?.recipe ?? [])
    .join('\n');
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
    if (line.startsWith('\t')) current.recipe.push(line.trim().replace(/^[@+-]+/, ''));
    const [, targets, needs = '', inline] = RULE.exec(line) ?? [];
    if (targets === undefined) continue;
    const names = wordsOf(targets);
    current = rules.get(names[0] ?? '') ?? { needs: [], recipe: [] };
    current.needs.push(...wordsOf(needs));
    if (inline !== undefined) current.recipe.push(inline.trim().replace(/^[@+-]+/, ''));
    for (const name of names) rules.set(name, current);
  }
  return rules;
}

function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
