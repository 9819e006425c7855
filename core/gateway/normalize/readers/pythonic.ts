import { type CallAttempt, isReadable, isRecord, type Site } from '../attempt';
import type { Cursor } from '../cursor';
import { readList, readLiteral, readString } from '../literal';
import { RESUME } from '../markers';

const OPENING = /(\[\s*)?(?:print\(\s*)?([a-z_][\w.-]{0,100})\((\s*\w+\s*=)?/iy;
const CALLEE = /(print\(\s*)?([a-z_][\w.-]{0,100})\(/iy;
const KEYWORD = /(\w+)\s*[=:]\s*/y;

/** `name(key="value")`: alone, in a list, or inside Gemma's `print(...)`. */
export function readPythonic(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  const [, listed, name, keyword] = cursor.peek(OPENING) ?? [];
  if (name === undefined) return undefined;
  const certain = site.announced || Boolean(listed && keyword && site.leading);
  if (!certain && !site.tools.knows(name)) return undefined;

  const attempts: CallAttempt[] = [];
  if (listed) cursor.take(/\[\s*/y);
  for (let attempt = readCall(cursor); attempt; attempt = readCall(cursor)) {
    attempts.push(attempt);
    if (!isReadable(attempt.ending)) {
      // A signature such as read_file(path) is prose; a string that never ends is a call cut short.
      if (!certain && attempt.ending === 'broken') return [];
      cursor.takeUntil(RESUME);
    }
    if (!listed || !cursor.take(/\s*,\s*/y)) break;
  }
  if (listed) cursor.take(/\s*\]/y);
  const standsAlone = cursor.peek(/[ \t;,]*(?:[\r\n<`#]|$)/y) !== undefined;
  return certain || listed || (standsAlone && attempts.every(hasArguments)) ? attempts : [];
}

function readCall(cursor: Cursor): CallAttempt | undefined {
  const [, printed, name] = cursor.take(CALLEE) ?? [];
  if (name === undefined) return undefined;
  const entries: [string, unknown][] = [];
  const positional: unknown[] = [];
  const ending = readList(cursor, /\)/y, () => {
    const key = cursor.take(KEYWORD)?.[1];
    const item = readString(cursor, 'python') ?? readLiteral(cursor);
    if (key === undefined) positional.push(item.value);
    else entries.push([key, item.value]);
    return item.ending;
  });
  if (printed) cursor.take(/\s*\)/y);
  const [first] = positional;
  if (isRecord(first) && positional.length === 1 && entries.length === 0)
    return { name, named: first, ending };
  return { name, named: Object.fromEntries(entries), positional, ending };
}

function hasArguments({ named, positional = [] }: CallAttempt): boolean {
  return positional.length > 0 || Object.keys(named ?? {}).length > 0;
}
