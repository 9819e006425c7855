/** The rows of the model picker. */
import path from 'node:path';
import type { ModelSetup, Server } from '../../core/internal';
import type { ModelChoice } from '../../webview/messages';

export interface Choice extends ModelChoice {
  readonly at: Server;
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

export function choiceOf({ server, model }: Pick<ModelSetup, 'server' | 'model'>): Choice {
  return {
    id: server.kind === 'embedded' ? server.modelFile : `${server.baseUrl} ${model}`,
    name: model,
    server: serverName(server),
    at: server,
  };
}

/** In the order first seen; of two with one id, the later is kept. */
export function distinct(choices: readonly Choice[]): Choice[] {
  return [...new Map(choices.map((choice) => [choice.id, choice])).values()];
}
