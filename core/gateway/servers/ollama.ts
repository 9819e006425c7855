import * as z from 'zod';
import type { Endpoint } from '../setup';
import { askServer, LOAD_TIMEOUT_MS, modelMissing, type ServerProfile, sizeSchema } from './profile';

export const runningSchema = z.object({
  models: z.array(z.object({ name: z.string(), context_length: sizeSchema })).nullable(),
});
type Running = NonNullable<z.infer<typeof runningSchema>['models']>;

const shownSchema = z.object({
  capabilities: z.array(z.string()).optional(),
  template: z.string().optional(),
  /** The `PARAMETER` lines of its Modelfile. */
  parameters: z.string().optional(),
  model_info: z.object({ 'general.parameter_count': sizeSchema }).nullish(),
});

export const ollama: ServerProfile = {
  loaded: async (endpoint) => (await running(endpoint)).map(({ name }) => name),

  async describe(endpoint, model, listed) {
    if (!listed.some(({ id }) => isSameModel(id, model))) {
      throw modelMissing(model, listed, `Choose another, or download it: ollama pull ${model}`);
    }
    const shown = await askServer(endpoint, '/api/show', shownSchema, { body: { model } });
    // Only a loaded model shows its window. This also undoes another client's `num_ctx`, as our request would.
    const load = { body: { model, stream: false }, timeoutMs: LOAD_TIMEOUT_MS };
    await askServer(endpoint, '/api/generate', z.unknown(), load);
    const served = (await running(endpoint)).find(({ name }) => isSameModel(name, model));
    const configured = /^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? '')?.[1];
    return {
      window: served?.context_length ?? sizeSchema.parse(Number(configured)),
      hasTools: shown?.capabilities?.includes('tools') ?? shown?.template?.includes('.Tools'),
      parameters: shown?.model_info?.['general.parameter_count'],
      template: shown?.template,
    };
  },
};

async function running(endpoint: Endpoint): Promise<Running> {
  return (await askServer(endpoint, '/api/ps', runningSchema))?.models ?? [];
}

function isSameModel(one: string, other: string): boolean {
  const plain = (name: string): string => name.toLowerCase().replace(/:latest$/, '');
  return plain(one) === plain(other);
}
