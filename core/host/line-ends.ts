/** One rule for all that numbers lines, and it is the editor's: CRLF, LF and a lone CR each end one. */
export const LINE_END = /\r\n|\r|\n/g;

export function toLf(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Without their ends. The last line end begins no further line. */
export function linesOf(text: string): string[] {
  // There may be millions, so the list is made once: splitting at a pattern grows it by copying.
  const lines = text.split(text.includes('\r') ? LINE_END : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export function hasLoneCr(text: string): boolean {
  return /\r(?!\n)/.test(text);
}
