import { COMMENT } from '../outlines/blocks';
import type { Definition, Library } from './library';
import { extentOf, type Source, type Unit } from './source';

const CALL = /(?<![\w$])(\.?)([A-Za-z_$#][\w$]{0,60})(?:\.(?:call|apply))? ?\(/g;
const NOT_A_CALLEE =
  /^(?:if|for|while|switch|catch|return|function|typeof|await|async|super|import|require|def|not|and|or|in|elif|print|len|str|int|isinstance|range|it|test|describe|expect|assert\w*|ok|throws|rejects|(?:not)?(?:deep)?(?:strict)?(?:deep)?equals?|to(?:Be|Equal|Have|Throw|Match)\w*)$/i;
const BUILT_IN = [Array, String, Object, Promise, RegExp, Math, Number].flatMap((kind) => [
  kind,
  ...('prototype' in kind ? [kind.prototype as object] : []),
]);
const MAX_NAMES = 16;
/** How many of the functions that one hop reached are followed further. */
const FOLLOWED = 4;
/** What a function passes on to those that it calls. */
const PASSED_ON = 0.7;

/** A definition, and how surely it takes part in what is being looked for: at most 1. */
export interface Lead extends Definition {
  readonly weight: number;
  readonly reason: string;
}

/** The definitions of what some lines call, less the language's own methods and a test's assertions. */
export async function calleesOf(
  source: Source,
  lines: readonly string[],
  library: Library,
): Promise<Definition[]> {
  const code = lines.filter((line) => !COMMENT.test(line)).join('\n');
  const names = [...code.matchAll(CALL)].flatMap(([, dot, name = '']) => {
    const isBuiltIn = dot
      ? BUILT_IN.some((owner) => name in owner)
      : /^[A-Z]/.test(name) && name in globalThis;
    return isBuiltIn || NOT_A_CALLEE.test(name) ? [] : [name];
  });
  const found = await library.definitionsOf([...new Set(names)].slice(0, MAX_NAMES), source);
  return [...found.values()].flat();
}

/** `leads`, and what they call within `hops` calls, each once and the surest first. */
export async function followCalls(leads: readonly Lead[], hops: number, library: Library): Promise<Lead[]> {
  const reached = new Map<Unit, Lead>();
  const reach = (all: readonly Lead[]): Lead[] =>
    all
      .toSorted((a, b) => b.weight - a.weight)
      .filter((lead) => lead.weight > (reached.get(lead.unit)?.weight ?? 0) && reached.set(lead.unit, lead));
  let frontier = reach(leads);
  for (let hop = 0; hop < hops; hop += 1) {
    const next: Lead[] = [];
    for (const { source, unit, weight } of frontier.slice(0, FOLLOWED)) {
      const { first, last } = extentOf(unit);
      const reason = `called by ${unit.within.at(-1)?.name ?? source.path}`;
      for (const callee of await calleesOf(source, source.lines.slice(first, last + 1), library))
        next.push({ ...callee, weight: weight * PASSED_ON, reason });
    }
    frontier = reach(next);
  }
  return [...reached.values()].sort((a, b) => b.weight - a.weight);
}
