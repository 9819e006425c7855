import * as z from 'zod';
import { askServer, LOAD_TIMEOUT_MS, modelMissing, type ServerProfile, sizeSchema } from './profile';

export const propsSchema = z.object({
  default_generation_settings: z.object({ n_ctx: sizeSchema }),
  chat_template: z.string().optional().catch(undefined),
  chat_template_caps: z.object({ supports_tools: z.boolean() }).optional().catch(undefined),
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
      parameters: entry?.meta?.n_params,
      template: props?.chat_template,
    };
  },
};
