import type { OutlineEntry } from '../outline';
import { COMMENT } from '../outlines/blocks';
import type { Definition, Library } from './library';
import { CONSTRUCTOR, DELEGATING_LINES, extentOf, type Source, type Unit } from './source';

const CALL = /(?<![\w$])(\.?)([A-Za-z_$#][\w$]{0,60})(?:\.(?:call|apply))? ?\(/g;
const NOT_A_CALLEE =
  /^(?:if|for|while|switch|catch|return|function|typeof|await|async|super|import|require|log|debug|it|test|describe|expect|assert\w*|ok|throws|rejects|(?:not)?(?:deep)?(?:strict)?(?:deep)?equals?|to(?:Be|Equal|Have|Throw|Match)\w*)$/i;
const PYTHONS_OWN =
  /^(?:def|not|and|or|in|elif|print|append|extend|format|items|len|str|int|isinstance|range)$/;
const BUILT_IN = [Array, String, Object, Promise, RegExp, Math, Number].flatMap((kind) => [
  kind,
  ...('prototype' in kind ? [kind.prototype as object] : []),
]);
const MAX_NAMES = 16;
/** How many functions have their calls followed. Each may cost a pass over the workspace. */
const FOLLOWED = 10;
/** What a function passes on to those that it calls: more if it does little itself. */
const PASSED_ON = { usually: 0.8, byDelegate: 0.97 };
/** The more functions share a suspicion, the less falls on each. */
const DILUTION = 0.15;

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
  caller?: Unit,
): Promise<Definition[]> {
  const own = caller?.defines?.name;
  const body = lines.filter((line) => !COMMENT.test(line)).join('\n');
  // A signature looks like a call.
  const code = own ? body.replace(own, '') : body;
  const names = [...code.matchAll(CALL)].flatMap(([, dot, name = '']) => {
    const isBuiltIn = dot
      ? BUILT_IN.some((owner) => name in owner)
      : /^[A-Z]/.test(name) && name in globalThis;
    const isPythons = source.path.endsWith('.py') && PYTHONS_OWN.test(name);
    return isBuiltIn || isPythons || NOT_A_CALLEE.test(name) ? [] : [name];
  });
  const found = await library.definitionsOf([...new Set(names)].slice(0, MAX_NAMES), source, {
    except: caller,
  });
  return [...found.values()].flat().filter(isCallable).map(whatRuns);
}

function isCallable({ source, unit }: Definition): boolean {
  // An interface only declares its methods, while an enum's have bodies.
  const isDeclared = ({ kind, startLine }: OutlineEntry): boolean =>
    kind === 'type' && !/\benum\b/.test(source.lines[startLine - 1] ?? '');
  if (unit.within.some(isDeclared)) return false;
  return (
    unit.defines?.kind !== 'variable' || source.lines[unit.defines.startLine - 1]?.includes('(') === true
  );
}

/** Calling a class runs its constructor. A short one is in the class's own unit. */
function whatRuns(definition: Definition): Definition {
  const { source, unit } = definition;
  const constructor = source.units.find(
    ({ defines, within }) => within.at(-2) === unit.defines && CONSTRUCTOR.test(defines?.name ?? ''),
  );
  return unit.defines?.kind === 'class' && constructor ? { source, unit: constructor } : definition;
}

export function sharing(weight: number, callees: readonly Definition[], reason: string): Lead[] {
  return callees.map((callee) => ({ ...callee, weight: weight / callees.length ** DILUTION, reason }));
}

/** `leads`, and what they call in turn, each once and the surest first. */
export async function followCalls(leads: readonly Lead[], library: Library): Promise<Lead[]> {
  const waiting = [...leads];
  const reached = new Map<Unit, Lead>();
  for (let lead; (lead = waiting.sort((a, b) => b.weight - a.weight).shift());) {
    if (reached.has(lead.unit)) continue;
    const { source, unit, weight } = lead;
    if (reached.set(unit, lead).size > FOLLOWED) continue;
    const { first, last } = extentOf(unit);
    const callees = await calleesOf(source, source.lines.slice(first, last + 1), library, unit);
    const share = last - first < DELEGATING_LINES ? PASSED_ON.byDelegate : PASSED_ON.usually;
    const reason = `called by ${unit.within.at(-1)?.name ?? source.path}`;
    waiting.push(...sharing(weight * share, callees, reason));
  }
  return [...reached.values()];
}
