import type { Part } from '../../context/projection';
import type { RawPart } from '../wire';
import { joined, type ProtocolCodec } from './protocol';
import { plainMessages, signatureOf } from './text';

/** Has the server hold the reply to a schema: one call of an offered tool, or an answer. */
export const constrained: ProtocolCodec = {
  describe: signatureOf,
  instructions:
    'Reply with one JSON object: {"name": "tool_name", "arguments": {"key": "value"}} to use a tool, or {"answer": "text"} to answer. Tools:',
  unwrap: (parts) => parts.map(unwrapAnswer),
  render: (conversation) => ({
    messages: plainMessages(conversation, ({ parts, exchanges }) =>
      exchanges.length > 0
        ? [...parts, ...exchanges.map(({ call }) => call)]
        : [{ item: parts[0]?.item, text: JSON.stringify({ answer: joined(parts) }) }],
    ),
    parameters: {
      response_format: {
        type: 'json_schema',
        json_schema: { name: 'reply', schema: replySchema(conversation.tools) },
      },
    },
  }),
};

function replySchema(tools: readonly Part[]): unknown {
  const calls = tools.map(({ item }) =>
    closedObject({
      name: { const: item?.label },
      arguments: { ...item?.metadata.parameters, additionalProperties: false },
    }),
  );
  return { anyOf: [closedObject({ answer: { type: 'string' } }), ...calls] };
}

function closedObject(properties: Record<string, unknown>): unknown {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

const ANSWER_START = /^\s*\{\s*"answer"\s*:\s*"/;
const STRING_PIECE = /[^"\\]+|\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/y;

/** Reads as much of the answer's string as has arrived. */
function unwrapAnswer(part: RawPart): RawPart {
  const start = part.channel === 'text' ? ANSWER_START.exec(part.text) : null;
  if (!start) return part;
  let text = '';
  STRING_PIECE.lastIndex = start[0].length;
  for (let piece; (piece = STRING_PIECE.exec(start.input)?.[0]);) {
    text += piece.startsWith('\\') ? String(JSON.parse(`"${piece}"`)) : piece;
  }
  return { channel: 'text', text };
}
