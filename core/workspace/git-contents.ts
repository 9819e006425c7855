/** Reads both sides of changed files as text, with none of git's filters or diff drivers in between. */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readlink, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { failureOf } from '../base/errors';
import { MAX_FILE_BYTES, readDisk } from './disk';
import type { Change, Side } from './git-changes';
import type { Git } from './git-command';
import { decodeText, type TextFormat } from './text';

const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:.*\n)*?oid sha256:([\da-f]{64})\n/;
const LONGEST_POINTER = 1024;
const TOO_LARGE = `over ${MAX_FILE_BYTES / 1024 / 1024} MB`;

export const NEW_FILE = 'new file';

export interface FileDiff {
  readonly path: string;
  /** Whole and decoded; empty for a file that is not there. */
  readonly before: string;
  readonly after: string;
  /** What changed besides its lines, such as its name or mode. */
  readonly notes: readonly string[];
  /** Why its content is not shown. */
  readonly leftOut?: string;
  /** Git would have passed it through a filter. */
  readonly isUnfiltered?: boolean;
  readonly isInSubmodule?: boolean;
}

/** A side's bytes, or why they cannot be had. */
type Content = Buffer | string;
type Attributes = Record<string, string>;

/** One at a time, so that a caller can stop early. A file that proves to be unchanged is passed over. */
export async function* readChanges(git: Git, changes: readonly Change[]): AsyncGenerator<FileDiff> {
  const sizes = await sizesOf(git, changes.flatMap(objectsOf));
  const attributes = await attributesOf(git, changes.filter(isOnDisk));
  for (const batch of batchesOf(changes, sizes)) {
    const blobs = await readBlobs(git, batch.flatMap(objectsOf), sizes);
    const read = async (path: string, side?: Side): Promise<Content> => {
      if (!side) return Buffer.alloc(0);
      if (side.object === undefined) return readFromDisk(git.folder, path);
      return blobs.get(side.object) ?? (sizes.has(side.object) ? TOO_LARGE : 'missing from this clone');
    };
    for (const change of batch) {
      const { path, before, after } = change;
      const file = isSameObject(change)
        ? unshown(change)
        : await compare(git, change, await read(path, before), await read(path, after), attributes.get(path));
      if (file.before !== file.after || file.notes.length > 0 || file.leftOut) yield file;
    }
  }
}

async function compare(
  git: Git,
  change: Change,
  before: Content,
  after: Content,
  attributes: Attributes | undefined,
): Promise<FileDiff> {
  if (typeof before === 'string') return unshown(change, before);
  if (typeof after !== 'string' && before.equals(after)) return unshown(change);
  const stored = lfsHashIn(before);
  if (stored && isOnDisk(change) && stored === (await hashOnDisk(join(git.folder, change.path))))
    return unshown(change);
  if (typeof after === 'string') return unshown(change, after);
  if (stored || lfsHashIn(after) || attributes?.filter === 'lfs') return unshown(change, 'kept in Git LFS');
  const [old, fresh] = await Promise.all([decodeText(before), decodeText(after)]);
  if (!old || !fresh) return unshown(change, 'binary');

  // Git stores such a file with LF, or in UTF-8, whatever it has on disk.
  const stores = (text: string): string =>
    attributes && convertsLineEnds(git, attributes) ? text.replaceAll('\r\n', '\n') : text;
  const [was, now] = [stores(old.text), stores(fresh.text)];
  const comparesEncodings = !isSet(attributes?.['working-tree-encoding']);
  const forms = [
    comparesEncodings && differing('encoding', encodingOf(old.format), encodingOf(fresh.format)),
    differing('line ends', lineEndsOf(was), lineEndsOf(now)),
    differing('end of the last line', lastEndOf(was), lastEndOf(now)),
  ].filter((note) => typeof note === 'string');
  return {
    path: change.path,
    before: was,
    after: now,
    notes: [...notesOn(change), ...(was !== '' && now !== '' ? forms : [])],
    isUnfiltered: ['clean', 'process'].some((kind) => git.config.has(`filter.${attributes?.filter}.${kind}`)),
  };
}

function unshown(change: Change, leftOut?: string): FileDiff {
  return { path: change.path, before: '', after: '', notes: notesOn(change), leftOut };
}

function notesOn({ renamedFrom, before, after }: Change): string[] {
  return [
    !before && NEW_FILE,
    !after && 'deleted',
    renamedFrom !== undefined && `renamed from ${renamedFrom}`,
    differing('mode', before?.mode, after?.mode),
  ].filter((note) => typeof note === 'string');
}

function differing(what: string, was?: string, now?: string): string | undefined {
  return was && now && was !== now ? `${what}: was ${was}, is ${now}` : undefined;
}

