/** The values that are known to be secret: those of the environment, and of the workspace's own secret files. */
import { existsSync } from 'node:fs';
import { isAbsolute, posix } from 'node:path';
import { cluesOf, secretTest } from '../../base/paths';
import { readDisk } from '../disk';
import type { Host } from '../ports';
import { runRipgrep } from '../ripgrep';
import { walkArguments } from '../search';
import { decodeText } from '../text';
import { findSecrets } from './content';
import { assignmentsIn, isPlain, isReference, kindOfName, looksRandom, passwordsIn } from './shapes';

/**
 * Where a value is hidden. `postgres` may be a password, but in most code it is not: so an ordinary value is hidden
 * only where it is `assigned` to a secret's name or, if it is long enough, also in a program's `output`.
 */
export type Reach = 'everywhere' | 'output' | 'assigned';

export interface KnownValue {
  readonly value: string;
  readonly reach: Reach;
}

const MOST_FILES = 200;
const LARGEST_FILE = 256 * 1024;
const WALK_MS = 3000;

export function valuesOfEnvironment(environment: NodeJS.ProcessEnv): KnownValue[] {
  return Object.entries(environment).flatMap(([name, value = '']) => valuesOfVariable(name, value));
}

function valuesOfVariable(name: string, value: string): KnownValue[] {
  const kind = kindOfName(name);
  const passwords = [...passwordsIn(value)].map((password) => credential(password.value));
  if (kind === 'other' || isReference(value) || (isAbsolute(value) && existsSync(value))) return passwords;
  const lines = value.replace(/^(?:Bearer|Basic) /, '').split(/\r?\n|\\n/);
  const isCredential = kind === 'credential' || /key$/i.test(name);
  return [
    ...passwords,
    ...lines
      .filter((line) => (isCredential && !line.startsWith('-----')) || looksRandom(line))
      .map(credential),
  ];
}

function credential(value: string): KnownValue {
  if (!isPlain(value)) return { value, reach: 'everywhere' };
  return { value, reach: value.length >= 8 ? 'output' : 'assigned' };
}

/** `NAME=value`, with or without `export`, quotes and a comment. */
const VARIABLE =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)/gm;
/** A name and a value with a space between, as in `.netrc`. */
const SPACED = /\bpassword[ \t]+([^\s=:]\S*)/g;
const WORD = /[\w+/=-]{16,}/g;
const PATH_OR_LOCAL = /^[.~]{0,2}\/|\/\/(?:localhost|127\.0\.0\.1)\b/;
const LEAST_OTHER = 12;

/** All of such a file is meant to be private, so more of it counts than of the environment. */
export async function valuesOfFile(path: string, text: string): Promise<KnownValue[]> {
  const variables = [...text.matchAll(VARIABLE)].map(([, name = '', double, single, bare]) => ({
    name,
    value: double ?? single ?? bare ?? '',
  }));
  const whole = text.trim();
  const credentials = [
    ...(await findSecrets(text, () => false)),
    ...passwordsIn(text),
    ...[...assignmentsIn(text)].filter(({ kind }) => kind === 'credential'),
    ...[...text.matchAll(SPACED)].map(([, value = '']) => ({ value })),
    // A file that is one value, such as a password.
    ...(variables.every(({ value }) => /^=*$/.test(value)) && /^[^\s{[]\S*$/.test(whole)
      ? [{ value: whole }]
      : []),
  ].map(({ value }) => value);
  const words = [...variables.map(({ value }) => value), ...(text.replace(VARIABLE, '').match(WORD) ?? [])];
  const others = /env|\.vars$/i.test(posix.basename(path)) ? variables : [];
  return [
    ...variables.flatMap(({ name, value }) => valuesOfVariable(name, value)),
    ...credentials.filter((value) => !isReference(value)).map(credential),
    ...words.filter((word) => looksRandom(word) && !PATH_OR_LOCAL.test(word)).map(credential),
    ...others
      .filter(({ value }) => value.length >= LEAST_OTHER && !PATH_OR_LOCAL.test(value) && !/\n/.test(value))
      .map(({ value }): KnownValue => ({ value, reach: 'output' })),
  ];
}

/**
 * The values of the files that match `patterns`, ignored ones too. Folders that git ignores may be very large,
 * so they are entered only for `everywhere`, and for a limited time.
 */
export async function valuesOfWorkspace(
  host: Host,
  patterns: readonly string[],
  folders: 'everywhere' | 'not ignored',
): Promise<KnownValue[]> {
  const isSecret = secretTest(patterns);
  const clue = `**/*{${cluesOf(patterns).join(',')}}*`;
  const paths: string[] = [];
  const walk = [
    // To ripgrep, a file that matches a glob is not ignored.
    ...[`--iglob=${clue}`, `--iglob=${clue}/**`],
    ...(await walkArguments(host.root)),
    ...(folders === 'everywhere' ? ['--no-ignore'] : []),
  ];
  const signal = AbortSignal.timeout(WALK_MS);
  await runRipgrep(host, {
    args: [...walk, '--files', '--null', `--max-filesize=${LARGEST_FILE}`, './'],
    separator: '\0',
    onRecord(record) {
      const path = record.toString('utf8', './'.length);
      if (isSecret(path)) paths.push(path);
      return true;
    },
    signal,
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  // ripgrep passes over links, and a `.env` is often one.
  const linked = ['.env', '.env.local'].filter(isSecret);
  const nearest = [...new Set([...linked, ...paths])].sort(
    (a, b) => a.split('/').length - b.split('/').length,
  );
  const values = nearest.slice(0, MOST_FILES).map(async (path) => {
    const bytes = await readDisk(host.root, path).catch(() => undefined);
    return valuesOfFile(path, (bytes && (await decodeText(bytes))?.text) ?? '');
  });
  return (await Promise.all(values)).flat();
}

/** A value as it stands, and as JSON and a URL would spell it. */
export function spellingsOf(value: string): string[] {
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
}
