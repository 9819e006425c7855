/** Finds text that was escaped twice, so that its line breaks arrive as a backslash and an n. */
import { ReinsError } from '../../base/errors';
import { differences, linesOf } from '../../base/lines';
import { readSyntax, type SyntaxNode } from '../../workspace/syntax-tree';

/** An escape, or a quoted stretch with those in it. An apostrophe within a word opens none. */
const ESCAPE_OR_QUOTED =
  /\\.|"(?:\\.|[^"\\])*"|(?<!`)`[^`]+`(?!`)|(?<=(?:^|[^\p{L}\p{N}])[bfru]{0,2})'(?:\\.|[^'\\])*'(?!\p{L})/giu;
/** The escape as a word of its own, as in "split at \n" or `s/\n/ /`, or a folder after a drive letter. */
const NO_LINE_BREAK =
  /(?<=[ ([/|^](?:\\r)?)\\n(?:$|[.,;:)\]/|+*?]| \S)|(?<=\b[A-Z]:(?:\\\w{1,40}){0,8})\\n[a-z]/y;
const LITERAL = /string|regex|char|rune|heredoc|escape/;

/** Whether a text has escapes for line breaks or quotes, and nothing that shows them to be meant. */
export function looksEscaped(sent: string): boolean {
  const escapes: string[] = sent.match(/\\[^]?/g) ?? [];
  const suspects = escapes.filter(isSuspect).length;
  // Escaping twice doubles every other backslash, and leaves no line break but perhaps a last one.
  const isUniform = escapes.every((escape) => /^\\[nrtu"'/\\]/.test(escape));
  return isUniform && suspects > Number(sent.endsWith('\n')) && !/[\r\n]/.test(sent.replace(/\r?\n$/, ''));
}

/** Refuses an edit whose text brings such escapes into a file outside its string literals. */
export async function refuseEscapes(
  path: string,
  sent: string,
  before: string,
  after: string,
): Promise<void> {
  if (!looksEscaped(sent)) return;
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const found = differences(old, fresh);
  const had = await bareEscapes(path, old, (row) =>
    found.some((each) => each.oldStart <= row && row < each.oldEnd),
  );
  const has = await bareEscapes(path, fresh, (row) =>
    found.some((each) => each.newStart <= row && row < each.newEnd),
  );
  if (has.length <= had.length) return;
  throw new ReinsError(
    'escaped_twice',
    `The text for ${path} has the escape ${[...new Set(has)].join(' and ')} outside any string, and no real line breaks: it is escaped twice.`,
    'Send it with real line breaks and quotes. If the backslashes are meant, send two lines or more.',
  );
}

function isSuspect(escape: string): boolean {
  return escape === '\\n' || escape === '\\"';
}

async function bareEscapes(
  path: string,
  lines: readonly string[],
  isEdited: (row: number) => boolean,
): Promise<string[]> {
  const bare = lines.flatMap((line, row) =>
    line.includes('\\') && isEdited(row)
      ? [...line.matchAll(ESCAPE_OR_QUOTED)]
          .filter(({ 0: text, index }) => {
            NO_LINE_BREAK.lastIndex = index;
            return isSuspect(text) && !NO_LINE_BREAK.test(line);
          })
          .map(({ 0: text, index: column }) => ({ text, row, column }))
      : [],
  );
  if (bare.length === 0) return [];
  // Only a parser knows a regular expression, or a string that began on an earlier line.
  const outside = await readSyntax(path, lines.join('\n'), (root) =>
    bare.filter(
      ({ row, column }) =>
        !isLiteral(root.descendantForPosition({ row, column }, { row, column: column + 1 })),
    ),
  );
  return (outside ?? bare).map(({ text }) => text);
}

function isLiteral(node: SyntaxNode | null): boolean {
  return (
    [node, node?.parent].some((each) => each && LITERAL.test(each.type)) && node?.parent?.isError !== true
  );
}
