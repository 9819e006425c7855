import * as z from 'zod';

/** An error that a change brings, at a line of the file as the change leaves it. */
export const problemSchema = z.object({
  path: z.string(),
  line: z.number().int(),
  message: z.string(),
  /** The line itself. */
  text: z.string(),
  /** `syntax`, or the language server's name. */
  source: z.string(),
});
export type Problem = z.infer<typeof problemSchema>;

/** An error in one text. Lines count from 1. */
export type Fault = Pick<Problem, 'line' | 'message'>;

export const SYNTAX = 'syntax';

const MAX_MESSAGE_LENGTH = 300;
const MAX_TEXT_LENGTH = 160;

export function problemAt(path: string, lines: readonly string[], fault: Fault, source: string): Problem {
  const message = clipped(fault.message.replace(/\s+/g, ' ').trim(), MAX_MESSAGE_LENGTH);
  const text = clipped(lines[fault.line - 1]?.trim() ?? '', MAX_TEXT_LENGTH);
  return { path, line: fault.line, message, text, source };
}

function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

export function describeProblem({ path, line, message }: Problem): string {
  return `${path}:${line}: ${message}`;
}
