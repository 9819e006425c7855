import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: false, linkify: false }).disable('image');

/** The HTML of each top-level block. While a reply streams, only the last of them changes. */
export function renderBlocks(text: string): string[] {
  const tokens = markdown.parse(text, {});
  const blocks: string[] = [];
  let start = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.level > 0 || token.nesting > 0) continue;
    blocks.push(markdown.renderer.render(tokens.slice(start, index + 1), markdown.options, {}));
    start = index + 1;
  }
  return blocks;
}
