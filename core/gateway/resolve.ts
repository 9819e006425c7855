import { ReinsError } from '../errors';
import { apiRoot } from './address';
import { completeSetup } from './defaults';
import { chatModels, fetchModels } from './discovery';
import { identify, PROFILES } from './servers';
import type { ListedModel, ServerProfile } from './servers/profile';
import type { Endpoint, ModelPreferences, ModelSetup, Server } from './setup';

const IDENTIFY_TIMEOUT_MS = 5000;

export interface ModelChoice extends ModelPreferences {
  /** By default a model that the server has loaded, else the first that it lists. */
  readonly model?: string;
  /** Given where the kind of server is already known, as for the embedded engine. */
  readonly server?: Server;
}

/**
 * Learns from the server what the user left open. This may make it load the model.
 * Given a model, a window and a protocol for a server of unknown kind, it sends no request at all.
 */
export async function resolveModel(endpoint: Endpoint, choice: ModelChoice): Promise<ModelSetup> {
  const baseUrl = apiRoot(endpoint.baseUrl);
  const known = choice.server?.kind === 'generic' ? undefined : choice.server;
  if (!known && choice.model && choice.window && choice.protocol && choice.protocol !== 'auto') {
    return completeSetup({ kind: 'generic', baseUrl }, choice.model, {}, choice);
  }

  const listed = await fetchModels(endpoint).catch((error: unknown) => {
    // A server that only completes chats is usable once the model is named.
    if (choice.model && error instanceof ReinsError && error.failure.code === 'not_openai') return [];
    throw error;
  });
  const server: Server =
    known?.kind === 'embedded'
      ? known
      : { kind: known?.kind ?? (await identify(endpoint, listed, IDENTIFY_TIMEOUT_MS)), baseUrl };
  const profile = PROFILES[server.kind];
  const model = choice.model?.trim() ? choice.model : await pickModel(endpoint, profile, listed);
  return completeSetup(server, model, await profile.describe(endpoint, model, listed), choice);
}

async function pickModel(endpoint: Endpoint, profile: ServerProfile, listed: ListedModel[]): Promise<string> {
  const models = chatModels(listed);
  const loaded = (await profile.loaded?.(endpoint, listed)) ?? [];
  const model = models.find((name) => loaded.includes(name)) ?? models[0];
  if (model !== undefined) return model;
  throw new ReinsError(
    'model_missing',
    `The server at ${apiRoot(endpoint.baseUrl)} has no chat model.`,
    'Download or load one there (in Ollama: ollama pull NAME), then retry.',
  );
}
