/** Tells a name that a prompt takes to be in the workspace from one to be created, or a library's. */
import { builtinModules } from 'node:module';
import type { Mode } from '../../policy/modes';
import type { Term } from './subject';

const CONTEXT_LENGTH = 80;
const KIND = String.raw`(?: (?:the|our|existing|old|function|method|class|helper|option|file|module))*`;
/** Such a question takes for granted that the thing is here. */
const ABOUT_HERE =
  /\b(?:where|(?:which|what) (?:file|function|class|module)|(?:this|the|our) (?:project|repo|code|library|package)|(?:do|does|are) (?:we|it)|is there)/i;
/** What comes just before a name that is to be worked on, and so must exist. */
const WORKED_ON = new RegExp(
  String.raw`\b(?:fix|change|update|modify|remove|delete|rename|refactor|simplify|debug|(?:bug|error|crash) in|why does)${KIND} \W?(?:\w+\.)*$`,
  'i',
);
/** What comes before a name that is only proposed, or brought in from outside. */
const PROPOSED =
  /\b(?:add|adding|create|write|introduce|implement|extract|rename|replace|switch|migrate|instead of|rather than|(?:should|could|can|would) (?:I|we) use|better|such as|e\.g)\b[^?!;\n]*$/i;
const GENERAL =
  /\bdifference between\b|\bvs\.? |\bin general\b|\bhow (?:do|can|to) (?:I |you )?use\b|\b(?:in|with) (?:React|Vue|Angular|Python|JavaScript|TypeScript|Node|Java|Rust|Go|CSS|SQL|Git|pandas|numpy|Django)\b/i;
/** Well-known names of the browser, React and Python, which this runtime cannot be asked about. */
const PLATFORM =
  /^(?:use(?:State|Effect|Memo|Callback|Ref|Context|Reducer)|(?:local|session)Storage|XMLHttpRequest|requestAnimationFrame|querySelector(?:All)?|getElementById|addEventListener|innerHTML|__\w+__|(?:Key|Value|Index|Attribute|Import)Error|lru_cache)$/;
const LIBRARIES =
  /^(?:document|window|navigator|React|_|np|pd|sys|re|json|asyncio|itertools|functools|collections)$/;
const PROTOTYPES: readonly object[] = [Array, String, Object, Promise, Map, Set, Date].flatMap((kind) => [
  kind,
  kind.prototype as object,
]);

export function presupposes(
  prompt: string,
  { text, role }: Pick<Term, 'text' | 'role'>,
  mode: Mode,
): boolean {
  const at = prompt.indexOf(text);
  const before = prompt.slice(Math.max(0, at - CONTEXT_LENGTH), Math.max(0, at));
  if (role !== 'path' && isOfPlatform(text, /(\w+)\.(?:\w+\.)*$/.exec(before)?.[1])) return false;
  if (role === 'proper') return mode === 'ask' && ABOUT_HERE.test(prompt) && !PROPOSED.test(before);
  if (WORKED_ON.test(before)) return true;
  if (mode !== 'ask' || PROPOSED.test(before)) return false;
  return ABOUT_HERE.test(prompt) || !GENERAL.test(prompt);
}

/** Whether a question reads as one about programming at large. */
export function soundsGeneral(prompt: string): boolean {
  return (
    GENERAL.test(prompt) ||
    /^\W*(?:what(?: is|'s| are) an?|write an?) |\bgit (?:commit|branch|rebase|merge)\b/i.test(prompt)
  );
}

function isOfPlatform(name: string, owner: string | undefined): boolean {
  const isLibrary = (word: string): boolean =>
    word in globalThis || builtinModules.includes(word) || LIBRARIES.test(word);
  return (
    isLibrary(owner ?? '') ||
    isLibrary(name) ||
    PLATFORM.test(name) ||
    PROTOTYPES.some((prototype) => name in prototype)
  );
}
