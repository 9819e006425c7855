/** A model with its server and settings, where that server is, and what to warn of. */
import * as z from 'zod';
import { ReinsError } from '../base/errors';
import { isLoopback, routeTo, type Variables } from './network';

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

/**
 * The root of the OpenAI-compatible API, from an address as people type it: with or without a scheme,
 * `/v1` or a final slash, or with `/chat/completions` still attached.
 */
export function apiRoot(address: string): string {
  const trimmed = address.trim();
  const withScheme = trimmed.includes('://') ? trimmed : `http://${trimmed}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : undefined;
  // The address is not quoted in these errors, as it may hold a password.
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new ReinsError(
      'bad_address',
      'The base URL is not an http or https address.',
      'Give one such as http://127.0.0.1:8080/v1.',
    );
  }
  if (url.username || url.password || url.search) {
    throw new ReinsError(
      'bad_address',
      'The base URL holds a login or a query, which would be saved with every session.',
      'Remove it. A key goes in REINS_API_KEY, or in the editor in "Reins: Set API Key".',
    );
  }
  const segments = url.pathname.split('/').filter(Boolean);
  const path = `/${segments.join('/')}`.replace(/\/(chat\/completions)?$/, '');
  return url.origin + (path || '/v1');
}

/** Where a server keeps the routes of its own, such as `/props`: one level above `/v1`. */
export function serverRoot(address: string): string {
  return apiRoot(address).replace(/\/v1$/, '');
}

/** Where code goes when it leaves this machine. */
export interface Destination {
  readonly host: string;
  /** What it passes through on the way: a proxy, or an Ollama on another machine that hands it on. */
  readonly proxy?: string;
  /** All the way, as far as Reins can see. */
  readonly encrypted: boolean;
}

/** `undefined` while code stays on this machine. A tunnel that ends on a local port cannot be seen. */
export function destinationOf(
  { server, cloud }: Pick<ModelSetup, 'server' | 'cloud'>,
  variables: Variables = process.env,
): Destination | undefined {
  if (server.kind === 'embedded') return undefined;
  const served = firstHop(server.baseUrl, variables);
  const beyond = cloud === undefined ? undefined : firstHop(cloud, {});
  if (!served || !beyond) return served ?? beyond;
  return { ...beyond, proxy: served.host, encrypted: served.encrypted && beyond.encrypted };
}

function firstHop(address: string, variables: Variables): Destination | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || isLoopback(url)) return undefined;
  const proxy = proxyHost(url, variables);
  return { host: url.hostname, ...(proxy && { proxy }), encrypted: url.protocol === 'https:' };
}

function proxyHost(url: URL, variables: Variables): string | undefined {
  try {
    const route = routeTo(url, variables);
    return route.via === 'proxy' ? route.proxy.host : undefined;
  } catch {
    // The request will explain a malformed variable; a status must not fail on it.
    return undefined;
  }
}

export function describeDestination({ host, proxy, encrypted }: Destination): string {
  return `Code leaves this machine for ${host}${proxy ? `, through ${proxy}` : ''}${encrypted ? '' : ', unencrypted'}.`;
}

/** Below this, a few files and an answer no longer fit together. */
const ROOMY_WINDOW = 8192;
const ADVISED_WINDOW = 16_384;

/** What works against the user in a setup, each with its cure. `preferences` is what they asked for. */
export function setupWarnings(setup: ModelSetup, preferences: ModelPreferences = {}): string[] {
  return [
    windowWarning(setup, preferences.window),
    toolsWarning(setup),
    preferences.thinking && !setup.thinking
      ? `${setup.model} cannot think, so it answers directly.`
      : undefined,
    privacyWarning(setup),
  ].filter((warning) => warning !== undefined);
}

function windowWarning({ server, window }: ModelSetup, wanted?: number): string | undefined {
  if (wanted !== undefined && wanted > window) {
    return `The server runs this model with a window of ${window} tokens, so that is used in place of the ${wanted} you set. ${howToWiden(server, wanted)}`;
  }
  if (window >= ROOMY_WINDOW) return undefined;
  if (server.kind === 'generic' && wanted === undefined && window === CAUTIOUS_WINDOW) {
    return `The server gave no larger window, so ${window} tokens are assumed. If it has more, set this model's window (in the terminal: --context).`;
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

const HOW_TO_GET_TOOLS: Record<Server['kind'], string> = {
  ollama: 'pull a model that Ollama tags with "tools"',
  'llama.cpp': 'choose a model whose template has tools, and start llama-server with --jinja',
  vllm: 'restart vLLM with --enable-auto-tool-choice and --tool-call-parser',
  lmstudio: 'choose a model that LM Studio marks as trained for tool use',
  embedded: 'choose a model whose template has tools',
  generic: 'turn on tool calling in the server, or choose another model',
};

function toolsWarning({ server, model, protocol, lacksTools }: ModelSetup): string | undefined {
  if (!lacksTools) return undefined;
  const cure = HOW_TO_GET_TOOLS[server.kind];
  return protocol === 'native'
    ? `${model} cannot call tools natively here, so it will be offered none. Set the protocol to "auto", or ${cure}.`
    : `${model} cannot call tools natively here, so Reins describes them in words. For better calls, ${cure}.`;
}

function privacyWarning(setup: ModelSetup): string | undefined {
  const destination = destinationOf(setup);
  if (destination && !destination.encrypted) {
    return `Your code and any key travel to ${destination.host} unencrypted. Unless you trust that network, use https or an SSH tunnel.`;
  }
  return destination && setup.cloud !== undefined
    ? `${setup.model} is a cloud model: Ollama sends your code to ${destination.host}. To keep it here, choose a model that you have pulled.`
    : undefined;
}

/** Assumed when neither server nor user gives a window: the smallest that servers commonly run with. */
export const CAUTIOUS_WINDOW = 4096;

interface HelpDefaults {
  /** Unless it thinks, the model decodes greedily, within a limit that ends a loop, and says nothing after a call. */
  readonly isTerse: boolean;
  /** It does best when it answers before it is offered tools, which its template's own do not allow. */
  readonly prefersText: boolean;
  /** The most of the window that an output limit may keep for the answer. */
  readonly outputShare: number;
}

const STRONG: HelpDefaults = { isTerse: false, prefersText: false, outputShare: 0.5 };

/** What a level of help means for requests. The rest of it is the machine's. */
export const HELP_DEFAULTS: Readonly<Record<Help, HelpDefaults>> = {
  guided: { isTerse: true, prefersText: true, outputShare: 0.25 },
  standard: STRONG,
  off: STRONG,
};
