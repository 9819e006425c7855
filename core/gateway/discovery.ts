import * as z from 'zod';
import { apiRoot } from './address';
import { identify, PROFILES, type RemoteKind } from './servers';
import { fetchJson, type ListedModel, listedModelSchema } from './servers/profile';
import type { Endpoint } from './setup';

/** Where Ollama, llama.cpp, LM Studio and vLLM listen unless told otherwise. */
export const USUAL_ADDRESSES: readonly string[] = [11434, 8080, 1234, 8000].map(
  (port) => `http://127.0.0.1:${port}/v1`,
);

const SEARCH_TIMEOUT_MS = 1500;

// Ollama lists no models as null.
const modelListSchema = z.object({ data: z.array(listedModelSchema).nullable() });

export interface FoundServer {
  readonly server: { readonly kind: RemoteKind; readonly baseUrl: string };
  /** Empty for a server that runs but has no chat model yet. */
  readonly models: readonly string[];
  /** Those of them that run on another machine, if there are any. */
  readonly remote?: readonly string[];
}

/** The servers that answer at these addresses: those with models first, otherwise in the order given. */
export async function findServers(candidates: readonly string[] = USUAL_ADDRESSES): Promise<FoundServer[]> {
  const results = await Promise.allSettled(
    candidates.map(async (address) => examineServer({ baseUrl: apiRoot(address) }, SEARCH_TIMEOUT_MS)),
  );
  return results
    .flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
    .sort((one, other) => Math.sign(other.models.length) - Math.sign(one.models.length));
}

export async function examineServer(endpoint: Endpoint, timeoutMs?: number): Promise<FoundServer> {
  const listed = await fetchModels(endpoint, timeoutMs);
  const kind = await identify(endpoint, listed, SEARCH_TIMEOUT_MS);
  const models = chatModels(listed);
  const remote = await PROFILES[kind].remote?.(endpoint, models);
  return { server: { kind, baseUrl: endpoint.baseUrl }, models, ...(remote?.length ? { remote } : {}) };
}

/** The names of the models that one can chat with. */
export async function listModels(endpoint: Endpoint): Promise<string[]> {
  return chatModels(await fetchModels(endpoint));
}

export async function fetchModels(endpoint: Endpoint, timeoutMs?: number): Promise<ListedModel[]> {
  const url = `${apiRoot(endpoint.baseUrl)}/models`;
  return (await fetchJson(endpoint, url, modelListSchema, { timeoutMs })).data ?? [];
}

/** The list does not say what a model is for, so embedding and reranking models are told by name. */
export function chatModels(listed: readonly ListedModel[]): string[] {
  return listed.map(({ id }) => id).filter((id) => !/embed(?!ded)|rerank|minilm|\bbge-/i.test(id));
}
