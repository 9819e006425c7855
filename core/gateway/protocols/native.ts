import { type Exchange, type ModelTurn, type Part, type Turn, withNote } from '../../context/projection';
import {
  plain,
  type ProtocolCodec,
  type Rendered,
  type ToolSpec,
  toolSpecSchema,
  withReasoning,
} from './protocol';

/** Sends `tools`, and lets the model's own template do the rest. */
export const native: ProtocolCodec = {
  describe: (tool) => JSON.stringify(tool),
  instructions: '',
  unwrap: (parts) => parts,
  render({ system, tools, turns }, { server, constrain = true }) {
    const messages = system.length > 0 ? [plain('system', system)] : [];
    for (const turn of turns) append(messages, turn);
    // llama.cpp and the engine make a grammar of the tools unasked; vLLM only of strict ones.
    const extra = constrain && server.kind === 'vllm' ? { strict: true } : {};
    const offered = tools.map((tool) => ({ type: 'function', function: { ...wireTool(tool), ...extra } }));
    return { messages, parameters: offered.length > 0 ? { tools: offered } : {} };
  },
};

function wireTool({ item }: Part): ToolSpec {
  const tool = toolSpecSchema.parse(JSON.parse(item?.content ?? ''));
  return { ...tool, description: withNote(tool.description, item?.note) };
}

/** Mistral's templates refuse a user message straight after a tool result. */
const BRIDGE: Part = { text: 'Noted.' };

function append(messages: Rendered[], turn: Turn): void {
  const last = messages.at(-1);
  if (turn.role === 'model') {
    messages.push(...modelMessages(turn));
  } else if (last?.message.role !== 'tool') {
    messages.push(plain('user', turn.parts));
  } else {
    // The runtime's notes ride on the result. The user's words must not pass for a tool's, so they get a turn.
    const own = turn.parts.findIndex(({ item }) => item?.source === 'user' || item?.kind === 'passage');
    // Project memory and skills go with the words that they were brought in for.
    const firstOwn =
      own < 0 ? own : turn.parts.slice(0, own).findLastIndex(({ item }) => !item?.metadata.addition) + 1;
    const riders = firstOwn < 0 ? turn.parts : turn.parts.slice(0, firstOwn);
    messages.splice(-1, 1, toolMessage(last.message.tool_call_id, [...last.parts, ...riders]));
    if (firstOwn >= 0) messages.push(plain('assistant', [BRIDGE]), plain('user', turn.parts.slice(firstOwn)));
  }
}

/** Llama's template takes one call a message, so several become a run of single exchanges. */
function modelMessages({ reasoning, parts, exchanges }: ModelTurn): Rendered[] {
  if (exchanges.length === 0) {
    return [withReasoning(plain('assistant', parts.length > 0 ? parts : [BRIDGE]), reasoning)];
  }
  return exchanges.flatMap((exchange, index) => [
    index === 0 ? withReasoning(callMessage(exchange, parts), reasoning) : callMessage(exchange, []),
    toolMessage(exchange.id, [exchange.result]),
  ]);
}

function callMessage({ id, name, arguments: args, call }: Exchange, prose: readonly Part[]): Rendered {
  const wireCall = { id, type: 'function' as const, function: { name, arguments: JSON.stringify(args) } };
  return {
    message: { ...plain('assistant', prose).message, tool_calls: [wireCall] },
    parts: [...prose, call],
  };
}

function toolMessage(id: string | undefined, parts: readonly Part[]): Rendered {
  return { message: { ...plain('tool', parts).message, tool_call_id: id }, parts };
}
