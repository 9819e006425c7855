import * as z from 'zod';
import { ReinsError } from '../base/errors';
import { type Actor, actorSchema, type Item, itemIndex, itemSchema, type ItemState } from './item';
import { roughSize } from './tokens';

export const amendOpSchema = z.enum(['elide', 'exclude', 'restore', 'pin', 'unpin', 'revise', 'note']);
export type AmendOp = z.infer<typeof amendOpSchema>;

/** A patch with a `state` replaces `reason`, `decidedBy` and `cause` too. An empty `note` removes the note. */
const patchSchema = itemSchema
  .pick({
    state: true,
    reason: true,
    decidedBy: true,
    cause: true,
    pinned: true,
    note: true,
    content: true,
    size: true,
  })
  .partial();
export type Patch = z.infer<typeof patchSchema>;

const itemChangeSchema = z.object({ id: z.string(), before: patchSchema, after: patchSchema });
export type ItemChange = z.infer<typeof itemChangeSchema>;

/** One operation on the context, with all that it takes to undo it. */
export const amendmentSchema = z.object({
  actor: actorSchema,
  op: amendOpSchema,
  changes: z.array(itemChangeSchema),
});
export type Amendment = z.infer<typeof amendmentSchema>;

export interface AmendRequest {
  readonly actor: Actor;
  readonly op: AmendOp;
  readonly ids: readonly string[];
  /** The new content, the note or, for elide and exclude, the reason. */
  readonly text?: string;
}

export function findItem(items: readonly Item[], id: string): Item {
  const item = items[itemIndex(id)];
  if (!item)
    throw new ReinsError('unknown_item', `There is no item "${id}".`, 'List the context for the ids.');
  return item;
}

/** A call for its result, and a result for its call. */
export function partners(items: readonly Item[]): Map<string, Item> {
  const calls = new Map<string, Item>();
  const pairs = new Map<string, Item>();
  for (const item of items) {
    const { callId } = item.metadata;
    if (callId === undefined) continue;
    const call = calls.get(callId);
    if (item.kind === 'tool_call') calls.set(callId, item);
    else if (call) pairs.set(call.id, item).set(item.id, call);
  }
  return pairs;
}

export function amend(items: readonly Item[], request: AmendRequest): Amendment {
  const pairs = partners(items);
  const changes = new Map<string, ItemChange>();
  for (const id of request.ids) {
    const item = findItem(items, id);
    const patch = patchFor(item, request);
    changes.set(id, changeOf(item, patch));

    const partner = pairs.get(id);
    const follows = partner && !changes.has(partner.id) && following(partner, patch);
    if (follows) changes.set(partner.id, changeOf(partner, follows));
    if (patch.content !== undefined || (patch.state ?? 'active') !== 'active') {
      const left = {
        state: 'excluded',
        reason: `it quotes ${id}, which was amended`,
        decidedBy: request.actor,
      } as const;
      for (const note of items.filter(
        ({ state, metadata }) => metadata.quotes === id && state !== 'excluded',
      ))
        changes.set(note.id, changeOf(note, left));
    }
  }
  return { actor: request.actor, op: request.op, changes: [...changes.values()] };
}

/**
 * The changes of an undo or a redo, and what must go with them: since they were made, a call may have
 * got its result, or the runtime may have excluded a pair.
 */
export function paired(
  items: readonly Item[],
  changes: readonly ItemChange[],
  side: 'before' | 'after',
): ItemChange[] {
  const pairs = partners(items);
  const moved = new Set(changes.flatMap((change) => (change[side].state ? [change.id] : [])));
  const followers = changes.flatMap((change): ItemChange[] => {
    const partner = pairs.get(change.id);
    const patch = partner && !moved.has(partner.id) && following(partner, change[side]);
    return patch ? [{ id: partner.id, before: patch, after: patch }] : [];
  });
  return [...changes, ...followers];
}

/** A call and its result leave together and come back together, or the request would be malformed. */
function following(partner: Item, { state, reason, decidedBy }: Patch): Patch | undefined {
  if (state === 'excluded') return { state, reason, decidedBy };
  return state !== undefined && partner.state === 'excluded' ? { state: 'active' } : undefined;
}

function patchFor(item: Item, { actor, op, text }: AmendRequest): Patch {
  const withheld = (state: ItemState): Patch => ({
    state,
    reason: text?.trim() || `${state} by the ${actor}`,
    decidedBy: actor,
  });
  switch (op) {
    case 'elide':
      // A marker in place of a schema would offer a tool that cannot be called.
      return withheld(item.kind === 'tool' ? 'excluded' : 'elided');
    case 'exclude':
      return withheld('excluded');
    case 'restore':
      return { state: 'active', decidedBy: actor };
    case 'pin':
      return { pinned: true };
    case 'unpin':
      return { pinned: false };
    case 'note':
      return { note: requireText(op, text) };
    case 'revise':
      return { content: requireText(op, text), size: roughSize(requireText(op, text)) };
  }
}

function requireText(op: AmendOp, text: string | undefined): string {
  if (text === undefined) throw new ReinsError('usage', `"${op}" needs a text.`, 'Give one after the item.');
  return text;
}

export function changeOf(item: Item, after: Patch): ItemChange {
  const before: Patch = {
    ...(after.state !== undefined && {
      state: item.state,
      reason: item.reason,
      decidedBy: item.decidedBy,
      cause: item.cause,
    }),
    ...(after.pinned !== undefined && { pinned: item.pinned }),
    ...(after.note !== undefined && { note: item.note ?? '' }),
    ...(after.content !== undefined && { content: item.content, size: item.size }),
  };
  return { id: item.id, before, after };
}

export function patched(item: Item, patch: Patch): Item {
  const { reason: _reason, decidedBy: _decidedBy, cause: _cause, ...undecided } = item;
  const { note, ...rest } = { ...(patch.state === undefined ? item : undecided), ...patch };
  return note ? { ...rest, note } : rest;
}
