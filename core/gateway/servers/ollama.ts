import * as z from 'zod';
import type { Endpoint } from '../setup';
import { askServer, LOAD_TIMEOUT_MS, modelMissing, type ServerProfile, sizeSchema } from './profile';

const CLOUD = 'https://ollama.com';

export const runningSchema = z.object({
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

export function hasCloudName(model: string): boolean {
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
