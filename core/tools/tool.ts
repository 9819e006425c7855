import type * as z from 'zod';
import { type Failure, ReinsError } from '../base/errors';
import type { ChangeSet } from '../changes/change-set';
import type { Evidence, Excerpt } from '../context/item';
import type { ToolEffect } from '../machine/modes';
import type { Workspace } from '../workspace/ports';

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
  /** The lines that were in a request which the model has replied to. */
  readonly shown: readonly Evidence[];
  /** The model's own change sets, oldest first. */
  readonly made: readonly ChangeSet[];
  /** All that this task has changed, written or staged. */
  readonly changed: ChangeSet;
  readonly signal: AbortSignal;
}

export interface ToolOutput extends Excerpt {
  /** Edits to lay over the staged ones. `before` is the file as the tool found it. */
  readonly staged?: ChangeSet;
  /** What the user should know of it. */
  readonly remark?: string;
}

/** A refused edit that takes an earlier one back with it. */
export class EditWithdrawn extends ReinsError {
  constructor(
    { code, cause, cure }: Failure,
    readonly staged: ChangeSet,
  ) {
    super(code, cause, cure);
  }
}

/** Fails by throwing a `ReinsError`, whose cause and cure go to the model as the result. */
export type ToolHandler<Definition extends ToolDefinition> = (
  args: z.infer<Definition['parameters']>,
  context: ToolContext,
) => Promise<ToolOutput>;
