import { linesOf, toLf } from '../host/line-ends';
import { declarationOutline } from './outlines/declarations';
import type { OutlineEntry } from './outlines/entry';
import { markdownOutline, rstOutline } from './outlines/headings';
import { keyOutline } from './outlines/keys';
import { syntaxOutline } from './outlines/syntax';

export type { OutlineEntry };

export type Format = 'prose' | 'configuration' | 'code';

const RST = /\.rst$/i;
const PROSE = /\.(?:md|mdx|markdown|rst|txt|adoc)$|(?:^|\/)(?:readme|licen[sc]e|contributing|notice)$/i;
const CONFIGURATION = /\.(?:json[c5]?|ya?ml|toml|ini|cfg|conf|properties|editorconfig)$|(?:^|\/)\.\w+rc$/i;

export function formatOf(path: string): Format {
  if (PROSE.test(path)) return 'prose';
  return CONFIGURATION.test(path) ? 'configuration' : 'code';
}

/** The definitions, sections or keys of a file, in its order. */
export async function outline(path: string, text: string): Promise<OutlineEntry[]> {
  return (await syntaxOutline(path, toLf(text))) ?? quickOutline(path, linesOf(text));
}

/** The same without a parser, whose loading costs more than a whole first look may. */
export function quickOutline(path: string, lines: readonly string[]): OutlineEntry[] {
  switch (formatOf(path)) {
    case 'prose':
      return RST.test(path) ? rstOutline(lines) : markdownOutline(lines);
    case 'configuration':
      return keyOutline(lines);
    case 'code':
      return declarationOutline(lines);
  }
}
