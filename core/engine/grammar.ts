import { CALL_START, callGrammar, type CallSyntax } from '../gateway/constraints/call-grammar';
import { jsonGrammar } from '../gateway/constraints/gbnf';
import { argumentsShape, shapeOf } from '../gateway/constraints/shape';
import type { ChatRequest } from './request';

/**
 * The GBNF that a reply is held to: the request's own, or one for its schema or its tools.
 * node-llama-cpp's converter is of no use here: it makes every property required, and `anyOf` null.
 */
export function grammarFor(request: ChatRequest, syntax: CallSyntax | undefined): string | undefined {
  const { grammar, response_format: format, tools = [] } = request;
  const mayThink = request.chat_template_kwargs?.enable_thinking === true;
  if (grammar) return grammar;
  if (format) return jsonGrammar(shapeOf(format.json_schema.schema), { mayThink });
  if (!syntax || tools.length === 0) return undefined;
  const allowed = tools.map(({ function: tool }) => ({
    name: tool.name,
    shape: argumentsShape(tool.parameters),
  }));
  return callGrammar(allowed, { syntax, endsWithCalls: false });
}

/** Tells the syntax from a prompt in which the template has written a call of this tool. */
export function syntaxOfCall(prompt: string, name: string): CallSyntax | undefined {
  const compact = prompt.replace(/\s/g, '');
  if (compact.includes(`${CALL_START}<function=${name}><parameter=`)) return 'xml';
  return ['', '['].some((list) => compact.includes(`${CALL_START}${list}{"name":"${name}","arguments":{`))
    ? 'json'
    : undefined;
}
