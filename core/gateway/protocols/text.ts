import type { Conversation, ModelTurn, Part } from '../../context/projection';
import { allowedTools, taggedCallParameters } from '../constraints';
import { plain, type ProtocolCodec, type Rendered, withReasoning } from './protocol';
import { signatureOf } from './signature';

/** Describes the tools in words, and sends calls and results as plain messages. */
export const text: ProtocolCodec = {
  describe: signatureOf,
  instructions:
    'To use a tool, reply with <tool_call>{"name": "tool_name", "arguments": {"key": "value"}}</tool_call> and wait for its result. Tools:',
  unwrap: (parts) => parts,
  render: (conversation, setup) => ({
    messages: plainMessages(conversation, ({ parts, exchanges }) => [
      ...parts,
      ...exchanges.map(({ call }) => ({ ...call, text: `<tool_call>${call.text}</tool_call>` })),
    ]),
    parameters: taggedCallParameters(setup, allowedTools(conversation)),
  }),
};

/** Strictly alternating user and assistant messages, which every template accepts. */
export function plainMessages(
  { system, tools, turns }: Conversation,
  spoken: (turn: ModelTurn, index: number) => Part[],
): Rendered[] {
  const prefix = [...system, ...tools];
  const messages = prefix.length > 0 ? [plain('system', prefix)] : [];
  let userSide: Part[] = [];
  const flush = (): void => {
    if (userSide.length > 0) messages.push(plain('user', userSide));
  };

  for (const [index, turn] of turns.entries()) {
    if (turn.role === 'user') {
      userSide.push(...turn.parts);
      continue;
    }
    flush();
    const said = spoken(turn, index);
    messages.push(
      withReasoning(plain('assistant', said.length > 0 ? said : [{ text: '…' }]), turn.reasoning),
    );
    userSide = turn.exchanges.map(({ result }) => ({
      ...result,
      text: `<tool_response>\n${result.text}\n</tool_response>`,
    }));
  }
  flush();
  return messages;
}
