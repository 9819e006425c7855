import { Template } from '@huggingface/jinja';
import type { LlamaModel, Token } from 'node-llama-cpp';
import { messageOf, ReinsError } from '../errors';
import type { WireMessage } from '../gateway/wire';
import { ControlTokens } from './control-tokens';
import { Refusal, type ChatRequest } from './request';

export type Conversation = Pick<ChatRequest, 'messages' | 'tools' | 'chat_template_kwargs'>;

export interface Prompt {
  readonly tokens: readonly Token[];
  /** Where the reply's header starts. Templates rewrite that header once the reply is history. */
  readonly stableLength: number;
  /** The reasoning tag that the template has already opened for the model, or nothing. */
  readonly opening: string;
}

const OPEN_REASONING = /<think>\s*$/;

/** The model's own Jinja template, from messages to tokens. */
export class ChatTemplate {
  readonly source: string;
  private readonly template: Template;
  private readonly controls: ControlTokens;

  constructor(
    private readonly model: LlamaModel,
    source: string | undefined = model.fileInfo.metadata.tokenizer.chat_template,
  ) {
    const cure = 'Choose an instruction-tuned model, or run this one on a server such as llama.cpp.';
    if (!source) throw new ReinsError('model_invalid', `${model.filename} has no chat template.`, cure);
    try {
      this.template = new Template(source);
    } catch (error) {
      const cause = `The chat template of ${model.filename} cannot be read: ${messageOf(error)}.`;
      throw new ReinsError('model_invalid', cause, cure);
    }
    this.source = source;
    this.controls = new ControlTokens(model);
  }

  prompt(conversation: Conversation): Prompt {
    const text = this.render(conversation);
    const tokens = this.controls.tokenize(text);
    const { bos, shouldPrependBosToken } = this.model.tokens;
    if (bos !== null && shouldPrependBosToken && tokens[0] !== bos) tokens.unshift(bos);
    return {
      tokens,
      stableLength: tokens.findLastIndex((token) => this.model.getTokenAttributes(token).control),
      opening: OPEN_REASONING.exec(text.slice(-32))?.[0] ?? '',
    };
  }

  /** What the template does with tools, found by trying it, under the names that llama.cpp uses. */
  capabilities(): { supports_tools: boolean; supports_tool_calls: boolean } {
    const parameters = {
      type: 'object',
      properties: { path: { type: 'string', description: '' } },
      required: [],
    };
    const tools = [
      { type: 'function', function: { name: 'offered_probe', description: 'A probe.', parameters } },
    ];
    const id = 'probe0001';
    const question: WireMessage = { role: 'user', content: 'Hello' };
    const exchange: WireMessage[] = [
      {
        role: 'assistant',
        content: '',
        tool_calls: [{ id, type: 'function', function: { name: 'called_probe', arguments: '{"path":"a"}' } }],
      },
      { role: 'tool', content: 'Done', tool_call_id: id },
    ];
    const shows = (word: string, messages: WireMessage[]): boolean => {
      try {
        return this.render({ messages, tools }).includes(word);
      } catch {
        return false;
      }
    };
    return {
      supports_tools: shows('offered_probe', [question]),
      supports_tool_calls: shows('called_probe', [question, ...exchange]),
    };
  }

  private render({ messages, tools, chat_template_kwargs: variables }: Conversation): string {
    try {
      return this.template.render({
        ...variables,
        messages: this.controls.disarm(messages.map(withParsedArguments)),
        ...(tools?.length ? { tools: this.controls.disarm(tools) } : {}),
        add_generation_prompt: true,
        bos_token: this.model.tokens.bosString ?? '',
        eos_token: this.model.tokens.eosString ?? '',
      });
    } catch (error) {
      throw new Refusal(`The model's chat template refused the request: ${messageOf(error)}`);
    }
  }
}

/** The wire carries a call's arguments as JSON text, while templates expect an object. */
function withParsedArguments(message: WireMessage): unknown {
  if (!message.tool_calls) return message;
  const calls = message.tool_calls.map((call) => ({
    ...call,
    function: { ...call.function, arguments: JSON.parse(call.function.arguments) as unknown },
  }));
  return { ...message, tool_calls: calls };
}
