import type * as z from 'zod';
import type { ChangeSet } from '../changes/change-set';
import type { Excerpt } from '../context/item';
import type { Workspace } from '../host/ports';
import type { ToolEffect } from '../policy/modes';

export interface ToolDefinition<Parameters extends z.ZodObject = z.ZodObject> {
  readonly name: string;
  /** Paid for in every request: keep it to a line. */
  readonly description: string;
  readonly parameters: Parameters;
  readonly effect: ToolEffect;
}

export interface ToolContext {
  readonly workspace: Workspace;
  /** The most tokens that the result may take, by `estimateTokens`. */
  readonly budget: number;
  /** For each file that the model was shown, its hash at the time. */
  readonly seen: ReadonlyMap<string, string>;
  readonly signal: AbortSignal;
}

export interface ToolOutput extends Excerpt {
  /** Edits to lay over the staged ones. `before` is the file as the tool found it. */
  readonly staged?: ChangeSet;
}

/** Fails by throwing a `ReinsError`, whose cause and cure go to the model as the result. */
export type ToolHandler<Definition extends ToolDefinition> = (
  args: z.infer<Definition['parameters']>,
  context: ToolContext,
) => Promise<ToolOutput>;
