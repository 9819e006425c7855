import { Template } from '@huggingface/jinja';
import type { LlamaModel, Token } from 'node-llama-cpp';
import { messageOf, ReinsError } from '../base/errors';
import type { CallSyntax } from '../gateway/constraints/call-grammar';
import type { WireMessage } from '../gateway/stream';
import { ControlTokens } from './control-tokens';
import { syntaxOfCall } from './grammar';
import { type ChatRequest, RequestError } from './request';

export type Conversation = Pick<ChatRequest, 'messages' | 'tools' | 'chat_template_kwargs'>;

export interface Prompt {
  readonly tokens: readonly Token[];
  /** Where the reply's header starts. Templates rewrite that header once the reply is history. */
  readonly stableLength: number;
  /** The reasoning tag that the template has already opened for the model, or nothing. */
  readonly opening: string;
}

const OPEN_REASONING = /<think>\s*$/;

const PROBE = {
  type: 'function',
  function: {
    name: 'offered_probe',
    description: 'A probe.',
    parameters: { type: 'object', properties: { path: { type: 'string', description: '' } }, required: [] },
  },
};
const QUESTION: WireMessage = { role: 'user', content: 'Hello' };
const EXCHANGE: WireMessage[] = [
  QUESTION,
  {
    role: 'assistant',
    content: '',
    tool_calls: [
      { id: 'probe0001', type: 'function', function: { name: 'called_probe', arguments: '{"path":"a"}' } },
    ],
  },
  { role: 'tool', content: 'Done', tool_call_id: 'probe0001' },
];

/** The model's own Jinja template, from messages to tokens. */
export class ChatTemplate {
  readonly source: string;
  /** How it writes a call, if that is a way which the engine has a grammar for. */
  readonly callSyntax: CallSyntax | undefined;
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
    this.callSyntax = syntaxOfCall(this.probe(EXCHANGE), 'called_probe');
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
    return {
      supports_tools: this.probe([QUESTION]).includes('offered_probe'),
      supports_tool_calls: this.probe(EXCHANGE).includes('called_probe'),
    };
  }

  private probe(messages: WireMessage[]): string {
    try {
      return this.render({ messages, tools: [PROBE] });
    } catch {
      return '';
    }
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
      throw new RequestError(`The model's chat template refused the request: ${messageOf(error)}`);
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
