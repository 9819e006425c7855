import { type Part, partsOfTurn } from '../../context/projection';
import { allowedTools } from '../constraints';
import type { AllowedTool } from '../constraints/call-grammar';
import type { RawPart } from '../wire';
import { joined, type ProtocolCodec } from './protocol';
import { signatureOf } from './signature';
import { plainMessages } from './text';

/**
 * Has the server hold the reply to a schema: one call of an offered tool, or an answer.
 * Until tools are offered, replies are free text, and they stay so in the history.
 */
export const constrained: ProtocolCodec = {
  describe: signatureOf,
  instructions:
    'Reply with one JSON object: {"name": "tool_name", "arguments": {"key": "value"}} to use a tool, or {"answer": "text"} to answer. Tools:',
  unwrap: (parts) => parts.flatMap(unwrapAnswer),
  render(conversation, { constrain = true }) {
    const { turns } = conversation;
    const tools = allowedTools(conversation);
    const offeredAt =
      tools.length === 0 ? Infinity : turns.findIndex((turn) => partsOfTurn(turn).some(isTool));
    const messages = plainMessages(conversation, ({ parts, exchanges }, index) =>
      exchanges.length > 0 || index < offeredAt
        ? [...parts, ...exchanges.map(({ call }) => call)]
        : [{ item: parts[0]?.item, text: JSON.stringify({ answer: joined(parts) }) }],
    );
    const format = { type: 'json_schema', json_schema: { name: 'reply', schema: replySchema(tools) } };
    return { messages, parameters: constrain && tools.length > 0 ? { response_format: format } : {} };
  },
};

function isTool({ item }: Part): boolean {
  return item?.kind === 'tool';
}

function replySchema(tools: readonly AllowedTool[]): unknown {
  const calls = tools.map(({ name, shape }) => closedObject({ name: { const: name }, arguments: shape }));
  return { anyOf: [closedObject({ answer: { type: 'string' } }), ...calls] };
}

function closedObject(properties: Record<string, unknown>): unknown {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

const ANSWER_START = /^(\s*<think>[^]*?<\/think>)?\s*\{\s*"answer"\s*:\s*"/;
const STRING_PIECE = /[^"\\]+|\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/y;

/** Reads as much of the answer's string as has arrived. The engine leaves a thought before it in the text. */
function unwrapAnswer(part: RawPart): RawPart[] {
  const start = part.channel === 'text' ? ANSWER_START.exec(part.text) : null;
  if (!start) return [part];
  let text = '';
  STRING_PIECE.lastIndex = start[0].length;
  for (let piece; (piece = STRING_PIECE.exec(start.input)?.[0]);) {
    text += piece.startsWith('\\') ? String(JSON.parse(`"${piece}"`)) : piece;
  }
  const answer: RawPart = { channel: 'text', text, isAnswer: true };
  return start[1] ? [{ channel: 'text', text: start[1] }, answer] : [answer];
}
