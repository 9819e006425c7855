import * as z from 'zod';
import { problemSchema } from '../changes/diagnostics/problem';

const asked = {
  /** Identifies exactly what is shown. An approval holds only while it stays the same. */
  fingerprint: z.string(),
  /** What a person should know first. A question that has any is never answered by `--yes`. */
  cautions: z.array(z.string()),
};

/** What a call must have a person agree to before it runs. */
export const questionSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('check'),
    ...asked,
    name: z.string(),
    command: z.string(),
    expansion: z.string().optional(),
    cwd: z.string(),
  }),
  z.object({ kind: z.literal('shell'), ...asked, command: z.string() }),
  /** `command` is the whole call in a line: server, tool and arguments. */
  z.object({ kind: z.literal('mcp'), ...asked, server: z.string(), tool: z.string(), command: z.string() }),
  z.object({ kind: z.literal('commit'), ...asked, message: z.string(), paths: z.array(z.string()) }),
  z.object({
    kind: z.literal('review'),
    ...asked,
    /** Targets with unsaved edits: approving means "Save and apply". */
    unsaved: z.array(z.string()),
    /** Targets that are tests. */
    tests: z.array(z.string()),
    /** Errors that the change brings. */
    problems: z.array(problemSchema).optional(),
    /** Why a language server has not seen it. */
    unchecked: z.array(z.string()).optional(),
  }),
]);
export type Question = z.infer<typeof questionSchema>;

/** A standing approval: the same question is not asked again until the task ends. */
export const grantSchema = z.object({ fingerprint: z.string(), label: z.string() });
export type Grant = z.infer<typeof grantSchema>;

export function isRoutine(question: Question): boolean {
  return question.cautions.length === 0;
}
