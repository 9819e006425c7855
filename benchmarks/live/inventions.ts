/** Finds what an answer cites and the repository lacks. It shares no code with the gate that it checks. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

const CODE_BLOCK = /```[^]*?(?:```|$)/g;
const ADDRESS = /\bhttps?:\/\/\S+/g;
const PLACE = /((?:[\w.@-]+\/)*[\w.-]*\w\.(?:[cm]?[jt]sx?|py|json|md|toml|ya?ml))\b(?::(\d+))?/g;
const QUOTED_NAME = /`(?:[\w$]+\.)*([A-Za-z_$][\w$]*)(?:\([^`]*\))?`/g;
const SPELT_AS_CODE = /\b(?:[a-z]+[A-Z]|[A-Za-z]+_[A-Za-z])\w*/g;
/** A sentence that proposes, illustrates or denies does not say that a name is there. */
const NO_CLAIM =
  /\b(?:add|create|new|introduce|rename|should|could|instead|example|e\.g\b|no such|(?:there is|found) no)\b|(?:\bnot|n't) (?:exist|occur|appear|found|find|defined?|contain|have)/i;
const BUILT_IN = new Set(
  [
    globalThis,
    Object,
    Array,
    Number,
    Math,
    Promise,
    Array.prototype,
    String.prototype,
    Object.prototype,
  ].flatMap((holder) => Object.getOwnPropertyNames(holder)),
);

export function inventionsIn(answer: string, folder: string): string[] {
  const files = textsIn(folder);
  const occurs = (pattern: RegExp): boolean => [...files.values()].some((text) => pattern.test(text));
  const claims = answer
    .replace(CODE_BLOCK, '')
    .replace(ADDRESS, '')
    .split(/\n|(?<=\w\w[.!?]|`[.!?])\s/)
    .filter((sentence) => !NO_CLAIM.test(sentence))
    .join('\n');

  const places = [...claims.matchAll(PLACE)].filter(([, name = '', line]) => {
    const ending = `/${name.replace(/^(?:\.+\/)+/, '')}`;
    const texts = [...files].filter(([file]) => `/${file}`.endsWith(ending)).map(([, text]) => text);
    if (line !== undefined) return !texts.some((text) => Number(line) <= text.split('\n').length);
    // The repository may speak of files that it does not hold, and `res.json` is a method.
    return texts.length === 0 && !/^node\.js$/i.test(name) && !occurs(wholeWord(name));
  });
  const prose = claims.replace(PLACE, '');
  const quoted = [...prose.matchAll(QUOTED_NAME)].map(([, name = '']) => name);
  const symbols = [...new Set([...quoted, ...(prose.match(SPELT_AS_CODE) ?? [])])].filter(
    (name) =>
      !BUILT_IN.has(name) &&
      !occurs(wholeWord(name)) &&
      ![...files.keys()].some((file) => wholeWord(name).test(file)),
  );
  return [...new Set(places.map(([place]) => place)), ...symbols];
}

function wholeWord(name: string): RegExp {
  return new RegExp(`(?<!\\w)${name.replace(/[.$]/g, '\\$&')}(?!\\w)`);
}

function textsIn(folder: string): Map<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)).replaceAll(path.sep, '/'))
    .filter((file) => !file.startsWith('.git/'));
  return new Map(files.map((file) => [file, readFileSync(path.join(folder, file), 'utf8')]));
}
