import { blockEnds } from './blocks';
import { nest, type OutlineEntry, type Part } from './entry';

const KEY = /^\s*(?:- )?(?:"([^"]{1,100})"|'([^']{1,100})'|([\w$@./-]{1,100}))\s?(?::|\s*=)/;
const TABLE = /^\[{1,2}([^[\]]{1,100})\]/;

/** The keys of JSON, YAML, TOML and INI, and the `[tables]` of the last two. */
export function keyOutline(lines: readonly string[]): OutlineEntry[] {
  const ends = blockEnds(lines);
  const parts: Part[] = [];
  let table: (Omit<Part, 'endLine'> & { endLine: number }) | undefined;
  lines.forEach((line, index) => {
    const startLine = index + 1;
    const title = TABLE.exec(line)?.[1];
    const [, double, single, bare] = KEY.exec(line) ?? [];
    const name = double ?? single ?? bare;
    if (title !== undefined) {
      table = { name: title, kind: 'section', startLine, endLine: startLine };
      parts.push(table);
    } else if (name !== undefined) {
      const endLine = line.trimStart().startsWith('- ') ? startLine : (ends[index] ?? index) + 1;
      parts.push({ name, kind: 'key', startLine, endLine });
      if (table) table.endLine = Math.max(table.endLine, endLine);
    }
  });
  return nest(parts);
}
