import * as z from 'zod';
import { Refusal } from './request';

const keywordsSchema = z.object({
  $ref: z.string().optional(),
  type: z.union([z.string(), z.array(z.string())]).optional(),
  const: z.unknown().optional(),
  enum: z.array(z.unknown()).min(1).optional(),
  anyOf: z.array(z.unknown()).min(1).optional(),
  oneOf: z.array(z.unknown()).min(1).optional(),
  properties: z.record(z.string(), z.unknown()).optional(),
  required: z.array(z.string()).default([]),
  items: z.unknown().optional(),
  minItems: z.number().default(0),
  minLength: z.number().default(0),
  minimum: z.number().default(-Infinity),
  exclusiveMinimum: z.number().default(-Infinity),
});
type Keywords = z.infer<typeof keywordsSchema>;

/** Whitespace is bounded, or a small model could write it for ever. */
const JSON_RULES = String.raw`
space ::= | " " | "\n"{1,2} [ \t]{0,20}
comma ::= "," space
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
positive ::= [1-9] [0-9]{0,14}
natural ::= "0" | positive
integer ::= "-"? natural
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false"
null ::= "null"
member ::= string ":" space value
object ::= "{" space (member (comma member)* space)? "}"
array ::= "[" space (value (comma value)* space)? "]"
value ::= object | array | string | number | boolean | null
`;

/**
 * A GBNF grammar for the JSON that fits `schema`. It fixes the shape; finer keywords such as `pattern` are
 * left to the caller's own check. node-llama-cpp's converter would make every property required and `anyOf` null.
 */
export function grammarFor(schema: unknown): string {
  const grammar = new Grammar(schema);
  const root = grammar.ruleFor(schema);
  return `root ::= space ${root}\n${grammar.rules.join('\n')}${JSON_RULES}`;
}

class Grammar {
  readonly rules: string[] = [];
  private readonly names = new Map<unknown, string>();

  constructor(private readonly document: unknown) {}

  ruleFor(schema: unknown): string {
    if (schema === undefined || schema === true) return 'value';
    const known = this.names.get(schema);
    if (known) return known;
    const keywords = keywordsSchema.safeParse(schema);
    if (!keywords.success) throw new Refusal(`Unsupported JSON schema: ${z.prettifyError(keywords.error)}`);
    // Named before it is built, so that it can refer to itself.
    const name = `rule${this.names.size}`;
    this.names.set(schema, name);
    const body = this.choices(keywords.data).join(' | ');
    this.rules.push(`${name} ::= ${body}`);
    return name;
  }

  private choices(schema: Keywords): string[] {
    if (schema.$ref !== undefined) return [this.ruleFor(this.resolve(schema.$ref))];
    if (schema.const !== undefined) return [literal(schema.const)];
    if (schema.enum) return schema.enum.map(literal);
    const alternatives = schema.anyOf ?? schema.oneOf;
    if (alternatives) return alternatives.map((alternative) => this.ruleFor(alternative));
    return [schema.type ?? (schema.properties ? 'object' : 'value')]
      .flat()
      .map((type) => this.ofType(type, schema));
  }

  private ofType(type: string, schema: Keywords): string {
    switch (type) {
      case 'object':
        return schema.properties ? this.object(schema.properties, schema.required) : 'object';
      case 'array': {
        const item = this.ruleFor(schema.items);
        return `"[" space (${item} (comma ${item})* space)${schema.minItems > 0 ? '' : '?'} "]"`;
      }
      case 'string':
        return schema.minLength > 0 ? String.raw`"\"" char+ "\""` : 'string';
      case 'integer':
        if (schema.minimum > 0 || schema.exclusiveMinimum >= 0) return 'positive';
        return schema.minimum === 0 ? 'natural' : 'integer';
      case 'number':
      case 'boolean':
      case 'null':
      case 'value':
        return type;
      default:
        throw new Refusal(`Unsupported JSON schema: there is no type "${type}".`);
    }
  }

  /** Required properties first, then any of the others, each group in its declared order. */
  private object(properties: Record<string, unknown>, required: readonly string[]): string {
    const member = (key: string): string => `${literal(key)} ":" space ${this.ruleFor(properties[key])}`;
    const keys = Object.keys(properties);
    const needed = keys.filter((key) => required.includes(key)).map(member);
    const optional = keys.filter((key) => !required.includes(key)).map(member);
    const rest = (from: number): string[] => optional.slice(from).map((text) => `(comma ${text})?`);
    if (needed.length > 0) return `"{" space ${needed.join(' comma ')} ${rest(0).join(' ')} space "}"`;
    const starts = optional.map((text, index) => `${text} ${rest(index + 1).join(' ')} space`);
    return `"{" space (${['', ...starts].join(' | ')}) "}"`;
  }

  private resolve(reference: string): unknown {
    const [origin, ...steps] = reference.split('/');
    const target = steps.reduce<unknown>(
      (node, step) => z.record(z.string(), z.unknown()).safeParse(node).data?.[step],
      origin === '#' ? this.document : undefined,
    );
    // A tool's references point into its own schema, which the caller may have nested in a larger one.
    return target ?? true;
  }
}

/** GBNF quotes text as JSON does. */
function literal(value: unknown): string {
  return JSON.stringify(JSON.stringify(value));
}
