/** What the name and the value of a secret look like. These are guesses, so they only ever hide text. */

/**
 * `password`: the value is a credential that a person may have made up. `credential`: it is one that a service gives out.
 * `related`: it may be one, as under `key` or `TOKEN_URL`.
 */
export type NameKind = 'password' | 'credential' | 'related' | 'other';

const PASSWORD = /(?:secret(?:_?key)?|passw(?:or)?d|passphrase|(?:^|_|require)(?:pass|pwd?))(?:_\d+)?$/;
const CREDENTIAL =
  /(?:token|credentials?|authorization|(?:^|_)pat|(?:api|access|private|signing|encryption|license|master|account|client|app|auth)_?key)(?:_\d+)?$/;
const RELATED = /secret|token|passw|credential|(?:^|_)(?:key|auth|salt|cookie|dsn|webhook)(?:_|$)/;

export function kindOfName(name: string): NameKind {
  const words = name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, '_')
    .replace(/[^a-z\d]+/gi, '_')
    .toLowerCase();
  if (PASSWORD.test(words)) return 'password';
  if (CREDENTIAL.test(words)) return 'credential';
  return RELATED.test(words) && !words.includes('public') ? 'related' : 'other';
}

/** A word, a run of capitals or a number. In generated text these are short, since the classes alternate. */
const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const LONGEST_MEAN_PIECE = 3;
const FEWEST_PIECES = 5;
/** Of generated letters a fifth are vowels, and of words two fifths. */
const MOST_VOWELS = 0.27;
const LONG_RUN = /[a-z\d]{16,}/gi;
const CAMEL_WORD = /[A-Z][a-z]{2,}|^[a-z]{3,}(?=[A-Z])/g;

/** Whether a value reads as generated, and not as words, a number or an identifier. */
export function looksRandom(value: string): boolean {
  if (value.length < 8 || !/^[!-~]+$/.test(value) || isCamelCase(value)) return false;
  const pieces = value.match(PIECE) ?? [];
  const words = value.match(/[a-z\d]+/gi) ?? [];
  const alternates = pieces.length >= Math.max(FEWEST_PIECES, 1.5 * words.length);
  if (alternates && pieces.join('').length / pieces.length < LONGEST_MEAN_PIECE) return true;
  return (value.match(LONG_RUN) ?? []).some((run) => {
    const letters = run.replace(/\d/g, '');
    const hasFewVowels = letters.replace(/[^aeiou]/gi, '').length < MOST_VOWELS * letters.length;
    const isMixed = /\d|[a-z][A-Z]{2}/.test(run);
    return (
      letters !== '' &&
      isMixed &&
      (hasFewVowels || /\d.*\d.*\d/.test(run) || (/\d/.test(run) && !/[a-z]{5}/.test(run)))
    );
  });
}

/** Most of its letters make up words, as in `Aes256CbcEncryptionKey`. */
function isCamelCase(value: string): boolean {
  const words = (value.match(CAMEL_WORD) ?? []).filter((word) => !/[^aeiouy]{4}|^[^aeiouy]+$/i.test(word));
  const share = words.join('').length / value.replace(/[^a-z]/gi, '').length;
  return words.length > 1 && words.some((word) => word.length > 4) && share > 0.7;
}

