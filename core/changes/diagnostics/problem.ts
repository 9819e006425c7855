import * as z from 'zod';
import { shorten } from '../../context/tokens';

/** An error in one text. Lines count from 1. */
export type Fault = Pick<Problem, 'line' | 'message'>;

/** One way to read a format. Gives the errors of a text, whose lines end in LF. */
export type Dialect = (text: string) => Fault[] | Promise<Fault[]>;

export const SYNTAX = 'syntax';

const MAX_MESSAGE_LENGTH = 300;
const MAX_TEXT_LENGTH = 160;

export function problemAt(path: string, lines: readonly string[], fault: Fault, source: string): Problem {
  const message = shorten(fault.message.replace(/\s+/g, ' ').trim(), MAX_MESSAGE_LENGTH);
  const text = shorten(lines[fault.line - 1]?.trim() ?? '', MAX_TEXT_LENGTH);
  return { path, line: fault.line, message, text, source };
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export function describeProblem({ path, line, message }: Problem): string {
  return `${path}:${line}: ${message}`;
}

/** An error that a parser or a language server finds in a change. */
export const problemSchema = z.object({
  path: z.string(),
  line: z.number().int(),
  message: z.string(),
  text: z.string(),
  source: z.string(),
});

export type Problem = z.infer<typeof problemSchema>;
