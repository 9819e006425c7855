import { jsonrepair } from 'jsonrepair';
import { type Ending, isReadable } from './attempt';
import { Cursor } from './cursor';

export const MAX_DEPTH = 32;
/** jsonrepair promises no linear time, so it sees only short texts. */
const MAX_REPAIR_LENGTH = 4096;

/** A value, or as much of it as could be read. */
export interface Literal {
  readonly value: unknown;
  readonly ending: Ending;
}

const GAP = /\s+|\/\/.*|#.*|\/\*[^]*?(?:\*\/|$)/y;
const QUOTE = /(r?)("""|'''|["'`“”‘]|<\|"\|>|<escape>)/y;
const NUMBER = /-?\d+(?:\.\d*)?(?:e[+-]?\d+)?/iy;
const CONSTANT = /(?:(true)|(false)|null|none|undefined)\b/iy;
const AFTER_CALL = /$|<|```/y;
const CLOSING_QUOTES: Readonly<Record<string, string>> = { '“': '”', '‘': '’' };
/** An escape that a dialect lacks keeps its backslash: it is nearly always part of a regex or a Windows path. */
const ESCAPES = {
  json: /\\(u[\da-fA-F]{4}|[nrtbf"'`\\/\n])/g,
  python: /\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|U000[\da-fA-F]{5}|[nrtbf"'\\\n])/g,
};
const ESCAPED: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', '\n': '' };

/**
 * Reads a value in JSON or in its JavaScript, Python and Gemma dialects. It forgives only what has
 * one meaning, and never guesses where a string ends, so it is safe for writes.
 */
export function readLiteral(cursor: Cursor, depth = 0): Literal {
  skipGaps(cursor);
  if (depth > MAX_DEPTH) return { value: undefined, ending: 'deep' };
  // Qwen 2.5's first template showed its example in doubled braces, and models copy them.
  if (cursor.take(/\{\{(?=["'])/y)) {
    const object = readObject(cursor, depth);
    if (object.ending === 'closed') cursor.take(/\}/y);
    return object;
  }
  if (cursor.take(/\{/y)) return readObject(cursor, depth);
  if (cursor.take(/\[/y)) {
    const value: unknown[] = [];
    const ending = readList(cursor, /\]/y, () => {
      const item = readLiteral(cursor, depth + 1);
      value.push(item.value);
      return item.ending;
    });
    return { value, ending };
  }
  return readString(cursor) ?? readScalar(cursor);
}

/** Reads items divided by commas, up to and including `closer`. */
export function readList(cursor: Cursor, closer: RegExp, readItem: () => Ending): Ending {
  for (let divided = true; ; divided = cursor.take(/,/y) !== undefined) {
    skipGaps(cursor);
    if (cursor.take(closer)) return 'closed';
    if (divided && cursor.done) return 'cut';
    if (!divided) return cursor.peek(AFTER_CALL) ? 'open' : 'broken';
    const ending = readItem();
    if (ending !== 'closed') return ending;
    skipGaps(cursor);
  }
}

/** The value of a text that holds one whole literal and nothing else. */
export function parseLiteral(text: string): unknown {
  const cursor = new Cursor(text.trim());
  const { value, ending } = readLiteral(cursor);
  return ending === 'closed' && cursor.done ? value : undefined;
}

/** A guess at broken JSON, such as a stray quote or a missing comma. It counts as `open`, so no write runs on it. */
export function repairLiteral(text: string): Literal | undefined {
  if (text.length > MAX_REPAIR_LENGTH || !/[}\]]$/.test(text.trimEnd())) return undefined;
  try {
    return { value: JSON.parse(jsonrepair(text)), ending: 'open' };
  } catch {
    return undefined;
  }
}

function skipGaps(cursor: Cursor): void {
  while (cursor.take(GAP));
}

function readObject(cursor: Cursor, depth: number): Literal {
  const entries: [string, unknown][] = [];
  const ending = readList(cursor, /\}/y, () => {
    const key = readString(cursor)?.value ?? cursor.take(/[\w$-]+/y)?.[0];
    if (typeof key !== 'string' || !cursor.take(/\s*[:=]/y)) return failure(cursor);
    const item = readLiteral(cursor, depth + 1);
    if (isReadable(item.ending) || typeof item.value === 'object') entries.push([key, item.value]);
    return item.ending;
  });
  const value = Object.fromEntries(entries);
  // A key with two texts loses one of them, so no write may run on it.
  const losesText = entries.some(([key, item]) => typeof item === 'string' && value[key] !== item);
  return { value, ending: losesText && ending === 'closed' ? 'open' : ending };
}

export function readString(cursor: Cursor, dialect: keyof typeof ESCAPES = 'json'): Literal | undefined {
  const [, raw, opener] = cursor.take(QUOTE) ?? [];
  if (opener === undefined) return undefined;
  const closer = CLOSING_QUOTES[opener] ?? opener;
  const escapes = !opener.startsWith('<');
  const { text, at: start } = cursor;
  for (let end = start; end < text.length; end += escapes && text[end] === '\\' ? 2 : 1) {
    if (!text.startsWith(closer, end)) continue;
    cursor.at = end + closer.length;
    const body = text.slice(start, end);
    return { value: escapes && !raw ? body.replace(ESCAPES[dialect], decodeEscape) : body, ending: 'closed' };
  }
  cursor.finish();
  return { value: undefined, ending: 'cut' };
}

function decodeEscape(_whole: string, escape: string): string {
  return escape.length > 1
    ? String.fromCodePoint(parseInt(escape.slice(1), 16))
    : (ESCAPED[escape] ?? escape);
}

function readScalar(cursor: Cursor): Literal {
  const number = cursor.take(NUMBER);
  if (number) return { value: Number(number[0]), ending: 'closed' };
  const constant = cursor.take(CONSTANT);
  if (constant) return { value: constant[1] ? true : constant[2] ? false : null, ending: 'closed' };
  return { value: undefined, ending: failure(cursor) };
}

function failure(cursor: Cursor): Ending {
  return cursor.take(/[\w-]{0,100}$/y) ? 'cut' : 'broken';
}
