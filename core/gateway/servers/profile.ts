import * as z from 'zod';
import { ReinsError } from '../../errors';
import { serverRoot } from '../address';
import { notOpenAi, requestFailure } from '../failures';
import type { Endpoint } from '../setup';
import { parseJson } from '../../json';
import { readText, send } from '../transport';

/** For a request that makes the server load a model. */
export const LOAD_TIMEOUT_MS = 600_000;
const ANSWER_TIMEOUT_MS = 10_000;

/** A size that a server may omit, or give as null or zero. */
export const sizeSchema = z.number().int().positive().optional().catch(undefined);

/** An entry of `/v1/models`, with the fields that various servers add to it. */
export const listedModelSchema = z.object({
  id: z.string(),
  owned_by: z.string().nullish(),
  parent: z.string().nullish(),
  max_model_len: sizeSchema,
  context_length: sizeSchema,
  context_window: sizeSchema,
  meta: z.object({ n_ctx: sizeSchema, n_params: sizeSchema }).optional().catch(undefined),
  status: z.object({ value: z.string() }).optional().catch(undefined),
});
export type ListedModel = z.infer<typeof listedModelSchema>;

/** What a server tells of a model. What is absent is unknown. */
export interface ModelFacts {
  /** The window that it is served with, never the one it was trained on. */
  readonly window?: number;
  readonly hasTools?: boolean;
  readonly parameters?: number;
  readonly template?: string;
}

/** How to learn about the models of one kind of server. */
export interface ServerProfile {
  /** The models now in memory, where a server offers more than it has loaded. */
  loaded?(endpoint: Endpoint, listed: readonly ListedModel[]): Promise<string[]>;
  describe(endpoint: Endpoint, model: string, listed: readonly ListedModel[]): Promise<ModelFacts>;
}

interface Query {
  readonly body?: object;
  readonly timeoutMs?: number;
}

export async function fetchJson<T>(
  endpoint: Endpoint,
  url: string,
  schema: z.ZodType<T>,
  { body, timeoutMs = ANSWER_TIMEOUT_MS }: Query = {},
): Promise<T> {
  const outgoing = { url, body: body && JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
  const text = await send(endpoint, outgoing)
    .then(readText)
    .catch((error: unknown) => {
      throw requestFailure(endpoint, error);
    });
  const parsed = schema.safeParse(parseJson(text));
  if (!parsed.success) throw notOpenAi(endpoint, text);
  return parsed.data;
}

/** Asks a route outside `/v1`. Undefined where the server, or a proxy before it, has no such route. */
export async function askServer<T>(
  endpoint: Endpoint,
  path: string,
  schema: z.ZodType<T>,
  query?: Query,
): Promise<T | undefined> {
  try {
    return await fetchJson(endpoint, serverRoot(endpoint.baseUrl) + path, schema, query);
  } catch (error) {
    if (error instanceof ReinsError && ['not_openai', 'unauthorized'].includes(error.failure.code))
      return undefined;
    throw error;
  }
}

export function modelMissing(model: string, listed: readonly ListedModel[], cure: string): ReinsError {
  const names = listed.slice(0, 10).map(({ id }) => id);
  const others =
    names.length > 0 ? `It has: ${names.join(', ')}${listed.length > 10 ? ', …' : '.'}` : 'It has none.';
  return new ReinsError('model_missing', `The server has no model "${model}". ${others}`, cure);
}
