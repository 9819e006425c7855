/** An outline from indentation and keywords alone, which needs no parser. */

/** Lines that go on with the block above although they are no deeper: `) {`, `{`, `]`, `end`. */
const CONTINUATION = /^(?:[)\]}{>]|(?:end|fi|done|esac)\b(?!\s*[(=:.])|where\b)/;
/** Lines whose indentation says nothing: preprocessor lines, labels and `#` comments at the margin. */
const UNPLACED = /^(?:#|(?:public|private|protected):)/;
const MULTILINE_QUOTE = /"""|'''|`/;
/** Those quotes, and what may hide one: a comment, a one-line string, a regular expression. */
const QUOTE_OR_COVER =
  /"""|'''|`|\/\/.*|\s# .*|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\/(?<=[(=,:] ?\/|^\s+\/)(?:[^/\\[]|\\.|\[(?:[^\]\\]|\\.)*\]?)*\/?/g;
const MAX_SCANNED_LENGTH = 2000;
export const COMMENT = /^\s*(?:\/\/|\/\*|\*(?:\s|\/|$)|#(?:[\s#!]|$)|--\s|;;)/;

/**
 * For each line, the index of the last line of the block that it opens, or its own. Blocks are
 * read from indentation alone, which holds for formatted text in any language.
 */
export function blockEnds(lines: readonly string[]): number[] {
  const ends = lines.map((_, index) => index);
  const open: { index: number; indent: number }[] = [];
  const quoted = quotedLines(lines);
  let last = 0;
  lines.forEach((line, index) => {
    const text = line.trimStart();
    if (text === '' || UNPLACED.test(text)) return;
    if (!quoted.has(index)) {
      const indent = line.length - text.length;
      const continues = CONTINUATION.test(text);
      const deepest = continues ? indent + 1 : indent;
      for (let top = open.at(-1); top && top.indent >= deepest; top = open.at(-1)) {
        ends[top.index] = last;
        open.pop();
      }
      if (!continues) open.push({ index, indent });
    }
    last = index;
  });
  for (const { index } of open) ends[index] = last;
  return ends;
}

/** The lines that begin inside a string of several lines. A quote that never closes is ignored. */
export function quotedLines(lines: readonly string[]): Set<number> {
  const quoted = new Set<number>();
  let opening: { quote: string; index: number } | undefined;
  lines.forEach((line, index) => {
    if (line.length > MAX_SCANNED_LENGTH || !MULTILINE_QUOTE.test(line)) return;
    if (!opening && COMMENT.test(line)) return;
    for (let at = 0; at < line.length;) {
      if (opening) {
        const close = line.indexOf(opening.quote, at);
        if (close < 0) return;
        at = close + opening.quote.length;
        if (line[close - 1] === '\\' && line[close - 2] !== '\\') continue;
        for (let inner = opening.index + 1; inner <= index; inner += 1) quoted.add(inner);
        opening = undefined;
      } else {
        QUOTE_OR_COVER.lastIndex = at;
        const quote = QUOTE_OR_COVER.exec(line)?.[0];
        if (quote === undefined) return;
        at = QUOTE_OR_COVER.lastIndex;
        if (['"""', "'''", '`'].includes(quote)) opening = { quote, index };
      }
    }
  });
  return quoted;
}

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

export type EntryKind = 'function' | 'class' | 'type' | 'module' | 'variable' | 'section' | 'key';

/** A named part of a file. Lines count from 1, and `endLine` is the part's last. */
export interface OutlineEntry {
  readonly name: string;
  readonly kind: EntryKind;
  readonly startLine: number;
  readonly endLine: number;
  /** How many entries enclose it. */
  readonly depth: number;
}

export type Part = Omit<OutlineEntry, 'depth'>;

/** Gives each part its depth. `parts` must be in the order of the file, outer before inner. */
export function nest(parts: readonly Part[]): OutlineEntry[] {
  const open: Part[] = [];
  return parts.map((part) => {
    while (!encloses(open.at(-1), part)) open.pop();
    return { ...part, depth: open.push(part) - 1 };
  });
}

function encloses(outer: Part | undefined, inner: Part): boolean {
  return !outer || (outer.endLine >= inner.endLine && outer.endLine > outer.startLine);
}
