/** A tool is a name, a schema, an effect and a plan. To add one, write its module and list it in `index.ts`. */
import * as z from 'zod';
import { ReinsError } from '../base/errors';
import type { ChangeStep } from '../changes/attempt';
import type { ToolDefinition, Turn } from '../machine/agent';
import type { Question, Rule } from '../machine/approvals';
import { failedOutcome, type Outcome } from '../machine/calls';
import type { Call } from '../machine/state';
import type { Workspace } from '../workspace/ports';
import { hashOf } from '../workspace/text';
import type { ToolEnvironment } from './environment';

export interface CallScope extends Turn {
  readonly call: Call;
  readonly environment: ToolEnvironment;
  /** With the staged edits, and without secrets. */
  readonly workspace: Workspace;
  /** The most tokens that the result may take. */
  readonly budget: number;
  readonly signal: AbortSignal;
  readonly onOutput: (text: string) => void;
}

/** A call, worked out and not yet run. `run` does exactly what `question` shows. */
export interface Plan {
  readonly question?: Question;
  /** The user's standing rule that answers the question. */
  readonly allowedBy?: Rule;
  /** It works on the disk, so what is staged is reviewed and written first. The call is then planned again. */
  readonly writesFirst?: boolean;
  /** Recorded in place of running, when what was staged no longer holds. The call is then planned again. */
  readonly revise?: readonly ChangeStep[];
  run(): Outcome | Promise<Outcome>;
}

export const WRITE_FIRST: Plan = { writesFirst: true, run: () => ({}) };

export interface Tool<Parameters extends z.ZodObject = z.ZodObject> extends ToolDefinition<Parameters> {
  /** It fails by throwing a `ReinsError`, whose cause and cure go to the model as the result. */
  plan(args: z.infer<Parameters>, scope: CallScope): Plan | Promise<Plan>;
  /** What became of a call that a crash cut off. By default that is unknown. It is never run again. */
  recover?(scope: CallScope): Outcome | Promise<Outcome>;
}

export function defineTool<Parameters extends z.ZodObject>(tool: Tool<Parameters>): Tool<Parameters> {
  return tool;
}

/** A tool that only the runtime calls. It passes the same gate, and the model never hears of it. */
export function runtimeTool<Parameters extends z.ZodObject>(
  tool: Omit<Tool<Parameters>, 'description' | 'listedBy'>,
): Tool<Parameters> {
  return { ...tool, description: '', listedBy: 'none' };
}

export const nameSchema = z.string().min(1);
export const lineSchema = z.number().int().min(0);
export const NO_PARAMETERS = z.object({});

export function fingerprintOf(shown: unknown): string {
  return hashOf(Buffer.from(JSON.stringify(shown))).slice(0, 32);
}

export function interrupted(cause: string): ReinsError {
  return new ReinsError('interrupted', `Interrupted: ${cause}`, '');
}

export function resultUnknown(call: Call): Outcome {
  const cause = `Reins stopped while ${call.name} ran. Its result is unknown, and it was not run again.`;
  return failedOutcome(call, interrupted(cause).failure);
}
