/** An aid is hooks around a turn. To add one, write its module, list it in `index.ts`, and name it in a level of help. */
import type * as z from 'zod';
import type { ItemChange } from '../context/amend';
import { type AidHooks, setAside } from '../machine/agent';
import type { Outcome } from '../machine/calls';
import { levelOf } from '../machine/modes';
import type { State, Task } from '../machine/state';
import type { CallScope, Tool } from '../tools/tool';

export interface Aid extends AidHooks {
  /** The calls that its steps ask for, and any tool that it gives the model. */
  readonly tools?: readonly Tool[];
  /** What to put ahead of a new message, as part of the runtime's `look` call. */
  gather?(scope: CallScope): Promise<Gathered | undefined>;
}

export interface Gathered extends Outcome {
  /** The aids after this one have nothing to add. */
  readonly isComplete?: boolean;
}

/** What an aid's calls have left for it in this task. */
export function memoOf<Memo>(task: Task | undefined, aid: string, schema: z.ZodType<Memo>): Memo | undefined {
  return schema.safeParse(task?.memos[aid]).data;
}

export function hasEdited({ attempt }: Task): boolean {
  return attempt.staged.length > 0 || attempt.wrote || attempt.rejected;
}

/** The changes that take the model's last answer out of the context, where it would only copy it. */
export function withoutAnswer({ items, seen, settings }: State, why: string): ItemChange[] {
  if (!levelOf(settings).copiesItself) return [];
  return setAside(
    items.slice(seen).filter(({ kind, state }) => kind === 'assistant' && state === 'active'),
    why,
  );
}
