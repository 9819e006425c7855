import type * as z from 'zod';
import type { Endpoint, Server } from '../setup';
import { llamaCpp, propsSchema } from './llama-cpp';
import { catalogSchema, lmStudio } from './lm-studio';
import { hasCloudName, ollama, runningSchema } from './ollama';
import { askServer, type ListedModel, modelMissing, type ServerProfile } from './profile';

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
