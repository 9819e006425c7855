import { foldName } from '../arguments';
import { type CallAttempt, type Ending, isReadable, isRecord, type Site } from '../attempt';
import type { Cursor } from '../cursor';
import { type Literal, readLiteral, repairLiteral } from '../literal';
import { RESUME } from '../markers';

const OPENING = /(?:\[\s*)?\{\{?\s*(?:["'“‘/#]|\w+\s*:|$)/y;
const LIST_KEYS = [
  'toolcalls',
  'toolcall',
  'functioncalls',
  'functioncall',
  'function',
  'tooluse',
  'tooluses',
  'calls',
  'call',
  'tool',
  'action',
];
const NAME_KEYS = [
  'toolname',
  'functionname',
  'tool',
  'function',
  'name',
  'action',
  'recipientname',
  'command',
];
const ARGUMENT_KEYS = [
  'arguments',
  'parameters',
  'args',
  'params',
  'input',
  'actioninput',
  'toolinput',
  'toolargs',
  'toolarguments',
  'functionargs',
  'inputs',
  'kwargs',
];
const LABEL_KEYS = [
  'id',
  'type',
  'index',
  'toolcallid',
  'callid',
  'thought',
  'thoughts',
  'reasoning',
  'reason',
];
/** A record of a call that was made, as in a log, has one of these. */
const RESULT_KEYS = ['result', 'output', 'status', 'response', 'timestamp', 'error'];

/** `{"name": ..., "arguments": ...}` under any of its usual keys: alone, in a list or in an envelope. */
export function readJson(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  if (!cursor.peek(OPENING)) return undefined;
  const start = cursor.at;
  const { value, ending } = readLiteral(cursor);
  const attempts = callsIn(value, ending, site);
  if (attempts.length === 0 && !site.announced) return [];
  const repaired = isReadable(ending) ? undefined : recover(cursor, start, ending);
  const found = repaired ? callsIn(repaired.value, repaired.ending, site) : attempts;
  return found.length > 0 ? found : [{ name: '', ending }];
}

/** The arguments of a call whose name came first. */
export function readArguments(cursor: Cursor, name: string): CallAttempt {
  const start = cursor.at;
  const read = readLiteral(cursor);
  const { value, ending } = (isReadable(read.ending) ? read : recover(cursor, start, read.ending)) ?? read;
  return { name, named: value, ending };
}

/** Moves past the rest of an unreadable call, so that nothing inside it is taken for another. */
function recover(cursor: Cursor, start: number, ending: Ending): Literal | undefined {
  cursor.takeUntil(RESUME);
  return ending === 'broken' ? repairLiteral(cursor.text.slice(start, cursor.at)) : undefined;
}

function callsIn(value: unknown, ending: Ending, site: Site): CallAttempt[] {
  if (Array.isArray(value)) return callsInList(value, ending, site);
  if (!isRecord(value)) return [];
  const keys = Object.keys(value);
  const keyOf = (names: readonly string[], test: (member: unknown) => boolean): string | undefined =>
    names.flatMap((name) => keys.filter((key) => foldName(key) === name && test(value[key])))[0];

  const nameKey = keyOf(NAME_KEYS, (member) => typeof member === 'string');
  if (nameKey !== undefined) {
    const argumentKey = keyOf(ARGUMENT_KEYS, () => true);
    const rest = keys.filter(
      (key) => key !== nameKey && key !== argumentKey && !LABEL_KEYS.includes(foldName(key)),
    );
    const name = String(value[nameKey]);
    const named = argumentKey ? value[argumentKey] : Object.fromEntries(rest.map((key) => [key, value[key]]));
    const attempt = { name, named, ending };
    return site.announced || isMeant(attempt, argumentKey, rest, site) ? [attempt] : [];
  }
  const listKey = keyOf(LIST_KEYS, (member) => typeof member === 'object');
  if (listKey !== undefined) return callsIn(value[listKey], ending, site);

  // {"read_file": {"path": ...}}
  const [name = ''] = keys;
  const named = value[name];
  const keyed = keys.length === 1 && isRecord(named) && site.tools.knows(name);
  const fitting = keyed && Object.keys(named).some((key) => site.tools.accepts(name, key));
  return fitting ? [{ name, named, ending }] : [];
}

function callsInList(items: readonly unknown[], ending: Ending, site: Site): CallAttempt[] {
  const calls = items.map((item, index) => {
    // A list of names alone is data, even where they are the names of tools.
    const leading = site.leading && Object.keys(item ?? {}).length > 1;
    return callsIn(item, index < items.length - 1 ? 'closed' : ending, { ...site, leading });
  });
  const whole = ending === 'closed' ? calls : calls.slice(0, -1);
  return site.announced || whole.every((found) => found.length > 0) ? calls.flat() : [];
}

/** Whether an object that nothing announced is a call, rather than a manifest, a schema or a log. */
function isMeant(
  attempt: CallAttempt,
  argumentKey: string | undefined,
  rest: readonly string[],
  site: Site,
): boolean {
  const { name, named } = attempt;
  const { tools, leading } = site;
  if (isRecord(named) && named.type === 'object' && 'properties' in named) return false;
  if (!tools.knows(name)) {
    const usualKey = argumentKey === 'arguments' || (argumentKey === 'parameters' && name.includes('_'));
    const shaped = usualKey && rest.length === 0 && isRecord(named) && /^[\w.-]+$/.test(name);
    return shaped && (leading || tools.resembles(name));
  }
  if (argumentKey === undefined) {
    return rest.length > 0 ? rest.every((key) => tools.accepts(name, key)) : leading;
  }
  const declared = rest.includes('description') && argumentKey !== 'arguments';
  return !declared && !Array.isArray(named) && !rest.some((key) => RESULT_KEYS.includes(key));
}
