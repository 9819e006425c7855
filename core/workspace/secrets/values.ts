/** The values that are known to be secret: those of the environment, and of the workspace's own secret files. */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix } from 'node:path';
import { parseJson } from '../../base/json';
import { cluesOf, secretTest } from '../../base/paths';
import { readDisk } from '../disk';
import type { Host } from '../ports';
import { runRipgrep } from '../ripgrep';
import { walkArguments } from '../search';
import { decodeText } from '../text';
import { findSecrets } from './content';
import {
  assignmentsIn,
  isPlain,
  isReference,
  kindOfName,
  looksChosen,
  looksRandom,
  passwordsIn,
} from './shapes';

/**
 * Where a value is hidden. `postgres` may be a password, but in most code it is not: so an ordinary value is hidden
 * only where it is assigned to a secret's name, and in a program's `output` unless the workspace holds it anyway.
 */
export type Reach = 'everywhere' | 'output';

export interface KnownValue {
  readonly value: string;
  readonly reach: Reach;
}

const MOST_FILES = 200;
const LARGEST_FILE = 256 * 1024;
export const WALK_MS = 3000;
/** Not a path, and too long to be the name of a column or a cookie. */
const LONG_KEY = /^[^/.]{20,}$/;

export function valuesOfEnvironment(environment: NodeJS.ProcessEnv): KnownValue[] {
  return Object.entries(environment).flatMap(([name, value = '']) => valuesOfVariable(name, value));
}

function valuesOfVariable(name: string, value: string): KnownValue[] {
  const kind = kindOfName(name);
  const passwords = [...passwordsIn(value)].map((password) => credential(password.value));
  if (kind === 'other' || isReference(value) || (isAbsolute(value) && existsSync(value))) return passwords;
  const lines = value.replace(/^(?:Bearer|Basic) /, '').split(/\r?\n|\\n/);
  const isSecret = (line: string): boolean =>
    kind === 'related' ? /key$/i.test(name) && LONG_KEY.test(line) : true;
  return [
    ...passwords,
    ...lines
      .filter((line) => looksRandom(line) || (isSecret(line) && !line.startsWith('-----')))
      .map(credential),
  ];
}

export function credential(value: string): KnownValue {
  return { value, reach: isPlain(value) ? 'output' : 'everywhere' };
}

/** `NAME=value`, with or without `export`, quotes and a comment. */
const VARIABLE =
  /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)/gm;
/** A name and a value with a space between, as in `.netrc`. */
const SPACED = /\bpassword[ \t]+([^\s=:]\S*)/g;
const WORD = /[\w+/=-]{16,}/g;
const PATH_OR_LOCAL = /^[.~]{0,2}\/|(?:^|\/\/)(?:localhost|127\.0\.0\.1)\b/;
/** A sign that no name, version, address or URL has. */
const PASSWORD_SIGN = /^[^:/]*(?:[!#$%^&*]|@[^.]*$)/;
const LEAST_OTHER = 12;

interface Variable {
  readonly name: string;
  readonly value: string;
}

/** All of such a file is meant to be private, so more of it counts than of the environment. */
async function valuesOfFile(path: string, text: string): Promise<KnownValue[]> {
  const variables = await variablesIn(path, text);
  const values = variables.map(({ value }) => value);
  const whole = text.trim();
  const credentials = [
    ...(await findSecrets(text, () => false)),
    ...passwordsIn(text),
    // The first word of a phrase is no value of its own.
    ...[...assignmentsIn(text)].filter(
      ({ kind, tie, value }) =>
        kind !== 'related' && tie === 'assigned' && !values.some((each) => each.startsWith(`${value} `)),
    ),
    ...[...text.matchAll(SPACED)].map(([, value = '']) => ({ value })),
    // A file that is one value, such as a password.
    ...(values.every((value) => /^=*$/.test(value)) && /^[^\s{[#][^\n=:]*=*$|^[^\s{[]\S*$/.test(whole)
      ? [{ value: whole }]
      : []),
    ...variables.filter(({ value }) => looksChosen(value) && PASSWORD_SIGN.test(value)),
  ].map(({ value }) => value);
  const words = [...values, ...(text.replace(VARIABLE, '').match(WORD) ?? [])];
  // An environment file also holds plain settings; a file that is named for its secrets holds little else.
  const least = /secret|credential/i.test(path)
    ? 0
    : /env|\.vars$/i.test(posix.basename(path))
      ? LEAST_OTHER
      : Infinity;
  return [
    ...variables.flatMap(({ name, value }) => valuesOfVariable(name, value)),
    ...credentials.filter((value) => !isReference(value)).map(credential),
    ...words.filter((word) => looksRandom(word) && !PATH_OR_LOCAL.test(word)).map(credential),
    ...values
      .filter((value) => value.length >= least && !PATH_OR_LOCAL.test(value) && !/\n/.test(value))
      .map((value): KnownValue => ({ value, reach: 'output' })),
  ];
}

async function variablesIn(path: string, text: string): Promise<Variable[]> {
  if (/\.json$/i.test(path)) return stringsIn(parseJson(text));
  if (!/\.ya?ml$/i.test(path))
    return [...text.matchAll(VARIABLE)].map(([, name = '', double, single, bare]) => ({
      name,
      value: double ?? single ?? bare ?? '',
    }));
  const { parseAllDocuments, visit, isPair } = await import('yaml');
  const variables: Variable[] = [];
  for (const document of parseAllDocuments(text, { schema: 'failsafe' }))
    visit(document, {
      Scalar(place, { value }, above) {
        if (place !== 'key')
          variables.push({ name: String(above.findLast(isPair)?.key), value: String(value).trim() });
      },
    });
  return variables;
}

/** Each string of a JSON value, under the nearest name. */
function stringsIn(json: unknown): Variable[] {
  const entries: [string, unknown][] = [['', json]];
  for (const [name, value] of entries)
    if (typeof value === 'object' && value !== null)
      for (const [key, inner] of Object.entries(value))
        entries.push([Array.isArray(value) ? name : key, inner]);
  return entries.flatMap(([name, value]) => (typeof value === 'string' ? { name, value } : []));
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
    args: [...walk, '--files', '--follow', '--null', `--max-filesize=${LARGEST_FILE}`, './'],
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
  const depthOf = (path: string): number => path.split('/').length;
  const nearest = [
    ...(await filesAbove(host.root, isSecret)),
    ...paths.sort((a, b) => depthOf(a) - depthOf(b)),
  ];
  const values = nearest.slice(0, MOST_FILES).map(async (path) => {
    const bytes = await readDisk(host.root, path).catch(() => undefined);
    return valuesOfFile(path, (bytes && (await decodeText(bytes))?.text) ?? '');
  });
  return (await Promise.all(values)).flat();
}

/** The secret files of the folders around the workspace, up to its repository's root. A package's scripts load them. */
async function filesAbove(root: string, isSecret: (path: string) => boolean): Promise<string[]> {
  const folders: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git')); folder = dirname(folder)) {
    if (dirname(folder) === folder) return [];
    folders.push('../'.repeat(folders.length + 1));
  }
  const listings = folders.map(async (folder) => {
    const names = await readdir(join(root, folder)).catch(() => []);
    return names.filter(isSecret).map((name) => folder + name);
  });
  return (await Promise.all(listings)).flat();
}

/** A value as it stands, and as JSON and a URL would spell it. */
export function spellingsOf(value: string): string[] {
  return [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())];
}
