/** The model's `amend` tool: the user's operations, within limits. */
import * as z from 'zod';
import { ReinsError } from '../base/errors';
import { type AmendOp, findItem } from '../context/amend';
import { type Item, itemIndex } from '../context/item';
import { estimateTokens } from '../context/tokens';
import { amendEvent } from '../machine/amendments';
import type { Outcome } from '../machine/calls';
import type { SessionEvent } from '../machine/events';
import { currentBill, roomOf } from '../machine/next-request';
import type { State } from '../machine/state';
import { type CallScope, defineTool } from './tool';

const parameters = z.object({
  op: z.enum(['view', 'elide', 'exclude', 'revise', 'note', 'undo']),
  item: z.string().optional(),
  text: z.string().optional(),
});

export const amendTool = defineTool({
  name: 'amend',
  description: 'See or change your own context. "view" lists its items; revise and note need text.',
  effect: 'context',
  optIn: 'introspect',
  parameters,
  plan: (args, scope) => ({ run: () => amendAsModel(args, scope) }),
});

function amendAsModel({ op, item, text }: z.infer<typeof parameters>, { state, budget }: CallScope): Outcome {
  if (op === 'view') return viewOf(state, budget);

  const ids = item?.match(/\w+/g)?.map((id) => id.replace(/^(?=\d)/, 'i')) ?? [];
  const eventFor = (now: State): SessionEvent =>
    op === 'undo' ? undoOwn(now) : amendOwn(now, op, ids, text);
  eventFor(state);
  const label = [op, ...ids].join(' ');
  return { result: { label, content: `Done: ${label}.` }, after: (now) => [eventFor(now)] };
}

function amendOwn(state: State, op: AmendOp, ids: readonly string[], text: string | undefined): SessionEvent {
  const event = amendEvent(state, { actor: 'model', op, ids, text });
  const added = new Set(event.items.map(({ id }) => id));
  for (const { id } of event.amendment.changes) if (!added.has(id)) guard(state, findItem(state.items, id));
  return event;
}

function undoOwn(state: State): SessionEvent {
  const index = state.amendments.findLastIndex(({ actor }) => actor === 'model');
  const own = new Set(state.amendments[index]?.changes.map(({ id }) => id));
  if (index < 0) throw refusal('You have no operation of your own to undo.');
  const later = state.amendments.slice(index + 1).flatMap(({ changes }) => changes);
  const overruled = later.find(({ id }) => own.has(id));
  if (overruled) throw refusal(`The user has amended ${overruled.id} since.`);
  return { type: 'context.undone', actor: 'model', index };
}

function guard(state: State, item: Item): void {
  const limit = limitOn(state, item);
  if (limit) throw refusal(`${item.id} is ${limit}.`);
}

function limitOn(state: State, item: Item): string | undefined {
  if (item.kind === 'system' || item.kind === 'tool') return 'a system item';
  if (item.pinned) return 'pinned by the user';
  if (item.state === 'excluded' && item.decidedBy !== 'model') return 'not in your context';
  const isPrompt = item.kind === 'user' && item.task === state.tasks.length;
  return isPrompt || itemIndex(item.id) >= state.seen ? 'part of the turn in progress' : undefined;
}

function refusal(cause: string): ReinsError {
  return new ReinsError('refused', `Refused: ${cause}`, 'Use op "view" to see what you may amend.');
}

function viewOf(state: State, budget: number): Outcome {
  const { costs, total } = currentBill(state);
  const rows = state.items
    .filter((item) => costs.has(item.id) && item.kind !== 'tool' && item.kind !== 'system')
    .map((item) => {
      const flags = [item.state === 'elided' && 'elided', limitOn(state, item) && 'locked'].filter(Boolean);
      const tokens = costs.get(item.id) ?? 0;
      return {
        item,
        tokens,
        text: [`${item.id} ${item.kind}${nameOf(item)}`, `${tokens} tokens`, ...flags].join(', '),
      };
    });

  // Where not all fit, the largest are the ones worth seeing.
  let left = budget - 30;
  const shown = new Set(
    rows.toSorted((a, b) => b.tokens - a.tokens).filter(({ text }) => (left -= estimateTokens(text) + 1) > 0),
  );
  const hidden = rows.length - shown.size;
  const content = [
    `Your context: ${total} of ${roomOf(state)} tokens.`,
    ...rows.filter((row) => shown.has(row)).map(({ text }) => text),
    ...(hidden > 0 ? [`(${hidden} smaller items not listed.)`] : []),
  ].join('\n');
  return { result: { label: 'view', content }, quotes: [...shown].map(({ item }) => item.id) };
}

/** The label of a message is its first line, and that of a memory section its heading: both may have been withdrawn. */
function nameOf({ kind, label, state, decidedBy, metadata }: Item): string {
  if (state !== 'active' && decidedBy === 'user') return '';
  return ` "${kind === 'memory' ? (metadata.evidence?.[0]?.path ?? '') : label}"`;
}