function encodingOf({ encoding, bom }: TextFormat): string {
  return bom ? `${encoding} with a byte order mark` : encoding;
}

function lineEndsOf(text: string): string {
  const kinds = Object.entries({ CRLF: /\r\n/, LF: /(?<!\r)\n/, CR: /\r(?!\n)/ });
  return kinds.flatMap(([name, end]) => (end.test(text) ? [name] : [])).join(' and ');
}

function lastEndOf(text: string): string {
  return text.endsWith('\n') || text.endsWith('\r') ? 'present' : 'missing';
}

function convertsLineEnds({ config }: Git, { text, eol }: Attributes): boolean {
  const always = /^(?:true|yes|on|1|input)$/i.test(config.get('core.autocrlf') ?? '');
  return text !== 'unset' && (always || isSet(text) || isSet(eol));
}

function isSet(attribute = 'unspecified'): boolean {
  return attribute !== 'unspecified' && attribute !== 'unset';
}

function isOnDisk({ after }: Change): boolean {
  return after !== undefined && after.object === undefined;
}

function isSameObject({ before, after }: Change): boolean {
  return before?.object !== undefined && before.object === after?.object;
}

function objectsOf(change: Change): string[] {
  return isSameObject(change) ? [] : [change.before, change.after].flatMap((side) => side?.object ?? []);
}

async function attributesOf(git: Git, changes: readonly Change[]): Promise<Map<string, Attributes>> {
  const names = ['filter', 'text', 'eol', 'working-tree-encoding'];
  const input = changes.map(({ path }) => `${path}\0`).join('');
  const records = input ? await git.records(['check-attr', '-z', '--stdin', ...names], input) : [];
  const attributes = new Map<string, Attributes>();
  for (let at = 0; at < records.length; at += 3) {
    const [path = '', name = '', value = ''] = records.slice(at, at + 3);
    attributes.set(path, { ...attributes.get(path), [name]: value });
  }
  return attributes;
}

async function sizesOf(git: Git, objects: readonly string[]): Promise<Map<string, number>> {
  if (objects.length === 0) return new Map();
  const listed = await git.bytes(['cat-file', '--batch-check'], `${objects.join('\n')}\n`);
  const blobs = listed.toString().matchAll(/^(\w+) blob (\d+)$/gm);
  return new Map([...blobs].map(([, object = '', size]) => [object, Number(size)]));
}

/** Few enough at a time for their blobs to be held in memory together. */
function batchesOf(changes: readonly Change[], sizes: ReadonlyMap<string, number>): Change[][] {
  const batches: Change[][] = [];
  let left = 0;
  for (const change of changes) {
    if (left <= 0) {
      batches.push([]);
      left = MAX_FILE_BYTES;
    }
    batches.at(-1)?.push(change);
    for (const object of objectsOf(change)) left -= sizes.get(object) ?? 0;
  }
  return batches;
}

async function readBlobs(
  git: Git,
  objects: readonly string[],
  sizes: ReadonlyMap<string, number>,
): Promise<Map<string, Buffer>> {
  const wanted = objects.filter((object) => (sizes.get(object) ?? Infinity) <= MAX_FILE_BYTES);
  const blobs = new Map<string, Buffer>();
  if (wanted.length === 0) return blobs;
  const output = await git.bytes(['cat-file', '--batch'], `${wanted.join('\n')}\n`);
  let end = -1;
  for (const object of wanted) {
    // Each is a line of header, the bytes, and a line end.
    const start = output.indexOf('\n', end + 1) + 1;
    end = start + (sizes.get(object) ?? 0);
    blobs.set(object, output.subarray(start, end));
  }
  return blobs;
}

async function readFromDisk(folder: string, path: string): Promise<Content> {
  // As git does, show where a link points and not what is there, which may be outside or secret.
  const target = await readlink(join(folder, path), 'buffer').catch(() => undefined);
  if (target) return target;
  try {
    const bytes = await readDisk(folder, path);
    return bytes ? Buffer.from(bytes) : 'not found under that name';
  } catch (error) {
    return failureOf(error).code === 'file_too_large' ? TOO_LARGE : 'unreadable';
  }
}

function lfsHashIn(bytes: Buffer): string | undefined {
  return bytes.length <= LONGEST_POINTER ? LFS_POINTER.exec(bytes.toString())?.[1] : undefined;
}

/** Of a file of any size; `undefined` for what is none, or cannot be read. */
async function hashOnDisk(file: string): Promise<string | undefined> {
  const hash = createHash('sha256');
  try {
    if (!(await stat(file)).isFile()) return undefined;
    await pipeline(createReadStream(file), hash);
    return hash.digest('hex');
  } catch {
    return undefined;
  }
}
