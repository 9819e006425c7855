import type { FileChange } from '../../core/changes/change-set';
import { contentOf } from '../../core/changes/content';

export const OWNER = { id: 'set', session: 'crash', task: 1 };

const source = (word: string): string => `export const ${word} = 1;\r\n`.repeat(1000);

/** Four edits, a move into new folders, a deletion and a new file; `bystander.ts` is not in the set. */
export const BEFORE: Readonly<Record<string, string>> = Object.fromEntries(
  ['a', 'b', 'c', 'd', 'moved', 'deleted', 'bystander'].map((name) => [`src/${name}.ts`, source(name)]),
);

export const AFTER: Readonly<Record<string, string>> = {
  ...Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`src/${name}.ts`, source(`${name}2`)])),
  'src/bystander.ts': source('bystander'),
  'lib/deep/moved.ts': source('moved'),
  'src/created.ts': source('created'),
};

export const CHANGES: FileChange[] = Object.keys({ ...BEFORE, ...AFTER })
  .filter((path) => BEFORE[path] !== AFTER[path])
  .map((path) => ({ path, before: encoded(BEFORE[path]), after: encoded(AFTER[path]) }));

function encoded(text: string | undefined): string | null {
  return contentOf(text === undefined ? null : Buffer.from(text));
}
