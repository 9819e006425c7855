import type { Conversation } from '../../context/projection';
import type { ModelSetup, Protocol } from '../setup';
import type { RequestBody } from '../wire';
import { constrained } from './constrained';
import { native } from './native';
import type { ProtocolCodec, Rendered } from './protocol';
import { text } from './text';

export const PROTOCOLS: Record<Protocol, ProtocolCodec> = { native, constrained, text };

export interface RenderedRequest {
  readonly body: RequestBody;
  readonly messages: readonly Rendered[];
}

export function renderRequest(setup: ModelSetup, conversation: Conversation): RenderedRequest {
  const { messages: rendered, parameters } = PROTOCOLS[setup.protocol].render(conversation, setup);
  const messages = rendered.map((each) => withReasoningField(each, setup));
  const body: RequestBody = {
    model: setup.model,
    messages: messages.map(({ message }) => message),
    ...parameters,
    // Always sent: Ollama takes 1.0 for either when it is missing.
    temperature: setup.temperature,
    top_p: setup.topP,
    ...(setup.topK !== undefined && { top_k: setup.topK }),
    ...(setup.presencePenalty !== undefined && { presence_penalty: setup.presencePenalty }),
    ...(setup.maxOutput !== undefined && { max_tokens: answerRoom(setup) }),
    ...serverParameters(setup),
    stream: true,
    stream_options: { include_usage: true },
  };
  return { body, messages };
}

/** The part of the window that is kept for the answer. With no `maxOutput` it is a floor, not a limit. */
export function answerRoom({ window, maxOutput, help }: ModelSetup): number {
  if (maxOutput === undefined) return Math.min(4096, Math.floor(window / 4));
  return Math.min(maxOutput, Math.floor(window / (help === 'guided' ? 4 : 2)));
}

/** Ollama reads earlier reasoning from `reasoning` only, and vLLM from one field or the other, by version. */
function withReasoningField(rendered: Rendered, { server }: ModelSetup): Rendered {
  const { message } = rendered;
  if (message.reasoning_content === undefined || !['ollama', 'vllm'].includes(server.kind)) return rendered;
  return { ...rendered, message: { ...message, reasoning: message.reasoning_content } };
}

function serverParameters({ server, thinking }: ModelSetup): Record<string, unknown> {
  const template = { chat_template_kwargs: { enable_thinking: thinking } };
  switch (server.kind) {
    case 'llama.cpp':
    case 'embedded':
      return { ...template, return_progress: true };
    case 'ollama':
      return { reasoning_effort: thinking ? 'medium' : 'none' };
    default:
      return template;
  }
}
