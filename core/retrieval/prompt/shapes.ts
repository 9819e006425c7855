/** A literal that says something: not `0`, `''` or `null`, which mostly stand for "not set yet". */
const LITERAL = String.raw`(?:[\x60'"\[]{1,3}[^\x60'"\]]|[1-9]|0[.xo]|true|false|True|False|Infinity)`;
const NUMBER = String.raw`(?:[\x60'"(]?(?:[1-9]|0[.x])|Infinity)`;
const IS_GIVEN = String.raw`(?:[\x60'"]?(?: ?[=:]|(?: \|\|| \?\?| or|',)) ?)`;
const SAYS_DEFAULT = String.raw`\b[Dd]efault(?:s|ing| value)?(?::| to| is)|@default `;
const FAILURE = /\b(?:throw\w*|raise|reject|panic|abort\w*|die)\b|(?:Error|\bfail)\(/;

/** How the line that answers a question is likely to look. */
export interface Shape {
  readonly line: RegExp;
  /** For a question about a value. */
  readonly value?: {
    /** What follows a name that is given one. It means the same to ripgrep. */
    readonly suffix: string;
    /** Captures each such name. */
    readonly binding: RegExp;
    /** How sure it is that a value is wanted: at most 1. */
    readonly certainty: number;
  };
}

const ASKS_FOR_NUMBER =
  /\bhow (?:long|many|much|often|big|large|wide|deep)|\b(?:what|which) (?:\w+ )?(?:number|size|length|status|port)\b|\b(?:cap|limit|bound) on\b/i;
const ASKS_FOR_VALUE =
  /\bdefaults?\b|out of the box|\bunless\b|\b(?:if|when) (?:(?:I|you|we) don't|no\b|none\b)|\b(?:max|min)imum\b|\b(?:larg|long|small|old)est\b/i;
/** "Which signal is sent?" may well be answered by `signal: 'SIGTERM'`. */
const ASKS_WHICH =
  /^\W*(?:\w+ )?(?:which|what)(?:'s| is| are)? (?!(?:files?|functions?|methods?|modules?|happens|if|do|does|is|are)\b)/i;
const PERHAPS = 0.7;
const ASKS_FOR_FAILURE =
  /\bwhat (?:happens|if)\b|\b(?:do|does) (?:if|when)\b|\b(?:error|exception|throws?|raises?|allowed|invalid)\b|^(?:can|is it (?:ok|okay|legal|valid))\b/i;

export const DEFAULT_LINE = new RegExp(SAYS_DEFAULT);

/** Whether the places that use a name matter as much as the one that defines it. */
export function wantsUses(prompt: string): boolean {
  if (
    /\b(?:[Rr]emov|[Dd]elet|[Dd]eprecat)(?:e|ing) `?[a-z]+[A-Z_]\w*(?:\(\))?`?(?: from the| every| and|[.,?]|$)/.test(
      prompt,
    )
  )
    return true;
  return /\b(?:rename|callers?|usages?|(?:who|what|which \w+) (?:calls?|uses?|imports?))\b|^where\b.*\b(?:used|called|imported)\b/i.test(
    prompt,
  );
}

/** Whether a class or a file is to get something new, which needs the rest of it as a pattern. */
export function addsMember(prompt: string): boolean {
  return /\b(?:add|needs?|want|plan|implement) an? (?:[^\s]+ ){0,3}\b(?:method|getter|setter|function|helper)\b/i.test(
    prompt,
  );
}

export function answerShape(prompt: string): Shape | undefined {
  if (ASKS_FOR_NUMBER.test(prompt)) return valueShape(NUMBER, 1);
  if (ASKS_FOR_VALUE.test(prompt)) return valueShape(LITERAL, 1);
  if (ASKS_FOR_FAILURE.test(prompt)) return { line: FAILURE };
  return ASKS_WHICH.test(prompt) ? valueShape(LITERAL, PERHAPS) : undefined;
}

function valueShape(value: string, certainty: number): Shape {
  const suffix = IS_GIVEN + value;
  return {
    line: new RegExp(String.raw`(?:[^=!]=|[:?|<>(,]|\bor) ?${value}|${SAYS_DEFAULT}`),
    value: { suffix, certainty, binding: new RegExp(String.raw`(?<![\w-])([\w-]{2,60})${suffix}`, 'g') },
  };
}
