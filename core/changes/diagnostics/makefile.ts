/** Reads a Makefile's lines as GNU make sorts them. Make itself cannot be asked: reading runs `$(shell …)`. */
import type { Fault } from './problem';

const MODIFIERS = '(?:(?:override|export|private)\\s+)*';
const DEFINE = new RegExp(`^${MODIFIERS}define\\s+[^\\s:+?!=]`);
const ASSIGNMENT = new RegExp(`^${MODIFIERS}([^\\s:=]+?)\\s*((?::{1,3}|[+?!])?=)\\s*(.*)`);
/** The last is Automake's. */
const IF = /^(?:ifn?(?:eq|def)\b|if\s+!?\s*\w+$)/;
const ELSE = /^else(?:\s|$)/;
const ENDIF = /^endif(?:\s|$)/;
const DIRECTIVE = /^(?:[-s]?include|-?load|(?:un)?export|override|private|undefine|vpath)(?:\s|$)/;
/** Such as `$(error …)`, which may well expand to nothing. */
const FUNCTION_CALL = /^\$[({][a-z-]+\s/;
/** How a person writes an assignment or a rule, as against a command that holds `=` or `:`. */
const PLAIN_STATEMENT = /^[^\s=]+(?:\s+[:+?!]*=|[:+?!]+=|=\S*$|=\s|\s*::?(?:\s|$))/;

interface Line {
  readonly number: number;
  /** With its continuation lines. */
  readonly text: string;
}

export function makefileFaults(text: string): Fault[] {
  const reader = new Reader();
  for (const line of logicalLines(text)) {
    reader.read(line);
    if (reader.prefix === undefined) return reader.faults;
  }
  return [...reader.faults, ...reader.unclosed()];
}

class Reader {
  readonly faults: Fault[] = [];
  /** What begins a recipe line. `undefined` once only make could tell. */
  prefix: string | undefined = '\t';
  /** The lines that opened them. */
  private readonly defines: number[] = [];
  private readonly conditionals: number[] = [];
  /** The indentation of the rule that a recipe line would belong to. */
  private ruleIndent: number | undefined;
  private followsRule = false;

  read({ number, text }: Line): void {
    const statement = text.replace(/(?<!\\)#.*/, '').trim();
    const isPrefixed = text[0] === this.prefix;
    if (this.defines.length > 0) {
      if (!isPrefixed && DEFINE.test(statement)) this.defines.push(number);
      if (!isPrefixed && /^endef(?:\s|$)/.test(statement)) this.defines.pop();
    } else if (isPrefixed && this.ruleIndent !== undefined) {
      this.followsRule = true;
    } else if (statement === '') {
      this.followsRule &&= text.trim() !== '';
    } else {
      const fault = this.readStatement({ number, text }, statement);
      if (fault !== undefined) this.faults.push(faultAt(number, fault));
    }
  }

  unclosed(): Fault[] {
    return [
      ...this.defines.map((line) => faultAt(line, 'this "define" has no "endef"')),
      ...this.conditionals.map((line) => faultAt(line, 'this conditional has no "endif"')),
    ];
  }

  /** Gives what is wrong with a line that make does not take for a part of a recipe. */
  private readStatement({ number, text }: Line, statement: string): string | undefined {
    const indent = text.search(/\S/);
    const bare = withoutReferences(statement);
    const assignment = ASSIGNMENT.exec(bare);
    if (!assignment && [IF, ELSE, ENDIF].some((word) => word.test(statement)))
      return this.readConditional(number, statement);

    const isUnderRule = this.ruleIndent !== undefined && indent > this.ruleIndent;
    const isKnown = DEFINE.test(bare) || DIRECTIVE.test(bare) || FUNCTION_CALL.test(statement);
    const isStray = !isKnown && !assignment && !bare.includes(':') && /[^$\s]/.test(bare);
    // Make would take `curl http://host` for a rule and `A=1 run` for an assignment, and leave the recipe short.
    const isMisread = this.followsRule && !isKnown && !PLAIN_STATEMENT.test(bare);
    if (isUnderRule && (isStray || isMisread)) return this.wrongPrefix();
    // What begins with a sign may be another make's directive, or be filled in by `configure`.
    if (isStray && /^\w[^$]*$/.test(bare)) {
      if (text[0] === this.prefix) return 'this recipe line has no rule above it';
      return this.ruleIndent === undefined
        ? 'this line is no rule, assignment or directive'
        : this.wrongPrefix();
    }

    if (DEFINE.test(bare)) this.defines.push(number);
    if (assignment?.[1] === '.RECIPEPREFIX') this.setPrefix(assignment[2], assignment[3]);
    this.followsRule = !assignment && !isKnown && bare.includes(':');
    if (!assignment && !DEFINE.test(bare) && !DIRECTIVE.test(bare)) {
      // A reference may expand to a rule.
      this.ruleIndent = indent;
    } else if (this.conditionals.length === 0) {
      this.ruleIndent = undefined;
    }
    return undefined;
  }

  private readConditional(number: number, statement: string): string | undefined {
    this.followsRule = false;
    if (IF.test(statement)) this.conditionals.push(number);
    else if (this.conditionals.length === 0) return 'no conditional is open here';
    else if (ENDIF.test(statement)) this.conditionals.pop();
    return undefined;
  }

  private setPrefix(operator: string | undefined, value = ''): void {
    const isCertain =
      /^:*=$/.test(operator ?? '') && !value.startsWith('$') && this.conditionals.length === 0;
    this.prefix = isCertain ? (value.at(0) ?? '\t') : undefined;
  }

  private wrongPrefix(): string {
    return this.prefix === '\t'
      ? 'a recipe line must begin with a tab character, not with spaces'
      : `a recipe line must begin with "${this.prefix}", as .RECIPEPREFIX says`;
  }
}

function logicalLines(text: string): Line[] {
  const lines: Line[] = [];
  let start: Line | undefined;
  for (const [index, part] of text.split('\n').entries()) {
    const line = start ? { ...start, text: `${start.text} ${part}` } : { number: index + 1, text: part };
    const continues = part.endsWith('\\') && part.replaceAll('\\\\', '').endsWith('\\');
    start = continues ? { ...line, text: line.text.slice(0, -1) } : undefined;
    if (!continues) lines.push(line);
  }
  return lines;
}

/** Each `$(…)`, `${…}` and `$x` becomes a lone `$`. */
function withoutReferences(statement: string): string {
  let bare = '';
  for (let at = 0; at < statement.length; at++) {
    bare += statement[at];
    if (statement[at] !== '$') continue;
    const opener = statement[++at];
    if (opener !== '(' && opener !== '{') continue;
    const closer = opener === '(' ? ')' : '}';
    for (let depth = 1; depth > 0 && ++at < statement.length;)
      depth += Number(statement[at] === opener) - Number(statement[at] === closer);
  }
  return bare;
}

function faultAt(line: number, what: string): Fault {
  return { line, message: `Invalid Makefile: ${what}.` };
}
