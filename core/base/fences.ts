/** Markdown's fenced code blocks. */

export interface FencedBlock {
  /** What follows the opening fence, such as `js`. */
  readonly info: string;
  readonly code: string;
  /** Of the lines, fences included, counted from 0. */
  readonly start: number;
  readonly end: number;
}

const FENCE = /^[ \t>]*(`{3,}|~{3,})[ \t]*([^`]*)$/;

/**
 * The outermost blocks. Models nest blocks without lengthening the outer fence, so a fence that names a language
 * opens an inner block. The last block may lack its closing fence, as in a reply that was stopped.
 */
export function fencedBlocks(text: string): FencedBlock[] {
  const lines = text.split('\n');
  const blocks: FencedBlock[] = [];
  let open: { fence: string; info: string; start: number; depth: number } | undefined;
  const close = (end: number): void => {
    if (!open) return;
    const { info, start } = open;
    blocks.push({ info, code: lines.slice(start + 1, end).join('\n'), start, end: end + 1 });
    open = undefined;
  };
  for (const [index, line] of lines.entries()) {
    const [, fence, info = ''] = FENCE.exec(line.trimEnd()) ?? [];
    if (fence === undefined) continue;
    if (!open) open = { fence, info, start: index, depth: 1 };
    else if (fence.startsWith(open.fence) && (open.depth += info === '' ? -1 : 1) === 0) close(index);
  }
  close(lines.length);
  return blocks;
}

/** The prose around the blocks. */
export function withoutFences(text: string): string {
  const lines = text.split('\n');
  for (const { start, end } of fencedBlocks(text)) lines.fill('', start, end);
  return lines.join('\n');
}

/** A run of backticks that cannot end early in `text`. */
export function ticksAround(text: string, fewest: number): string {
  let length = fewest;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return '`'.repeat(length);
}
