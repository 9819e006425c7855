import { ReinsError } from '../errors';
import { apiRoot } from './address';
import { completeSetup } from './defaults';
import { chatModels, fetchModels } from './discovery';
import { identify, PROFILES } from './servers';
import type { ListedModel, ModelFacts, ServerProfile } from './servers/profile';
import type { Endpoint, ModelPreferences, ModelSetup, Server } from './setup';

const IDENTIFY_TIMEOUT_MS = 5000;

export interface ModelChoice extends ModelPreferences {
  /** By default a local model: one that the server has loaded, else the first that it lists. */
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
  const { model, facts } = choice.model?.trim()
    ? { model: choice.model, facts: await profile.describe(endpoint, choice.model, listed) }
    : await pickLocalModel(endpoint, profile, listed);
  return completeSetup(server, model, facts, choice);
}

/** A model that the server hands on to another machine is used only when it is named. */
async function pickLocalModel(
  endpoint: Endpoint,
  profile: ServerProfile,
  listed: ListedModel[],
): Promise<{ model: string; facts: ModelFacts }> {
  const models = chatModels(listed);
  const [loaded = [], remote = []] = await Promise.all([
    profile.loaded?.(endpoint, listed),
    profile.remote?.(endpoint, models),
  ]);
  for (const model of new Set([...models.filter((name) => loaded.includes(name)), ...models])) {
    if (remote.includes(model)) continue;
    const facts = await profile.describe(endpoint, model, listed);
    if (facts.cloud === undefined) return { model, facts };
  }
  const server = `The server at ${apiRoot(endpoint.baseUrl)}`;
  if (models.length > 0)
    throw remoteModel(
      `${server} has only cloud models, which send your code elsewhere: ${models.join(', ')}.`,
    );
  throw new ReinsError(
    'model_missing',
    `${server} has no chat model.`,
    'Download or load one there (in Ollama: ollama pull NAME), then retry.',
  );
}

export function remoteModel(cause: string): ReinsError {
  return new ReinsError(
    'remote_model',
    cause,
    'Download a local model (ollama pull NAME), or choose a cloud model yourself: with --model NAME, the "model" option or the model picker.',
  );
}