/** Whether a value reads as a password that a person made up: letters with a number, or with a sign among them. */
export function looksChosen(value: string): boolean {
  const isNameOrPattern =
    /^[#.]?[a-z]+(?:[_.:-][a-z]+)+\d?$|^[a-z]+\d*(?:[_.][a-z]*\d*){2,}$|^\W?\w*pass(?:word)?\d$|^\^|\.[*+]|\]\{/i;
  const isMixed = /[a-z]/i.test(value) && /\d|[a-z][!@#$%^&*]+[a-z]/i.test(value);
  return /^[!-~]{8,}$/.test(value) && isMixed && !isNameOrPattern.test(value);
}

/** It stands for a value that is kept elsewhere: `${TOKEN}`, `$TOKEN`, `{{ token }}`, `<token>`, `%s`, a mask. */
export function isReference(value: string): boolean {
  return /[$#]\{[\w.]+[}:([ ]|^\$[{(]|\$\([A-Z_]+\)|^\$(?:[A-Z_\d]+|[a-z_]+\d*)$|\{\{|^\{.*\}$|^<.*>$|^%(?:\w+%|(?:\(\w+\))?s)$|\[masked:/.test(
    value,
  );
}

/** A number, or a short value made of words, such as `postgres` or `my_app`. It also occurs where it is no secret. */
export function isPlain(value: string): boolean {
  if (!/^(?:[a-z]+(?:[ _.-][a-z]+)*|[\d.]{1,11})$/i.test(value) || looksRandom(value)) return false;
  return value.length <= ((value.match(PIECE) ?? []).length > 2 ? 12 : 16);
}

const NAME = /secret|token|pass|pw|credential|auth|key|pat\b|salt|dsn/gi;
const NAME_CHARACTER = /[\w.-]/;
const LONGEST_NAME = 80;
const LONGEST_SEARCHED = 1000;

/** What may close a name: quotes, also escaped ones, and brackets. */
const CLOSE = String.raw`(?:\\{0,3}["'\x60]|(?!\\{0,3}["'\x60]))\]?`;
/** It gives the name its value: `=`, `:`, `: Type =`, a shell's default, or XML's `>`. */
const OPERATOR = String.raw`${CLOSE}[ \t]{0,60}(?::[ \t]?[\w&.]{1,12}[ \t]?=|:-(?=\S)|[:?]?=>?|:(?!-\S)|>|(?<=") value=)[ \t]{0,60}`;
/** A few words and signs of one expression, such as a type, a call's bracket or `||`. */
const FILLER = String.raw`(?:&'\w+ |[^\n"'\x60;,{}#/]){0,60}?`;
/** An expression goes on past a line's end where an operator joins the lines, or the next one holds the `value`. */
const WRAP = String.raw`(?:(?<=[=:(|?>\\]-?)\r?\n\s{0,60}|[,{]?\r?\n\s{0,60}(?=[|?=]|\W?(?:value|default)\b))`;
const VALUE_LABEL = String.raw`["']?(?:value|default)["']?[ \t]{0,20}[:=][ \t]?`;
const SCHEME = '(?:(?:Bearer|Basic|Token) )?';
const QUOTED = String.raw`[bru@]?\\{0,3}(?<quote>["'\x60])${SCHEME}(?<quoted>[^"'\x60\s\\]{4,4000})\\{0,3}\k<quote>`;
/** An `&` ends it where a URL's next parameter follows. */
const BARE = String.raw`${SCHEME}(?<bare>(?:[^\s"'\x60<>,;&\\]|&(?![\w.-]{1,40}=|amp;|[\s"']|$)){4,4000})`;

const ASSIGNED = new RegExp(String.raw`${OPERATOR}(?:\$\{\w+:-?)?(?:${QUOTED}|${BARE})`, 'dy');
/** The first string of the expression that follows a name, whatever the language. */
const NEXT_STRING = new RegExp(
  String.raw`${CLOSE}(?:(?<=["']),\s{0,60}|${FILLER}(?:${WRAP}${FILLER})?)(?:${VALUE_LABEL})?${QUOTED}`,
  'dy',
);
/** The word that follows a name in a command or in configuration. */
const NEXT_WORD = new RegExp(
  String.raw`${CLOSE}[ \t:=|>\\-]{0,60}${WRAP}?(?:${VALUE_LABEL})?(?<=\s|[=:](?!-))${BARE}`,
  'dy',
);

export interface Assignment {
  readonly name: string;
  readonly kind: Exclude<NameKind, 'other'>;
  readonly value: string;
  readonly isQuoted: boolean;
  /** What stands between the name and the value. */
  readonly link: string;
  /** `assigned`: an operator gives the name this value. `near`: the value only follows the name. */
  readonly tie: 'assigned' | 'near';
  /** Of the value. */
  readonly start: number;
}

/** The values that a text gives to names that may hold a secret, or puts shortly after them. */
export function* assignmentsIn(text: string): Generator<Assignment> {
  let [end, searched] = [0, 0];
  for (const { index } of text.matchAll(NAME)) {
    if (index < Math.max(end, searched)) continue;
    let start = (end = index);
    while (index - start < LONGEST_NAME && NAME_CHARACTER.test(text[start - 1] ?? '')) start -= 1;
    while (end - index < LONGEST_NAME && NAME_CHARACTER.test(text[end] ?? '')) end += 1;
    const name = text.slice(start, end);
    const kind = kindOfName(name);
    if (kind === 'other') continue;
    const isTelling = kind !== 'related' || /[A-Z]_KEY(?:_BASE)?$/.test(name);
    for (const pattern of isTelling ? [ASSIGNED, NEXT_STRING, NEXT_WORD] : [ASSIGNED]) {
      pattern.lastIndex = end;
      const { quoted, bare } = pattern.exec(text)?.indices?.groups ?? {};
      const [from, to] = quoted ?? bare ?? [];
      if (from === undefined) continue;
      const value = quoted ? text.slice(from, to) : withoutClosers(text.slice(from, to));
      // Names within a long value are passed over, or a line of nothing but names would take minutes.
      if (value.length > LONGEST_SEARCHED) searched = from + value.length;
      const tie = pattern === ASSIGNED ? 'assigned' : 'near';
      yield {
        name,
        kind,
        value,
        isQuoted: quoted !== undefined,
        link: text.slice(end, from),
        tie,
        start: from,
      };
    }
  }
}

/** Brackets that a value did not open belong to the syntax around it. */
function withoutClosers(value: string): string {
  if (/[([{]/.test(value)) return value;
  return value.replace(/\}.*|[)\]]{1,5}[.:]?$/, '');
}

const LOGIN =
  /:\/\/[^\s:/@]{0,100}:([^\s/@"'`]{1,200})@|:\/\/(\w{20,200})@|\s(?:-u|--user)[ =]?["']?[\w.@-]{1,100}:(?!\/)([^\s"'`]{1,200})/dg;

/** The passwords in a text's URLs, and in logins such as curl's `-u name:password`. */
export function* passwordsIn(text: string): Generator<{ value: string; start: number }> {
  for (const { indices } of text.matchAll(LOGIN)) {
    const [start = 0, end] = indices?.slice(1).find(Boolean) ?? [];
    const value = text.slice(start, end);
    if (!isReference(value)) yield { value, start };
  }
}
