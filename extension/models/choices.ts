/** The rows of the model picker. */
import path from 'node:path';
import type { FoundServer, ModelSetup, Server } from '../../core/internal';
import type { ModelChoice } from '../../webview/messages';

export interface Choice extends ModelChoice {
  readonly at: Server;
  readonly isRemote: boolean;
}

const SERVER_NAMES: Record<Exclude<Server['kind'], 'generic'>, string> = {
  embedded: 'Built in',
  'llama.cpp': 'llama.cpp',
  ollama: 'Ollama',
  vllm: 'vLLM',
  lmstudio: 'LM Studio',
};

export function serverName(server: Server): string {
  return server.kind === 'generic' ? new URL(server.baseUrl).host : SERVER_NAMES[server.kind];
}

export function fileChoice(modelFile: string): Choice {
  return choiceOf({ server: { kind: 'embedded', modelFile }, model: path.parse(modelFile).name });
}

export function choiceOf(
  { server, model, cloud }: Pick<ModelSetup, 'server' | 'model' | 'cloud'>,
  isRemote = cloud !== undefined,
): Choice {
  return {
    id: server.kind === 'embedded' ? server.modelFile : `${server.baseUrl} ${model}`,
    name: model,
    server: isRemote ? `${serverName(server)} cloud` : serverName(server),
    at: server,
    isRemote,
  };
}

/** Local models first: Enter in the picker takes the first row. */
export function choicesOn(servers: readonly FoundServer[]): Choice[] {
  return servers
    .flatMap(({ server, models, remote = [] }) =>
      models.map((model) => choiceOf({ server, model }, remote.includes(model))),
    )
    .sort((a, b) => Number(a.isRemote) - Number(b.isRemote));
}

/** In the order first seen; of two with one id, the later is kept. */
export function distinct(choices: readonly Choice[]): Choice[] {
  return [...new Map(choices.map((choice) => [choice.id, choice])).values()];
}
