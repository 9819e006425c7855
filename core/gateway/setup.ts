import * as z from 'zod';

const serverSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['llama.cpp', 'ollama', 'vllm', 'lmstudio', 'generic']), baseUrl: z.string() }),
  z.object({ kind: z.literal('embedded'), modelFile: z.string() }),
]);
export type Server = z.infer<typeof serverSchema>;

const protocolSchema = z.enum(['native', 'constrained', 'text']);
export type Protocol = z.infer<typeof protocolSchema>;

/**
 * How much the runtime does for the model. `standard` looks first and leaves the rest to it;
 * `guided` also has it answer from the passages before it is offered tools; `off` does neither.
 */
export const helpSchema = z.enum(['guided', 'standard', 'off']);
export type Help = z.infer<typeof helpSchema>;

/** Everything about a model that shapes a request. It is logged, so it never holds a key. */
export const modelSetupSchema = z.object({
  server: serverSchema,
  model: z.string(),
  window: z.number().int().positive(),
  protocol: protocolSchema,
  help: helpSchema,
  temperature: z.number().min(0),
  topP: z.number().gt(0).max(1),
  topK: z.number().int().optional(),
  presencePenalty: z.number().optional(),
  /** Absent: as long as the window allows. */
  maxOutput: z.number().int().positive().optional(),
  thinking: z.boolean(),
  /** The template needs earlier reasoning sent back. */
  keepReasoning: z.boolean(),
  /** False: do not ask the server to hold calls to a grammar. */
  constrain: z.boolean().optional(),
  /** The server has shown that it takes no native calls for this model. */
  lacksTools: z.boolean().optional(),
  /** The address to which the server hands requests on, as Ollama does for a cloud model. */
  cloud: z.string().optional(),
});
export type ModelSetup = z.infer<typeof modelSetupSchema>;

/** What a user may set for one model. The rest is learned from the server, or has a default. */
export const modelPreferencesSchema = modelSetupSchema
  .omit({ server: true, model: true, lacksTools: true, cloud: true })
  .extend({ protocol: z.enum(['auto', ...protocolSchema.options]) })
  .partial();
export type ModelPreferences = z.infer<typeof modelPreferencesSchema>;

/** Where requests go. The embedded engine listens on a private socket. */
export interface Endpoint {
  readonly baseUrl: string;
  readonly socketPath?: string;
  readonly apiKey?: string;
}
