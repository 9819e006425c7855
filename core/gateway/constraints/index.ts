import { type Conversation, partsOf } from '../../context/projection';
import { HELP_DEFAULTS, type ModelSetup } from '../setup';
import { type AllowedTool, CALL_END, CALL_START, callGrammar } from './call-grammar';
import { argumentsShape, type ObjectShape } from './shape';

/** A schema never changes while its item lives, and every request and preview needs its shape. */
const shapes = new WeakMap<object, ObjectShape>();

/** The tools that a request lists, whether in its prefix or after a later offer. */
export function allowedTools(conversation: Conversation): AllowedTool[] {
  return partsOf(conversation).flatMap(({ item }) => {
    if (item?.kind !== 'tool') return [];
    const { parameters = {} } = item.metadata;
    const shape = shapes.get(parameters) ?? argumentsShape(parameters);
    shapes.set(parameters, shape);
    return [{ name: item.label, shape }];
  });
}

/** The parameters that have a server leave text free and hold `<tool_call>` to these tools, if it can. */
export function taggedCallParameters(
  setup: ModelSetup,
  tools: readonly AllowedTool[],
): Record<string, unknown> {
  if (tools.length === 0 || setup.constrain === false) return {};
  switch (setup.server.kind) {
    case 'llama.cpp':
    case 'embedded': {
      const endsWithCalls = HELP_DEFAULTS[setup.help].isTerse && !setup.thinking;
      return { grammar: callGrammar(tools, { syntax: 'json', endsWithCalls }) };
    }
    case 'vllm':
      return { response_format: structuralTag(tools) };
    default:
      return {};
  }
}

/** The parameters that have a server answer with one of these words, if it can. */
export function choiceParameters(
  { server, constrain }: ModelSetup,
  words: readonly string[],
): Record<string, unknown> {
  if (constrain === false || server.kind === 'generic') return {};
  if (server.kind === 'llama.cpp' || server.kind === 'embedded') {
    // Forcing a case that the model would not have chosen skews its choice.
    const spellings = words.flatMap((word) => [word, word.charAt(0).toUpperCase() + word.slice(1)]);
    return { grammar: `root ::= ${spellings.map((word) => JSON.stringify(word)).join(' | ')}` };
  }
  const schema = { type: 'string', enum: words };
  return { response_format: { type: 'json_schema', json_schema: { name: 'choice', schema } } };
}

/** In vLLM's first notation, the one that old and new versions both take. */
function structuralTag(tools: readonly AllowedTool[]): unknown {
  const structures = tools.map(({ name, shape }) => ({
    begin: `${CALL_START}{"name": ${JSON.stringify(name)}, "arguments": `,
    schema: shape,
    end: `}${CALL_END}`,
  }));
  return { type: 'structural_tag', structures, triggers: [CALL_START] };
}
