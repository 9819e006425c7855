import type { CallAttempt, Site } from '../attempt';
import type { Cursor } from '../cursor';
import { readArguments } from './json';

const NAME = String.raw`([\w.:/-]{1,100})`;
const FENCE = '(```\\w{0,10}\\s*)?';
const SEPARATOR = '<[|｜]tool[_▁]sep[|｜]>';

/** Headers that can only start a call. */
const CERTAIN = [
  // Harmony: the recipient stands before or after the channel.
  String.raw`(?:<\|channel\|>\w{1,20}|(?:assistant)?commentary)? ?to=${NAME}(?:<\|\w{1,20}\|>|[a-z ]){0,60}\s*(?=\{)`,
  // Mistral, when the server has eaten [TOOL_CALLS].
  String.raw`${NAME}(?:\[CALL_ID\]\w{0,40})?\[ARGS\]\s*`,
  // Llama, when it forgets to end the tag.
  String.raw`<function=${NAME}[ =(,]{0,3}(?=\{)`,
  // DeepSeek and Kimi.
  String.raw`function${SEPARATOR}${NAME}\s*${FENCE}`,
  String.raw`${NAME}\s*(?:${SEPARATOR}|<\|tool_call_argument_begin\|>)\s*${FENCE}`,
].map((source) => new RegExp(source, 'y'));

/** Headers that start a call if it was announced or names a tool. */
const LIKELY = [
  // ReAct.
  String.raw`(?:Action|Tool): ?${NAME}\s*(?:Action Input|Tool Input|Arguments):\s*${FENCE}(?=\{)`,
  // Gemma, Functionary, and a plain name.
  String.raw`(?:call:|>>>)?${NAME}\s*(?=\{)`,
].map((source) => new RegExp(source, 'y'));

/** A header that names the tool, then the arguments as one object. */
export function readHeaded(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  for (const header of [...CERTAIN, ...LIKELY]) {
    const [, name, fence] = cursor.peek(header) ?? [];
    if (name === undefined) continue;
    const certain = site.announced || CERTAIN.includes(header);
    if (!certain && !site.tools.knows(name)) continue;
    cursor.take(header);
    const attempt = readArguments(cursor, name);
    if (fence) cursor.take(/\s*```/y);
    const fits = Object.keys(attempt.named ?? {}).some((key) => site.tools.accepts(name, key));
    return certain || fits ? [attempt] : [];
  }
  return undefined;
}
