/** Tells a value that is also an ordinary word of the workspace, and so no secret, from one that is not. */
import { statSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { PathTest } from '../../base/paths';
import { escapeRegExp } from '../../base/text';
import type { Host } from '../ports';
import { runRipgrep } from '../ripgrep';
import { walkArguments } from '../search';
import { assignmentsIn, passwordsIn } from './shapes';
import { WALK_MS } from './values';

export function wordPattern(word: string): string {
  return String.raw`(?<!\w)${escapeRegExp(word)}(?!\w)`;
}

/**
 * Whether a path holds `word`, or a file does where it is not given to a secret's name. Logs do not count, nor do files
 * written after `since`: a check may have put the value there. In doubt, the answer is no.
 */
export async function isOrdinary(
  host: Host,
  word: string,
  isSecret: PathTest,
  since: number,
): Promise<boolean> {
  const pattern = new RegExp(wordPattern(word));
  if (pattern.test(host.root.replaceAll(sep, '/'))) return true;
  const counts = (path: string): boolean =>
    !isSecret(path) &&
    !/\.(?:log|jsonl)$/.test(path) &&
    Math.floor(statSync(join(host.root, path), { throwIfNoEntry: false })?.mtimeMs ?? Infinity) <= since;
  const isAssigned = (line: string): boolean =>
    [...assignmentsIn(line), ...passwordsIn(line)].some(({ value }) => value === word);
  const walk = await walkArguments(host.root);
  const finds = async (args: string[], holds: (path: string, line: string) => boolean): Promise<boolean> => {
    let isFound = false;
    await runRipgrep(host, {
      args: [...walk, ...args, './'],
      // Other users can read a process's arguments.
      input: word,
      separator: '\n',
      onRecord(record) {
        const [path = '', line = ''] = record.toString('utf8', './'.length).split('\0');
        isFound = holds(path, line) && counts(path);
        return !isFound;
      },
      signal: AbortSignal.timeout(WALK_MS),
    }).catch(() => undefined);
    return isFound;
  };
  const inText = [
    '--fixed-strings',
    '--word-regexp',
    '--null',
    '--max-count=20',
    '--max-columns=1000',
    '--file=-',
  ];
  return (
    (await finds(inText, (_, line) => pattern.test(line) && !isAssigned(line))) ||
    finds(['--files'], (path) => pattern.test(path))
  );
}
