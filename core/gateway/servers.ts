/** How each kind of server is recognized, and asked about its models. */
import * as z from 'zod';
import { type Failure, ReinsError } from '../base/errors';
import { parseJson } from '../base/json';
import { whenFree } from './busy';
import { notOpenAi, requestFailure } from './failures';
import { type Endpoint, type Server, serverRoot } from './setup';
import { readText, send } from './transport';

/** For a request that makes the server load a model. */
const LOAD_TIMEOUT_MS = 600_000;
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
  /** Its template takes several calls in one message. */
  readonly hasParallelCalls?: boolean;
  /** Given only by a server that refuses to let other models think. */
  readonly canThink?: boolean;
  readonly parameters?: number;
  readonly template?: string;
  /** The address to which the server hands this model's requests on. */
  readonly cloud?: string;
}

/** How to learn about the models of one kind of server. */
export interface ServerProfile {
  /** The models now in memory, where a server offers more than it has loaded. */
  loaded?(endpoint: Endpoint, listed: readonly ListedModel[]): Promise<string[]>;
  /** Those of these models that the server hands on to another machine, as far as one request tells. */
  remote?(endpoint: Endpoint, models: readonly string[]): Promise<string[]>;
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
  const text = await whenFree(() => send(endpoint, outgoing), {
    signal: outgoing.signal,
    patienceMs: timeoutMs,
  })
    .then(readText)
    .catch((error: unknown) => {
      throw requestFailure(endpoint, error);
    });
  const parsed = schema.safeParse(parseJson(text));
  if (!parsed.success) throw notOpenAi(endpoint, text);
  return parsed.data;
}

/** Asks a route outside `/v1`. Undefined where the server, or a proxy before it, has no such route. */
async function askServer<T>(
  endpoint: Endpoint,
  path: string,
  schema: z.ZodType<T>,
  query?: Query,
): Promise<T | undefined> {
  try {
    return await fetchJson(endpoint, serverRoot(endpoint.baseUrl) + path, schema, query);
  } catch (error) {
    if (error instanceof ReinsError && isMissingRoute(error.failure)) return undefined;
    throw error;
  }
}

/** llama.cpp lists its models to anyone, so one of its own routes is the first to ask for the key. */
function isMissingRoute({ code, cause }: Failure): boolean {
  return code === 'not_openai' || (code === 'unauthorized' && !/invalid api key/i.test(cause));
}

function modelMissing(model: string, listed: readonly ListedModel[], cure: string): ReinsError {
  const names = listed.slice(0, 10).map(({ id }) => id);
  const others =
    names.length > 0 ? `It has: ${names.join(', ')}${listed.length > 10 ? ', …' : '.'}` : 'It has none.';
  return new ReinsError('model_missing', `The server has no model "${model}". ${others}`, cure);
}

const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: sizeSchema }),
  chat_template: z.string().optional().catch(undefined),
  chat_template_caps: z
    .object({ supports_tools: z.boolean(), supports_parallel_tool_calls: z.boolean().optional() })
    .optional()
    .catch(undefined),
});

/** `llama-server`, with one model under any name or as a router of several; also the embedded engine. */
export const llamaCpp: ServerProfile = {
  loaded: (_, listed) =>
    Promise.resolve(listed.filter(({ status }) => status?.value === 'loaded').map(({ id }) => id)),

  async describe(endpoint, model, listed) {
    const isRouter = listed.some(({ status }) => status);
    const entry = listed.find(({ id }) => id === model) ?? (isRouter ? undefined : listed[0]);
    if (isRouter && !entry) throw modelMissing(model, listed, 'Choose one of those.');

    const path = isRouter ? `/props?model=${encodeURIComponent(model)}` : '/props';
    const props = await askServer(endpoint, path, propsSchema, { timeoutMs: LOAD_TIMEOUT_MS });
    return {
      window: props?.default_generation_settings.n_ctx ?? entry?.meta?.n_ctx,
      hasTools: props?.chat_template_caps?.supports_tools ?? props?.chat_template?.includes('tools'),
      hasParallelCalls: props?.chat_template_caps?.supports_parallel_tool_calls,
      parameters: entry?.meta?.n_params,
      template: props?.chat_template,
    };
  },
};

const entrySchema = z.object({
  id: z.string(),
  state: z.string(),
  loaded_context_length: sizeSchema,
  capabilities: z.array(z.string()).nullish(),
});
type Entry = z.infer<typeof entrySchema>;

const catalogSchema = z.object({ data: z.array(entrySchema) });

export const lmStudio: ServerProfile = {
  loaded: async (endpoint) => (await catalog(endpoint)).filter(isLoaded).map(({ id }) => id),

  async describe(endpoint, model, listed) {
    const find = async (): Promise<Entry | undefined> =>
      (await catalog(endpoint)).find(({ id }) => id === model);
    let entry = await find();
    if (!entry && !listed.some(({ id }) => id === model)) {
      throw modelMissing(model, listed, `Choose another, or load it: lms load ${model}`);
    }
    if (entry && !isLoaded(entry)) {
      // Only a loaded model shows its window, and in every version a request is what loads one.
      const body = { model, messages: [{ role: 'user', content: 'Hi' }], max_tokens: 1 };
      await askServer(endpoint, '/v1/chat/completions', z.unknown(), { body, timeoutMs: LOAD_TIMEOUT_MS });
      entry = await find();
    }
    return {
      window: entry?.loaded_context_length,
      hasTools: entry && (entry.capabilities ?? []).includes('tool_use'),
    };
  },
};

