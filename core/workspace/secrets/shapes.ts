/** What the name and the value of a secret look like. These are guesses, so they only ever hide text. */

/** `credential`: the value is one, as in `dbPassword`. `related`: it may be, as in `key` or `TOKEN_URL`. */
export type NameKind = 'credential' | 'related' | 'other';

const CREDENTIAL =
  /(?:secret|token|passw(?:or)?d|passphrase|credentials?|authorization|(?:^|_)(?:pass|pwd|pat)|(?:api|access|secret|private|signing|encryption|license|master|account|client|app|auth)_?key)(?:_\d+)?$/;
const RELATED = /secret|token|passw|credential|(?:^|_)(?:key|auth|salt|cookie|dsn|webhook)(?:_|$)/;

export function kindOfName(name: string): NameKind {
  const words = name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')
    .replace(/[^a-z\d]+/gi, '_')
    .toLowerCase();
  if (CREDENTIAL.test(words)) return 'credential';
  return RELATED.test(words) && !words.includes('public') ? 'related' : 'other';
}

/** A word, a run of capitals or a number. In generated text these are short, since the classes alternate. */
const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const LONGEST_MEAN_PIECE = 3;
const FEWEST_PIECES = 5;
const LONG_RUN = /[a-z\d]{16,}/gi;

/** Whether a value reads as generated, and not as words, a number or an identifier. */
export function looksRandom(value: string): boolean {
  if (value.length < 8 || !/^[!-~]+$/.test(value)) return false;
  const pieces = value.match(PIECE) ?? [];
  const words = value.match(/[a-z\d]+/gi) ?? [];
  const alternates = pieces.length >= Math.max(FEWEST_PIECES, 1.5 * words.length);
  if (alternates && pieces.join('').length / pieces.length < LONGEST_MEAN_PIECE) return true;
  return (value.match(LONG_RUN) ?? []).some(
    (run) => /[a-z]/i.test(run) && (/\d.*\d.*\d/.test(run) || (/\d/.test(run) && !/[a-z]{5}/.test(run))),
  );
}

/** It stands for a value that is kept elsewhere: `${TOKEN}`, `$TOKEN`, `{{ token }}`, `<token>`, `%s`, a mask. */
export function isReference(value: string): boolean {
  return /\$\{|\$\(|^\$[A-Z_]+$|\{\{|^\{.*\}$|^<.*>$|^%.*[%s]$|\[masked:/.test(value);
}

/** Letters in one case or capitalized, or digits alone. Such a value also occurs where it is no secret. */
export function isPlain(value: string): boolean {
  return /^(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,16}|[\d.]{1,11})$/.test(value);
}

/** A name, `=` or `:`, and a value, as code and configuration write them. Also `Bearer VALUE` and `<add key= value=`. */
const ASSIGNMENT =
  /(?:["'`\]]{0,2}[ \t]{0,20}(?::[ \t]?[\w&.]{1,12}[ \t]?=|:=|=>|=|:|>|(?<=["']),|(?<=") value=)[ \t]{0,20})(?:[bru]?(["'`])(?:(?:Bearer|Basic|Token) )?([^"'`\s\\]{4,4000})\1|(?:(?:Bearer|Basic|Token) )?([^\s"'`<>,;&\\]{4,4000}))/dy;
const NAME = /secret|token|pass|pwd|credential|auth|key|pat\b|salt|dsn/gi;
const NAME_CHARACTER = /[\w.-]/;
const LONGEST_NAME = 80;

export interface Assignment {
  readonly name: string;
  readonly kind: Exclude<NameKind, 'other'>;
  readonly value: string;
  readonly isQuoted: boolean;
  /** Name and value only stand side by side, as a call's arguments do. */
  readonly isPair: boolean;
  /** Of the value. */
  readonly start: number;
}

/** The values that a text gives to names that may hold a secret. */
export function* assignmentsIn(text: string): Generator<Assignment> {
  let end = 0;
  for (const { index } of text.matchAll(NAME)) {
    if (index < end) continue;
    let start = (end = index);
    while (index - start < LONGEST_NAME && NAME_CHARACTER.test(text[start - 1] ?? '')) start -= 1;
    while (end - index < LONGEST_NAME && NAME_CHARACTER.test(text[end] ?? '')) end += 1;
    ASSIGNMENT.lastIndex = end;
    const match = ASSIGNMENT.exec(text);
    const [from, to] = match?.indices?.[2] ?? match?.indices?.[3] ?? [];
    if (from === undefined) continue;
    const name = text.slice(start, end);
    const kind = kindOfName(name);
    if (kind !== 'other')
      yield {
        name,
        kind,
        value: text.slice(from, to),
        isQuoted: match?.[1] !== undefined,
        isPair: text[end + 1] === ',',
        start: from,
      };
  }
}

const LOGIN = /:\/\/[^\s:/@]{0,100}:([^\s/@"'`]{1,200})@/dg;

/** The passwords in a text's URLs. */
export function* passwordsIn(text: string): Generator<{ value: string; start: number }> {
  for (const { 1: value = '', indices } of text.matchAll(LOGIN))
    if (!isReference(value)) yield { value, start: indices?.[1]?.[0] ?? 0 };
}
