/** Lines as every tool and passage shows them: `12| text`. */
export function numberLines(lines: readonly string[], firstLine: number): string {
  return lines.map((line, index) => `${firstLine + index}| ${line}`).join('\n');
}
