import { ANYTHING, type ObjectShape, type Shape } from './shape';

/** Whitespace is bounded, or a small model could write it for ever. */
const JSON_RULES = String.raw`space ::= | " " | "\n"{1,2} [ \t]{0,20}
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

/** Builds a grammar in GBNF, llama.cpp's notation. Each method returns an expression to build on. */
export class Grammar {
  private readonly rules = new Map<string, string>();
  private readonly namesByBody = new Map<string, string>();

  source(root: string): string {
    const rules = Array.from(this.rules, ([name, body]) => `${name} ::= ${body}\n`);
    return `root ::= ${root}\n${rules.join('')}${JSON_RULES}`;
  }

  /** Names an expression, so that it is written once. */
  rule(body: string): string {
    const name = this.namesByBody.get(body) ?? `r${this.namesByBody.size}`;
    this.namesByBody.set(body, name);
    this.rules.set(name, body);
    return name;
  }

  /**
   * Any text up to the first `tag`, then `next`; with `optional`, the text may also end before one.
   * There is a rule for each letter of the tag that has been seen. Its first letter must not recur in it.
   */
  textUntil(name: string, tag: string, next: string, { optional = false } = {}): string {
    const first = tag.charAt(0);
    for (const [seen, letter] of [...tag].entries()) {
      const choices = [
        ...(optional ? ['""'] : []),
        `${quoted(letter)} ${seen + 1 < tag.length ? `${name}${seen + 1}` : next}`,
        ...(seen > 0 ? [`${quoted(first)} ${name}1`] : []),
        `[^${first}${seen > 0 ? letter : ''}] ${name}0`,
      ];
      this.rules.set(`${name}${seen}`, choices.join(' | '));
    }
    return `${name}0`;
  }

  afterAnyThought(next: string): string {
    return `space "<think>" ${this.textUntil('thought', '</think>', next)} | ${next}`;
  }

  json(shape: Shape): string {
    if (shape === ANYTHING) return 'value';
    if ('anyOf' in shape) return this.rule(shape.anyOf.map((each) => this.json(each)).join(' | '));
    if ('enum' in shape) return this.rule(shape.enum.map(jsonLiteral).join(' | '));
    switch (shape.type) {
      case 'object':
        return shape.properties ? this.object(shape) : 'object';
      case 'array': {
        const item = this.json(shape.items ?? ANYTHING);
        return this.rule(`"[" space (${item} (comma ${item})* space)${shape.minItems ? '' : '?'} "]"`);
      }
      case 'string':
        return shape.minLength ? this.rule(String.raw`"\"" char+ "\""`) : 'string';
      case 'integer':
        return shape.minimum === undefined ? 'integer' : shape.minimum === 0 ? 'natural' : 'positive';
      default:
        return shape.type;
    }
  }

  private object(shape: ObjectShape): string {
    const member = (key: string, value: Shape): string => `${jsonLiteral(key)} ":" space ${this.json(value)}`;
    const { needed, optional } = membersOf(shape, member);
    const extra = shape.additionalProperties ? 'member (comma member)*' : '';
    const rest = optional.reduceRight(
      (later, first) => this.rule(later ? `${first} (comma ${later})? | ${later}` : first),
      extra,
    );
    const members =
      needed.length > 0
        ? `${needed.join(' comma ')}${rest && ` (comma ${rest})?`} space`
        : rest && `(${rest} space)?`;
    return this.rule(`"{" space ${members} "}"`);
  }
}

/** Properties come in a fixed order: the required ones, then the others, each as declared. */
export function membersOf(
  { properties = {}, required = [] }: ObjectShape,
  write: (key: string, value: Shape) => string,
): { needed: string[]; optional: string[] } {
  const written = (isNeeded: boolean): string[] =>
    Object.entries(properties)
      .filter(([key]) => required.includes(key) === isNeeded)
      .map(([key, value]) => write(key, value));
  return { needed: written(true), optional: written(false) };
}

/** GBNF quotes text as JSON does, but lacks two of its escapes. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(
    /\\./g,
    (escape) => ({ '\\b': '\\x08', '\\f': '\\x0C' })[escape] ?? escape,
  );
}

export function jsonLiteral(value: unknown): string {
  return quoted(JSON.stringify(value));
}

export function jsonGrammar(shape: Shape, { mayThink = false } = {}): string {
  const grammar = new Grammar();
  const json = grammar.rule(`space ${grammar.json(shape)}`);
  return grammar.source(mayThink ? grammar.afterAnyThought(json) : json);
}
