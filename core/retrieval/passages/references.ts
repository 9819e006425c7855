import { COMMENT } from '../outlines/blocks';
import type { Definition, Library } from '../search/library';
import type { Matcher } from '../search/matcher';
import { DELEGATING_LINES, type Source } from '../search/source';
import { range, type Excerpt } from './excerpt';

const MAX_REFERENCES = 2;
const MAX_NAMES = 8;
const MAX_DEFINITION_LINES = 14;
const CONSTANT = /^[A-Z][A-Z\d_]+$|^default[A-Z]/;

/**
 * The short definitions that an excerpt leans on: the value of a constant, the body of a helper.
 * Only those are followed that the prompt bears on, by their name or by the line that uses them.
 */
export async function referencesOf(
  excerpt: Excerpt,
  focus: number,
  matcher: Matcher,
  library: Library,
): Promise<Excerpt[]> {
  if (excerpt.source.format !== 'code') return [];
  const names = namesUsed(excerpt, focus, matcher).slice(0, MAX_NAMES);
  const definitions = await library.definitionsOf(names, excerpt.source, {
    isWorthPass: (name) => /^[A-Z]+_/.test(name),
  });
  const found = names.flatMap((name): Excerpt[] => {
    const [defined] = definitions.get(name) ?? [];
    const definition = defined ? linesOf(defined) : valueOf(name, excerpt.source);
    if (!definition || definition.lines.length > MAX_DEFINITION_LINES) return [];
    const shown =
      definition.source === excerpt.source && definition.lines.some((line) => excerpt.lines.includes(line));
    return shown ? [] : [{ ...definition, reason: `defines ${name}, which ${excerpt.source.path} uses` }];
  });
  return found.slice(0, MAX_REFERENCES);
}

/** Constants on the lines that match or follow a match; then other names, from the best lines only. */
function namesUsed({ source, lines }: Excerpt, focus: number, matcher: Matcher): string[] {
  const code = lines.filter((index) => !COMMENT.test(source.lines[index] ?? ''));
  const nearest = code.toSorted((a, b) => Math.abs(a - focus - 0.5) - Math.abs(b - focus - 0.5));
  const matches = (text: string | undefined): boolean => matcher.hitsIn(text ?? '').loose !== 0;
  const names = nearest.flatMap((index) => {
    const line = source.lines[index] ?? '';
    const best = (index >= focus && index <= focus + 1) || code.length <= DELEGATING_LINES;
    if (!best && !matches(line) && !matches(source.lines[index - 1])) return [];
    const used = line.match(/\b[A-Za-z_]\w{3,60}\b/g) ?? [];
    return used.filter((name) => CONSTANT.test(name) || (best && /[a-z][A-Z_]/.test(name) && matches(name)));
  });
  return [...new Set(names)];
}

type Lines = Omit<Excerpt, 'reason'>;

function linesOf({ source, unit }: Definition): Lines {
  const { startLine = 1, endLine = 1 } = unit.defines ?? {};
  return { source, lines: range(startLine - 1, endLine - 1) };
}

/** The line that gives a local variable, a field or an option its literal value. */
function valueOf(name: string, source: Source): Lines | undefined {
  const assignment = new RegExp(String.raw`\b${name}(?: = |: )(?:[1-9]|['"].+['"]|\[.+\])`);
  const index = source.lines.findIndex((line) => assignment.test(line.slice(0, 200)) && !COMMENT.test(line));
  return index < 0 ? undefined : { source, lines: [index] };
}
