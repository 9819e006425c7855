/** A server is given keys, and may repeat them in its results and errors, which are logged and sent to the model. */
import { isAbsolute } from 'node:path';
import { spellingsOf } from '../../workspace/secrets/values';

export type Mask = (text: string) => string;

export const HIDDEN = '[hidden]';

/** Shorter values, such as `true` or `8080`, would be found in any text. */
const SHORTEST = { secret: 4, other: 8 };

export function soundsSecret(name: string): boolean {
  return /key|token|secret|passw|(?:^|[_-])(?:pass|pwd|pat)$|auth|credential|cookie/i.test(name);
}

/** Hides these values, given with their names, as they stand and as JSON or a URL would spell them. */
export function maskOf(values: Iterable<readonly [name: string, value: string]>): Mask {
  const spellings = [...values]
    .filter(([name, value]) => soundsSecret(name) || !isAbsolute(value))
    .flatMap(([name, value]) => {
      const shortest = soundsSecret(name) ? SHORTEST.secret : SHORTEST.other;
      return [value, ...credentialsIn(value)].filter(({ length }) => length >= shortest);
    })
    .flatMap(spellingsOf);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}

/** What follows `Bearer`, the password of a connection string, and each line of a key. */
function credentialsIn(value: string): string[] {
  const inner = /^(?:bearer|basic|token) +(.+)|:\/\/[^:/@]*:([^@]+)@/i.exec(value)?.slice(1) ?? [];
  return [...inner.filter(Boolean), ...value.split(/\r?\n/)];
}
