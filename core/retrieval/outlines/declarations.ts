import { blockEnds, COMMENT, quotedLines } from './blocks';
import { nest, type EntryKind, type OutlineEntry, type Part } from './entry';

const MAX_DECLARATION_LENGTH = 300;
const NAME = String.raw`([A-Za-z_$#][\w$]*)`;
/** Not the type of something else, as in C's `struct point *origin`. */
const TYPE_NAME = String.raw`${NAME}\b(?! ?\*| \w+ ?[(=;,])`;
const MODIFIERS = String.raw`(?:(?:export|default|declare|public|private|protected|internal|static|abstract|final|sealed|partial|override|async|unsafe|readonly|local|data|open|get|set|pub(?:\(\w+\))?) ){0,5}`;
const FUNCTION_VALUE = String.raw`(?:async )?(?:function\b|(?:<[^()]*>)?\([^()]*\)(?::[^=]+)? ?=>|[\w$]+ ?=>|lambda\b)`;
const NOT_A_DECLARATION =
  /^(?:if|else|elif|for|foreach|while|switch|case|catch|return|throw|await|yield|new|with|do|try|using|lock|assert|raise|import|from|super)\b(?![.:])/;

/** How declarations begin, in most languages. The first that matches decides. */
const FORMS: readonly (readonly [EntryKind, string])[] = [
  ['function', String.raw`(?:function\s?\*?|def|fn|fun|sub|func(?: \([^)]*\))?) ?\b(?:self\.)?${NAME}`],
  ['class', String.raw`(?:class|struct|trait|record|object|impl(?:<[^>]*>)?(?: [\w:<>]+ for)?) ${TYPE_NAME}`],
  ['type', String.raw`(?:interface|type|(?:const )?enum|union) ${TYPE_NAME}`],
  ['module', String.raw`(?:namespace|module|mod) ${NAME}`],
  ['function', String.raw`(?:(?:const|let|var) )?(?:[\w$]+\.)*${NAME}(?:: [^=]+)? ?[=:] ?${FUNCTION_VALUE}`],
  [
    'function',
    String.raw`\*?${NAME} ?(?:<[^()]*>)?\((?:(?!function\b)[^'"]|= ?['"][^'"]*['"])*\)(?::[^=]+)? ?\{$`,
  ],
  ['function', String.raw`(?!const \w+:)(?:[\w:<>,[\]?]+[ *&]+){1,4}(?:\w+::)?${NAME} ?\([^;'"]*$`],
  ['function', String.raw`[^/]*[(,] ?function ${NAME} ?\(.*\{$`],
  ['variable', String.raw`(?:const|let|var|val) ${NAME}`],
];
/** Outside every block, a plain assignment declares too. */
const ASSIGNMENT = String.raw`^(?:[\w$]+\.)*${NAME}(?:: [^=]+)? ?=(?!=)`;
/** `name(` with the parameters below it: a function if a body follows them, else a call. */
const OPEN_SIGNATURE = String.raw`^${MODIFIERS}(?:const )?\*?${NAME}(?: = (?:async )?)?(?:<[^()]*>)?\(\{?$`;

const forms = FORMS.map(([kind, form]) => ({ kind, pattern: new RegExp(`^${MODIFIERS}${form}`) }));
const assignment = new RegExp(ASSIGNMENT);
const openSignature = new RegExp(OPEN_SIGNATURE);

type Declaration = Pick<Part, 'name' | 'kind'>;

/** What a line declares, judged by that line alone. */
function declarationOn(line: string): Declaration | undefined {
  if (line.length > MAX_DECLARATION_LENGTH || COMMENT.test(line)) return undefined;
  const text = line.trim();
  if (NOT_A_DECLARATION.test(text)) return undefined;
  for (const { kind, pattern } of forms) {
    const name = pattern.exec(text)?.[1];
    if (name && name !== 'function') return { name, kind };
  }
  const name = assignment.exec(line)?.[1];
  return name ? { name, kind: 'variable' } : undefined;
}

/** An outline of code in any language, from the look of its declarations and their indentation. */
export function declarationOutline(lines: readonly string[]): OutlineEntry[] {
  const ends = blockEnds(lines);
  const quoted = quotedLines(lines);
  const parts: Part[] = [];
  let functionEnd = -1;
  lines.forEach((line, index) => {
    const end = ends[index] ?? index;
    const local = index <= functionEnd;
    if (quoted.has(index) || (local && end === index)) return;
    const found = wrappedFunction(lines, index, end) ?? declarationOn(line);
    if (!found || (found.kind === 'variable' && (local || /^\s+(?:const|let|var) /.test(line)))) return;
    if (found.kind === 'function') functionEnd = Math.max(functionEnd, end);
    parts.push({ ...found, startLine: index + 1, endLine: end + 1 });
  });
  return nest(parts);
}

function wrappedFunction(lines: readonly string[], start: number, end: number): Declaration | undefined {
  const text = lines[start]?.trim() ?? '';
  if (!/^\s*\}[,;]?$/.test(lines[end] ?? '') || NOT_A_DECLARATION.test(text)) return undefined;
  const name = openSignature.exec(text)?.[1];
  return name ? { name, kind: 'function' } : undefined;
}
