import * as z from 'zod';
import type { Endpoint } from '../setup';
import { askServer, LOAD_TIMEOUT_MS, modelMissing, type ServerProfile, sizeSchema } from './profile';

const entrySchema = z.object({
  id: z.string(),
  state: z.string(),
  loaded_context_length: sizeSchema,
  capabilities: z.array(z.string()).nullish(),
});
type Entry = z.infer<typeof entrySchema>;

export const catalogSchema = z.object({ data: z.array(entrySchema) });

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
