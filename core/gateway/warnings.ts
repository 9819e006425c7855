import { CAUTIOUS_WINDOW } from './defaults';
import type { ModelPreferences, ModelSetup, Server } from './setup';

/** Below this, a few files and an answer no longer fit together. */
const ROOMY_WINDOW = 8192;
const ADVISED_WINDOW = 16_384;

/** What works against the user in a setup, each with its cure. `preferences` is what they asked for. */
export function setupWarnings(setup: ModelSetup, preferences: ModelPreferences = {}): string[] {
  return [windowWarning(setup, preferences.window), privacyWarning(setup.server)].filter(
    (warning) => warning !== undefined,
  );
}

function windowWarning({ server, window }: ModelSetup, wanted?: number): string | undefined {
  if (wanted !== undefined && wanted > window) {
    return `The server runs this model with a window of ${window} tokens, so that is used in place of the ${wanted} you set. ${howToWiden(server, wanted)}`;
  }
  if (window >= ROOMY_WINDOW) return undefined;
  if (server.kind === 'generic' && wanted === undefined && window === CAUTIOUS_WINDOW) {
    return `The server gave no larger window, so ${window} tokens are assumed. If it has more, set the window of this model (--context).`;
  }
  const cure =
    wanted === undefined ? howToWiden(server, ADVISED_WINDOW) : 'Raise or remove the window that you set.';
  return `A window of ${window} tokens holds little code. ${cure}`;
}

function howToWiden({ kind }: Server, tokens: number): string {
  switch (kind) {
    case 'ollama':
      return `Restart Ollama with OLLAMA_CONTEXT_LENGTH=${tokens}, or set num_ctx in a Modelfile.`;
    case 'llama.cpp':
      return `Restart llama-server with --ctx-size ${tokens} --parallel 1.`;
    case 'vllm':
      return `Restart vLLM with --max-model-len ${tokens}.`;
    case 'lmstudio':
      return `Load the model in LM Studio with a context length of ${tokens}.`;
    case 'embedded':
      return 'Free some memory, or choose a model with a larger window.';
    case 'generic':
      return `Serve the model with a window of ${tokens} tokens.`;
  }
}

function privacyWarning(server: Server): string | undefined {
  if (server.kind === 'embedded') return undefined;
  const { protocol, hostname } = new URL(server.baseUrl);
  if (protocol === 'https:' || /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(hostname))
    return undefined;
  return `Your code and any key travel to ${hostname} unencrypted. Unless you trust that network, use https or an SSH tunnel.`;
}
