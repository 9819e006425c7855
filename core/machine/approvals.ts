import * as z from 'zod';
import { problemSchema } from '../changes/diagnostics/problem';

const asked = {
  /** Identifies exactly what is shown. An approval holds only while it stays the same. */
  fingerprint: z.string(),
  /** What a person should know first. A question that has any is never answered by `--yes`. */
  cautions: z.array(z.string()),
};

/**
 * What "always allow this in this project" would stand for: a check as it is defined now, a program with its first
 * arguments, or one exact line. `label` is what the user is shown.
 */
export const ruleSchema = z.object({
  kind: z.enum(['check', 'prefix', 'exact']),
  match: z.string(),
  label: z.string(),
});
export type Rule = z.infer<typeof ruleSchema>;

/** What a call must have a person agree to before it runs. */
export const questionSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('check'),
    ...asked,
    name: z.string(),
    command: z.string(),
    expansion: z.string().optional(),
    cwd: z.string(),
    rule: ruleSchema.optional(),
  }),
  z.object({ kind: z.literal('shell'), ...asked, command: z.string(), rule: ruleSchema.optional() }),
  /** `command` is the whole call in a line: server, tool and arguments. */
  z.object({ kind: z.literal('mcp'), ...asked, server: z.string(), tool: z.string(), command: z.string() }),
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
    /** The change is on disk already: what is rejected is taken back. */
    written: z.boolean().optional(),
  }),
]);
export type Question = z.infer<typeof questionSchema>;
export type ReviewQuestion = Extract<Question, { kind: 'review' }>;

/** A standing approval: the same question is not asked again until the task ends. */
export const grantSchema = z.object({ fingerprint: z.string(), label: z.string() });
export type Grant = z.infer<typeof grantSchema>;

/** Under this grant, edits are written as they come, and reviewed as a whole at the end. */
export const ACCEPT_EDITS: Grant = { fingerprint: 'edits', label: 'Accept edits' };

export function isRoutine(question: Question): boolean {
  return question.cautions.length === 0;
}
