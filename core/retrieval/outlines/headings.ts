import { nest, type OutlineEntry } from './entry';

interface Heading {
  readonly name: string;
  readonly level: number;
  readonly startLine: number;
}

const FENCE = /^\s*(`{3,}|~{3,})/;
const HASHED = /^ {0,3}(#{1,6})\s+(\S.*)/;
const MARKDOWN_UNDERLINE = /^(?:={2,}|-{2,})\s*$/;
const RST_UNDERLINE = /^([=\-~^"'`#*+])\1{2,}\s*$/;

export function markdownOutline(lines: readonly string[]): OutlineEntry[] {
  const headings: Heading[] = [];
  let fence: string | undefined;
  for (let index = frontMatterLength(lines); index < lines.length; index += 1) {
    const line = lines[index] ?? '';
    const marker = FENCE.exec(line)?.[1];
    if (fence) {
      if (marker?.startsWith(fence)) fence = undefined;
    } else if (marker) {
      fence = marker;
    } else {
      const heading = markdownHeading(line, lines[index + 1] ?? '');
      if (heading) headings.push({ ...heading, startLine: index + 1 });
    }
  }
  return sections(headings, lines);
}

/** In reStructuredText, levels are given by the order in which underlines first appear. */
export function rstOutline(lines: readonly string[]): OutlineEntry[] {
  const styles: string[] = [];
  const headings = lines.flatMap((line, index): Heading[] => {
    const style = RST_UNDERLINE.exec(lines[index + 1] ?? '')?.[1];
    if (!style || !/\p{L}/u.test(line)) return [];
    if (!styles.includes(style)) styles.push(style);
    return [{ name: line.trim(), level: styles.indexOf(style), startLine: index + 1 }];
  });
  return sections(headings, lines);
}

function markdownHeading(line: string, next: string): Omit<Heading, 'startLine'> | undefined {
  const [, hashes, title] = HASHED.exec(line) ?? [];
  if (hashes && title) return { name: title.trim().replace(/ #+$/, ''), level: hashes.length };
  if (!MARKDOWN_UNDERLINE.test(next) || !/^[^\s|>*-]/.test(line)) return undefined;
  return { name: line.trim(), level: next.startsWith('=') ? 1 : 2 };
}

function frontMatterLength(lines: readonly string[]): number {
  return lines[0] === '---' ? lines.indexOf('---', 1) + 1 : 0;
}

/** A section runs up to the next heading of its level or a higher one, less blank lines. */
function sections(headings: readonly Heading[], lines: readonly string[]): OutlineEntry[] {
  const ends = new Map<Heading, number>();
  const open: Heading[] = [];
  for (const next of [...headings, { name: '', level: -1, startLine: lines.length + 1 }]) {
    let end = next.startLine - 1;
    while (lines[end - 1]?.trim() === '') end -= 1;
    for (let last = open.at(-1); last && last.level >= next.level; last = open.at(-1)) {
      ends.set(last, end);
      open.pop();
    }
    open.push(next);
  }
  return nest(
    headings.map((heading) => ({
      name: heading.name,
      kind: 'section',
      startLine: heading.startLine,
      endLine: ends.get(heading) ?? heading.startLine,
    })),
  );
}
