import * as z from 'zod';
import type { Part } from '../context/projection';
import type { RenderedRequest } from './protocols';
import { type RequestBody, type WireMessage, wireMessageSchema } from './stream';

/** A request as it differs from the one before it. */
export const deltaSchema = z.object({
  /** How many messages stay. */
  keep: z.number().int(),
  messages: z.array(wireMessageSchema),
  /** All of the body but its messages, if any of that changed. */
  parameters: z.looseObject({ model: z.string() }).optional(),
});
export type Delta = z.infer<typeof deltaSchema>;

export function deltaOf(last: RequestBody | undefined, next: RequestBody): Delta {
  const keep = sharedMessages(last?.messages ?? [], next.messages);
  const { messages, ...parameters } = next;
  const unchanged = last && same({ ...last, messages: undefined }, parameters);
  return { keep, messages: messages.slice(keep), ...(!unchanged && { parameters }) };
}

export function applyDelta(last: RequestBody | undefined, delta: Delta): RequestBody {
  const { model = '', messages: _messages, ...rest }: Partial<RequestBody> = delta.parameters ?? last ?? {};
  return { model, messages: [...(last?.messages.slice(0, delta.keep) ?? []), ...delta.messages], ...rest };
}

export interface CacheBreak {
  readonly cause: 'model' | 'tools' | 'messages';
  /** The first part that the server must read again; absent if that is the start, or nothing is left. */
  readonly from?: Part;
}

/** Where `next` stops extending `last`. Text added to a last message that got no reply is no break. */
export function cacheBreakOf(last: RequestBody, next: RenderedRequest): CacheBreak | undefined {
  if (last.model !== next.body.model) return { cause: 'model' };
  if (!same(last.tools, next.body.tools)) return { cause: 'tools' };

  const index = sharedMessages(last.messages, next.body.messages);
  const before = last.messages[index];
  const after = next.messages[index];
  if (!before) return undefined;
  if (!after) return { cause: 'messages', from: next.messages.at(-1)?.parts.at(-1) };

  const { content } = after.message;
  const grew = content.startsWith(before.content) && sameMessage({ ...before, content }, after.message);
  if (grew && index === last.messages.length - 1 && index === next.messages.length - 1) return undefined;

  let end = 0;
  const from = after.parts.find((part) => {
    const at = content.indexOf(part.text, end);
    end = at + part.text.length;
    return at < 0 || !before.content.startsWith(part.text, at);
  });
  return { cause: 'messages', from: from ?? next.messages[index + 1]?.parts[0] ?? after.parts.at(-1) };
}

function sharedMessages(last: readonly WireMessage[], next: readonly WireMessage[]): number {
  const differing = last.findIndex((message, index) => !sameMessage(message, next[index]));
  return differing < 0 ? last.length : differing;
}

function sameMessage(a: WireMessage, b: WireMessage | undefined): boolean {
  return a.content === b?.content && same({ ...a, content: '' }, { ...b, content: '' });
}

function same(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
