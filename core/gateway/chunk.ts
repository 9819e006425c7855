import * as z from 'zod';

const callFragmentSchema = z.object({
  index: z.number().nullish(),
  id: z.union([z.string(), z.number()]).nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
export type CallFragment = z.infer<typeof callFragmentSchema>;

const deltaSchema = z.object({
  content: z.string().nullish(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  tool_calls: z.array(callFragmentSchema).nullish(),
});
export type Delta = z.infer<typeof deltaSchema>;

/** Statistics that are malformed are dropped: they are not worth a reply. */
const figure = z.number().nonnegative().optional().catch(undefined);

/** One event of a streamed reply, or a whole completion, which has `message` in place of `delta`. */
export const chunkSchema = z.object({
  object: z.string().nullish(),
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: deltaSchema.nullish(),
        message: deltaSchema.nullish(),
        finish_reason: z.string().nullish(),
      }),
    )
    .nullish(),
  usage: z
    .object({
      prompt_tokens: figure,
      completion_tokens: figure,
      prompt_tokens_details: z.object({ cached_tokens: figure }).nullish(),
    })
    .optional()
    .catch(undefined),
  // The last two are llama.cpp's.
  timings: z
    .object({
      cache_n: figure,
      prompt_n: figure,
      predicted_n: figure,
      prompt_per_second: figure,
      predicted_per_second: figure,
    })
    .optional()
    .catch(undefined),
  prompt_progress: z
    .object({ processed: z.number(), total: z.number(), cache: figure, time_ms: figure })
    .optional()
    .catch(undefined),
});
export type Chunk = z.infer<typeof chunkSchema>;
