import type { ModelFacts } from './servers/profile';
import type { Help, ModelPreferences, ModelSetup, Protocol, Server } from './setup';

/** Assumed when neither server nor user gives a window: the smallest that servers commonly run with. */
export const CAUTIOUS_WINDOW = 4096;
const GUIDED_BELOW_PARAMETERS = 3e9;
/** Small models loop on a phrase; this ends the loop. */
const GUIDED_MAX_OUTPUT = 1024;

type Sampling = Pick<ModelSetup, 'temperature' | 'topP' | 'topK' | 'presencePenalty'>;

/** Settles every setting: by the user's preference, else by the server's facts, else by a default. */
export function completeSetup(
  server: Server,
  model: string,
  facts: ModelFacts,
  preferences: ModelPreferences,
): ModelSetup {
  const name = baseName(server.kind === 'embedded' ? server.modelFile : model);
  const size = facts.parameters ?? parametersInName(name) ?? Infinity;
  const help = preferences.help ?? (size < GUIDED_BELOW_PARAMETERS ? 'guided' : 'standard');
  const { protocol = 'auto' } = preferences;
  const thinking = preferences.thinking === true && facts.canThink !== false;
  const sampling = defaultSampling(name, help, thinking);
  const topK = preferences.topK ?? sampling.topK;
  const presencePenalty = preferences.presencePenalty ?? sampling.presencePenalty;
  const maxOutput = preferences.maxOutput ?? (help === 'guided' && !thinking ? GUIDED_MAX_OUTPUT : undefined);
  return {
    server,
    model,
    // Past its real window a server may drop messages without a word, so a preference can only lower it.
    window: Math.min(preferences.window ?? facts.window ?? CAUTIOUS_WINDOW, facts.window ?? Infinity),
    protocol: protocol === 'auto' ? bestProtocol(server, facts, help) : protocol,
    help,
    temperature: preferences.temperature ?? sampling.temperature,
    topP: preferences.topP ?? sampling.topP,
    ...(topK !== undefined && { topK }),
    ...(presencePenalty !== undefined && { presencePenalty }),
    ...(maxOutput !== undefined && { maxOutput }),
    thinking,
    keepReasoning: preferences.keepReasoning ?? needsReasoning(name, facts.template),
    ...(preferences.constrain !== undefined && { constrain: preferences.constrain }),
    ...(facts.hasTools === false && { lacksTools: true }),
    ...(facts.cloud !== undefined && { cloud: facts.cloud }),
  };
}

/**
 * A model that can use tools keeps those of its template. A weak one does best when it answers before it is
 * offered any, which those do not allow, so it gives them up wherever the server can constrain another kind of call.
 */
function bestProtocol({ kind }: Server, { hasTools }: ModelFacts, help: Help): Protocol {
  const canConstrain = kind !== 'generic' && kind !== 'lmstudio';
  if (hasTools !== false && !(help === 'guided' && canConstrain)) return 'native';
  // Ollama takes no grammar, only a schema for the whole reply.
  return kind === 'ollama' ? 'constrained' : 'text';
}

/** The largest size in a name: 35 billion for `35B-A3B`, 56 billion for `8x7B`. */
export function parametersInName(name: string): number | undefined {
  const sizes = [...name.toLowerCase().matchAll(/(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])/g)]
    .map(([, experts = 1, count, unit]) => Number(experts) * Number(count) * (unit === 'b' ? 1e9 : 1e6))
    // "1M" in a name is a window.
    .filter((size) => size > 1e7);
  return sizes.length > 0 ? Math.max(...sizes) : undefined;
}

function defaultSampling(name: string, help: Help, thinking: boolean): Sampling {
  // Greedy decoding makes a thinking model repeat itself.
  if (help === 'guided' && !thinking) return { temperature: 0, topP: 1 };
  if (/gpt-oss/i.test(name)) return { temperature: 1, topP: 1 };
  if (!/qwen/i.test(name)) return { temperature: thinking ? 0.6 : 0.2, topP: 0.95 };
  if (thinking) return { temperature: 0.6, topP: 0.95, topK: 20 };
  return {
    temperature: 0.7,
    topP: 0.8,
    topK: 20,
    ...(/qwen-?3\.\d/i.test(name) && { presencePenalty: 1.5 }),
  };
}

/** The Harmony format of gpt-oss expects the reasoning behind a call to come back with it. */
function needsReasoning(name: string, template = ''): boolean {
  return /gpt-oss/i.test(name) || template.includes('<|channel|>analysis');
}

function baseName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}
