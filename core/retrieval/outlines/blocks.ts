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
