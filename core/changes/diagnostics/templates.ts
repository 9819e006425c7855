/** A template of a data file is valid only once it is filled in, which no parser of the format can foresee. */
import type { Dialect } from './problem';

/**
 * A tag of Go, Jinja, Mustache, ERB or Terraform, to its end or that of its line. It may stand for any text.
 * Neither the `${{ }}` of a CI workflow nor an object in doubled braces is one.
 */
const TAG =
  /(?<!\$)\{\{(?!\s*(?:"[^"\n]*"\s*:|$)).*?(?:\}\}|$)|[{<]%.*?(?:%[}>]|$)|\{#.*?(?:#\}|$)|%\{[ ~].*?(?:\}|$)/gm;
/** A variable of the shell or of a build tool. It stands for one value. */
const VARIABLE = /\$\{\w[^{}\n]*\}|@[\w.-]+@/g;
const QUOTE_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*/g;
/** With each tag as a NUL: one that begins a line or a value. */
const STRUCTURAL = /(?:^|[:=,[{]|^[ \t]*-)[ \t]*\0/m;

export function hasPlaceholder(text: string): boolean {
  return text.search(TAG) >= 0 || text.search(VARIABLE) >= 0;
}

/** Finds only the faults that remain whatever the placeholders stand for. */
export function asTemplate(dialect: Dialect): Dialect {
  return async (text) => {
    const faults = await dialect(text);
    if (faults.length === 0 || !hasPlaceholder(text)) return faults;
    if (STRUCTURAL.test(text.replace(TAG, '\0').replace(QUOTE_OR_COMMENT, '""'))) return [];
    // A number is a valid key, value and part of a string in each of the formats.
    let count = 0;
    const number = (): string => String(++count);
    return dialect(text.replace(TAG, number).replace(VARIABLE, number));
  };
}
