import type { CallAttempt, Ending, Site } from '../attempt';
import type { Cursor } from '../cursor';
import { CALL_CLOSER } from '../markers';
import { readArguments } from './json';

const PREFIX = String.raw`(?:\w{1,20}:|｜DSML｜)?`;
const LABEL = String.raw`(?: ?= ?| name ?= ?)["']?([\w.:/ -]{1,100})["']?[^<>{\n]{0,100}>`;
/** `<function=name>` and `<invoke name="name">`. */
const FUNCTION = new RegExp(
  `<(${PREFIX}(?:function|invoke|tool|tool_call|tool_use|function_call))${LABEL}`,
  'y',
);
const PARAMETER = new RegExp(`<(${PREFIX}(?:parameter|param|argument|arg))${LABEL}`, 'y');
const NAME_ELEMENT = /<(name|tool_name|function|function_name|tool)>\s*([\w.-]{1,100})\s*<\/\1>/y;
const TOOL_ELEMENT = /<([\w-]{1,100})((?:\s+\w+=(?:"[^"]{0,4096}"|'[^']{0,4096}')){0,16})\s*(\/?)>/y;
const GLM_NAME = /([\w.-]{1,100})\s*(?=<arg_key>|<\/tool_call>)/y;
const GLM_KEY = /<arg_key>([^<]{1,100})<\/arg_key>\s*<(arg_value)>/y;
const ELEMENT = /<(\w{1,100})>/y;
const ENVELOPE = /<\/?(?:arguments|parameters|args|params|input)>\s*/y;
const STRUCTURE = /\s*(?:<|$)/y;
/** The rest of a tag that is quoted or a word in a sentence, with no closing tag on its line. */
const MENTIONED = /[^<>\n]{0,100}>[`'",.) ](?=[ \t]*\S)(?:[^<\n]|<(?!\/)){0,500}\n/y;
const NEXT_TAG = /(?=<(?:parameter[= ]|arg_key>|\/function>|\/invoke>|\/tool_call>))/g;

/** Calls with an element for each argument: Qwen, GLM, `<invoke>`, and a tag named after the tool. */
export function readXml(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  const start = cursor.at;
  const [, tag, name] = cursor.take(FUNCTION) ?? [];
  if (tag && name) {
    const certain =
      site.announced || (cursor.text.startsWith('<function=', start) && cursor.peek(/\s*(?:[<{]|$)/y));
    if (!certain && !(site.tools.knows(name) && cursor.peek(/\s*(?:[<{]|$)/y))) return [];
    return [readBody(cursor, name, tag)];
  }
  const inner = site.announced ? (cursor.take(GLM_NAME)?.[1] ?? cursor.take(NAME_ELEMENT)?.[2]) : undefined;
  return inner ? [readBody(cursor, inner)] : readToolElement(cursor, site);
}

function readToolElement(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  const [, name, attributes = '', empty] = cursor.peek(TOOL_ELEMENT) ?? [];
  if (name === undefined || !site.tools.knows(name)) return undefined;
  cursor.take(TOOL_ELEMENT);
  const entries = Array.from(attributes.matchAll(/(\w+)=(["'])([^]*?)\2/g), (found): [string, string] => [
    found[1] ?? '',
    found[3] ?? '',
  ]);
  if (empty) return [{ name, named: Object.fromEntries(entries), ending: 'closed' }];
  return cursor.peek(/\s*[<{]/y) ? [readBody(cursor, name, name, entries)] : [];
}

function readBody(cursor: Cursor, name: string, tag?: string, entries: [string, string][] = []): CallAttempt {
  const closer = tag === undefined ? undefined : new RegExp(String.raw`\s*</${tag}>`, 'y');
  cursor.skipSpace();
  cursor.take(ENVELOPE);
  if (cursor.peek(/\{/y)) {
    const attempt = readArguments(cursor, name);
    if (closer) cursor.take(closer);
    return attempt;
  }
  let ending: Ending = 'closed';
  for (let opened = takeParameter(cursor); opened && ending !== 'cut'; opened = takeParameter(cursor)) {
    const value = readValue(cursor, opened.tag);
    entries.push([opened.key, value.text]);
    if (value.ending !== 'closed') ending = value.ending;
  }
  cursor.take(ENVELOPE);
  const closed = (closer && cursor.take(closer)) ?? cursor.peek(CALL_CLOSER);
  return {
    name,
    named: Object.fromEntries(entries),
    ending: ending === 'closed' && !closed ? 'open' : ending,
  };
}

function takeParameter(cursor: Cursor): { tag: string; key: string } | undefined {
  cursor.skipSpace();
  if (cursor.exhausted || cursor.peek(/<tool_call>/y)) return undefined;
  const glm = cursor.take(GLM_KEY);
  if (glm) return { tag: 'arg_value', key: glm[1]?.trim() ?? '' };
  const [, tag, key] = cursor.take(PARAMETER) ?? cursor.take(ELEMENT) ?? [];
  return tag === undefined ? undefined : { tag, key: key?.trim() ?? tag };
}

/** A value is raw text. Tags like its own are counted, so that a file may hold the very syntax that carries it. */
function readValue(cursor: Cursor, tag: string): { text: string; ending: Ending } {
  const start = cursor.at;
  const boundary = new RegExp(`</${tag}>|<${tag}(?=[= >])`, 'g');
  let depth = 0;
  for (let found = cursor.take(boundary); found; found = cursor.take(boundary)) {
    if (!found[0].startsWith('</')) depth += cursor.peek(MENTIONED) ? 0 : 1;
    else if (depth > 0) depth--;
    else if (cursor.peek(STRUCTURE)) {
      const text = cursor.text.slice(start, found.index);
      return { text: unframe(text, tag), ending: 'closed' };
    }
  }
  cursor.finish();
  cursor.rewind(start);
  const text = cursor.takeUntil(NEXT_TAG).trim();
  // One line before the next tag is a forgotten closer. Anything longer may be a file cut short.
  if (!cursor.done && !text.includes('\n')) return { text, ending: 'open' };
  cursor.finish();
  return { text, ending: 'cut' };
}

function unframe(text: string, tag: string): string {
  if (tag === 'arg_value') return text;
  const inner = text.replace(/^\r?\n/, '').replace(/\r?\n$/, '');
  // Qwen escapes nothing, so a CDATA section in its value belongs to the file.
  if (tag === 'parameter') return inner;
  return /^<!\[CDATA\[([^]*)\]\]>$/.exec(inner)?.[1] ?? inner;
}