async function catalog(endpoint: Endpoint): Promise<Entry[]> {
  return (await askServer(endpoint, '/api/v0/models', catalogSchema))?.data ?? [];
}

function isLoaded({ state }: Entry): boolean {
  return state === 'loaded';
}

const CLOUD = 'https://ollama.com';

const runningSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: sizeSchema })).nullable(),
});
type Running = NonNullable<z.infer<typeof runningSchema>['models']>;

const shownSchema = z.object({
  capabilities: z.array(z.string()).optional(),
  template: z.string().optional(),
  /** The `PARAMETER` lines of its Modelfile. */
  parameters: z.string().optional(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
  /** Of a cloud model. */
  remote_host: z.string().optional(),
});

const tagsSchema = z.object({
  models: z.array(z.object({ name: z.string(), remote_host: z.string().nullish() })).nullable(),
});

function hasCloudName(model: string): boolean {
  return /[:-]cloud$/i.test(model);
}

export const ollama: ServerProfile = {
  loaded: async (endpoint) => (await running(endpoint)).map(({ name }) => name),

  async remote(endpoint, models) {
    // A copy of a cloud model can have any name. Without this list, `describe` still tells.
    const tags = await askServer(endpoint, '/api/tags', tagsSchema).catch(() => undefined);
    const remote = (tags?.models ?? []).filter((entry) => entry.remote_host);
    return models.filter(
      (model) => hasCloudName(model) || remote.some(({ name }) => isSameModel(name, model)),
    );
  },

  async describe(endpoint, model, listed) {
    // A model that is named as a cloud model needs no download, so it may not be listed.
    const namedCloud = hasCloudName(model) ? CLOUD : undefined;
    if (!namedCloud && !listed.some(({ id }) => isSameModel(id, model))) {
      throw modelMissing(model, listed, `Choose another, or download it: ollama pull ${model}`);
    }
    const shown = await askServer(endpoint, '/api/show', shownSchema, { body: { model } });
    const cloud = shown?.remote_host || namedCloud;
    const info = (suffix: string): number | undefined =>
      sizeSchema.parse(Object.entries(shown?.model_info ?? {}).find(([key]) => key.endsWith(suffix))?.[1]);
    const configured = sizeSchema.parse(Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? '')?.[1]));
    return {
      // The cloud serves a model with all of its window.
      window: cloud ? info('.context_length') : ((await loadedWindow(endpoint, model)) ?? configured),
      hasTools: shown?.capabilities?.includes('tools') ?? shown?.template?.includes('.Tools'),
      canThink: shown?.capabilities?.includes('thinking'),
      parameters: info('general.parameter_count'),
      template: shown?.template,
      cloud,
    };
  },
};

/** Only a loaded model shows its window. Loading also undoes another client's `num_ctx`, as our request would. */
async function loadedWindow(endpoint: Endpoint, model: string): Promise<number | undefined> {
  const load = { body: { model, stream: false }, timeoutMs: LOAD_TIMEOUT_MS };
  await askServer(endpoint, '/api/generate', z.unknown(), load);
  return servedWindow(endpoint, model);
}

export async function servedWindow(endpoint: Endpoint, model: string): Promise<number | undefined> {
  return (await running(endpoint)).find(({ name }) => isSameModel(name, model))?.context_length;
}

async function running(endpoint: Endpoint): Promise<Running> {
  return (await askServer(endpoint, '/api/ps', runningSchema))?.models ?? [];
}

function isSameModel(one: string, other: string): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/:latest$/, '');
  return plain(one) === plain(other);
}

export type RemoteKind = Exclude<Server['kind'], 'embedded'>;

const vllm: ServerProfile = {
  describe(_, model, listed) {
    const entry = listed.find(({ id }) => id === model);
    if (!entry) return Promise.reject(modelMissing(model, listed, 'Choose one of those.'));
    // A LoRA adapter has the window of its base model.
    const base = listed.find(({ id }) => id === entry.parent);
    return Promise.resolve({ window: entry.max_model_len ?? base?.max_model_len });
  },
};

/** Any other server. It may take names that it does not list, so an unlisted model is no error. */
const generic: ServerProfile = {
  // It may be an Ollama behind a proxy that passes on only `/v1`.
  remote: (_, models) => Promise.resolve(models.filter(hasCloudName)),
  describe(_, model, listed) {
    const entry = listed.find(({ id }) => id === model);
    return Promise.resolve({ window: entry?.context_length ?? entry?.context_window });
  },
};

export const PROFILES: Record<Server['kind'], ServerProfile> = {
  'llama.cpp': llamaCpp,
  embedded: llamaCpp,
  ollama,
  lmstudio: lmStudio,
  vllm,
  generic,
};

/** Tells a server's kind from its model list or, failing that, from a route that only it has. */
export async function identify(
  endpoint: Endpoint,
  listed: readonly ListedModel[],
  timeoutMs: number,
): Promise<RemoteKind> {
  if (listed.some((model) => model.owned_by === 'llamacpp')) return 'llama.cpp';
  if (listed.some((model) => model.owned_by === 'vllm' || model.max_model_len)) return 'vllm';

  const probe = async (
    kind: RemoteKind,
    path: string,
    schema: z.ZodType,
  ): Promise<RemoteKind | undefined> => {
    const answer = await askServer(endpoint, path, schema, { timeoutMs }).catch(() => undefined);
    return answer === undefined ? undefined : kind;
  };
  const kinds = await Promise.all([
    probe('llama.cpp', '/props', propsSchema),
    probe('ollama', '/api/ps', runningSchema),
    probe('lmstudio', '/api/v0/models', catalogSchema),
  ]);
  return kinds.find(Boolean) ?? 'generic';
}
