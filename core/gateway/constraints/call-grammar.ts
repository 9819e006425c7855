import { Grammar, jsonLiteral, membersOf, quoted } from './gbnf';
import type { ObjectShape, Shape } from './shape';

export const CALL_START = '<tool_call>';
export const CALL_END = '</tool_call>';

export interface AllowedTool {
  readonly name: string;
  readonly shape: ObjectShape;
}

/** What stands between the tags: `{"name": …, "arguments": …}`, or Qwen's `<function=…>` and its parameters. */
export type CallSyntax = 'json' | 'xml';

interface Options {
  readonly syntax: CallSyntax;
  /** Nothing may follow the calls: a weak model would go on to invent their results. */
  readonly endsWithCalls: boolean;
}

/** Free text, in which `<tool_call>` can only begin a well-formed call of one of these tools. */
export function callGrammar(tools: readonly AllowedTool[], { syntax, endsWithCalls }: Options): string {
  const grammar = new Grammar();
  const body = syntax === 'json' ? jsonCalls(grammar, tools) : xmlCall(grammar, tools);
  const call = grammar.rule(`space ${body} space ${quoted(CALL_END)}`);
  const after = endsWithCalls ? `(space ${quoted(CALL_START)} ${call})* space` : 'text0';
  // Before a backtick, the tag is only being talked about.
  const opened = grammar.rule(`${call} ${after} | "\`" text0`);
  const text = grammar.textUntil('text', CALL_START, opened, { optional: true });
  return grammar.source(grammar.afterAnyThought(text));
}

function jsonCalls(grammar: Grammar, tools: readonly AllowedTool[]): string {
  const key = (name: string): string => `${jsonLiteral(name)} ":" space`;
  const choices = tools.map(
    ({ name, shape }) => `${jsonLiteral(name)} comma ${key('arguments')} ${grammar.json(shape)}`,
  );
  const one = grammar.rule(`"{" space ${key('name')} (${choices.join(' | ')}) space "}"`);
  // Some models were trained to put their calls in a list.
  return `(${one} | "[" space ${one} (comma ${one})* space "]")`;
}

function xmlCall(grammar: Grammar, tools: readonly AllowedTool[]): string {
  const raw = grammar.textUntil('raw', '</parameter>', '""');
  const parameter = (key: string, value: Shape): string =>
    `${quoted(`<parameter=${key}>`)} ${xmlValue(grammar, value) ?? raw} space`;
  const choices = tools.map(({ name, shape }) => {
    const { needed, optional } = membersOf(shape, parameter);
    const extra = shape.additionalProperties ? [`("<parameter=" [^>\\n]+ ">" ${raw} space)*`] : [];
    return [quoted(`${name}>`), 'space', ...needed, ...optional.map((each) => `(${each})?`), ...extra].join(
      ' ',
    );
  });
  return `"<function=" (${choices.join(' | ')}) "</function>"`;
}

/** The value and its closing tag, where it is not free text. Templates write other types in JSON's or Python's way. */
function xmlValue(grammar: Grammar, shape: Shape): string | undefined {
  const closed = (value: string): string => `space ${value} space "</parameter>"`;
  if ('enum' in shape && shape.enum.every((option) => typeof option === 'string')) {
    return closed(`(${shape.enum.map(quoted).join(' | ')})`);
  }
  const isNumber = 'type' in shape && (shape.type === 'integer' || shape.type === 'number');
  return isNumber ? closed(grammar.json(shape)) : undefined;
}
