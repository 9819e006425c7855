import * as z from 'zod';

export const wireMessageSchema = z.object({
  role: z.enum(['system', 'user', 'assistant', 'tool']),
  content: z.string(),
  reasoning_content: z.string().optional(),
  reasoning: z.string().optional(),
  tool_calls: z
    .array(
      z.object({
        id: z.string(),
        type: z.literal('function'),
        function: z.object({ name: z.string(), arguments: z.string() }),
      }),
    )
    .optional(),
  tool_call_id: z.string().optional(),
});
export type WireMessage = z.infer<typeof wireMessageSchema>;

/** The body of `POST /chat/completions`. What is sent is `JSON.stringify` of it and nothing else. */
export interface RequestBody {
  readonly model: string;
  readonly messages: readonly WireMessage[];
  readonly [parameter: string]: unknown;
}

export const usageSchema = z.object({
  promptTokens: z.number(),
  cachedTokens: z.number(),
  completionTokens: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

/** Tokens a second, as the server reports them or else as the client timed them. */
export const speedSchema = z.object({ read: z.number().optional(), write: z.number().optional() });
export type Speed = z.infer<typeof speedSchema>;

/** A stretch of a reply as it arrived. Neighbours of the same channel are joined. */
export type RawPart =
  /** `isAnswer` where the model said that this is its answer, and not a call. */
  | { readonly channel: 'text' | 'reasoning'; readonly text: string; readonly isAnswer?: true }
  /** `arguments` is the text sent; a server that sends an object has it serialized. */
  | { readonly channel: 'call'; readonly name: string; readonly arguments: string };

/** A whole reply, before normalization. */
export interface RawReply {
  readonly parts: readonly RawPart[];
  readonly finishReason: string;
  readonly usage?: Usage;
  readonly speed?: Speed;
}

/** What happens while a reply is awaited. */
export type StreamUpdate =
  | { readonly kind: 'progress'; readonly processed: number; readonly total: number; readonly speed: Speed }
  /** The reply so far. */
  | { readonly kind: 'parts'; readonly parts: readonly RawPart[]; readonly speed: Speed }
  /** The server is tried again at this time. Without one, the wait is over. */
  | { readonly kind: 'busy'; readonly until?: number };
