import { messageOf, ReinsError } from '../../base/errors';
import type { Stage } from '../../durability/journal';
import { ownStamp } from '../../durability/process-stamp';
import { assertWritable } from '../../workspace/node-files';
import { fileAndFolderIn, type FileChange, pathsOf } from '../change-set';
import type { Entries, Entry, Filed, RecordedChange } from './entry';
import { isStartOf } from './partial';
import { movedTo } from './undo';
import { type Found, readsAs, type WorkTree } from './work-tree';

/** The two things that every write keeps in step. Whoever holds one also holds the workspace's lock. */
export interface Stores {
  readonly entries: Entries;
  readonly tree: WorkTree;
}

export type Intent = Omit<Entry, 'process' | 'folders' | 'changes'> & {
  readonly changes: readonly RecordedChange[];
};

const ONCE_WRITTEN: Record<Entry['kind'], Stage> = {
  apply: 'written',
  aside: 'aside',
  revert: 'applied',
  restore: 'applied',
};

/** Writes all of an intent or none of it: check, journal, write, read back, record. */
export async function transact(stores: Stores, intent: Intent): Promise<Filed> {
  const { entries, tree } = stores;
  await assertNotAside(entries, pathsOf(intent.changes));
  const filed = await journal(stores, intent);
  try {
    await tree.removeTemporaries(intent.changes);
    // Syncing the journal takes long enough for somebody to save a file.
    for (const change of intent.changes) await findBase(tree, change);
  } catch (error) {
    await drop(entries, filed);
    throw untouched(error);
  }
  try {
    await tree.write(filed.entry.changes);
    await tree.removeFolders(intent.vacates ?? []);
    await entries.move(filed, ONCE_WRITTEN[intent.kind]);
    return { ...filed, stage: ONCE_WRITTEN[intent.kind] };
  } catch (error) {
    throw await abort(stores, filed, messageOf(error));
  }
}

/** What is written there now would be displaced when the other task's change is put back. */
export async function assertNotAside(entries: Entries, paths: readonly string[]): Promise<void> {
  const { filed } = await entries.load(['aside']);
  const aside = new Set(filed.flatMap(({ entry }) => pathsOf(entry.changes)));
  const path = paths.find((each) => aside.has(each));
  if (path !== undefined)
    throw conflict(
      `A change to ${path} is set aside while a check runs.`,
      'Try again when that check is over.',
    );
}

async function journal({ entries, tree }: Stores, intent: Intent): Promise<Filed> {
  const both = fileAndFolderIn(intent.changes);
  if (both !== undefined)
    throw conflict(`${both} cannot be both a file and a folder.`, 'Propose the change again.');
  try {
    const changes: RecordedChange[] = [];
    const owners = new Map<string | undefined, Found['owner']>();
    const folders = new Set<string>();
    for (const change of intent.changes) {
      const found = await findBase(tree, change);
      await assertWritable(tree.pathOf(change.path), change.path);
      changes.push({ ...change, mode: found.mode ?? change.mode });
      owners.set(change.path, found.owner);
      for (const folder of found.missingFolders) folders.add(folder);
    }
    for (const change of changes)
      change.owner ??= owners.get(change.after === null ? change.path : change.movedFrom);
    const entry = { ...intent, process: await ownStamp(), changes, folders: [...folders] };
    return await entries.file(entry, 'writing');
  } catch (error) {
    throw untouched(error);
  }
}

async function findBase(tree: WorkTree, { path, before }: FileChange): Promise<Found> {
  const found = await tree.find(path);
  if (found.content === undefined) {
    throw conflict(`${path} is not a plain file inside the workspace.`, 'Propose the change again.');
  }
  if (found.unsaved !== undefined) {
    throw conflict(`${path} has unsaved edits.`, 'Save or discard them, then try again.');
  }
  if (found.content !== before) {
    throw conflict(`${path} has changed since the edit was made.`, 'Review the change again.');
  }
  return found;
}

function conflict(cause: string, cure: string): ReinsError {
  return new ReinsError('conflict', cause, cure);
}

/** Words a failure that came before the first write. */
export function untouched(error: unknown): ReinsError {
  if (error instanceof ReinsError && error.failure.code === 'conflict') return error;
  const { cause, cure } =
    error instanceof ReinsError
      ? error.failure
      : {
          cause: `The write could not be prepared and journaled: ${messageOf(error)}`,
          cure: 'Check the free space and permissions of the workspace and the state folder.',
        };
  return new ReinsError('apply_failed', `No file was changed. ${cause}`, cure);
}

async function abort(stores: Stores, filed: Filed, cause: string): Promise<ReinsError> {
  try {
    const kept = await rollBack(stores, filed.entry);
    await drop(stores.entries, filed);
    const aside = kept
      ? ` What was found in their place is kept: ${stores.entries.pathOf(kept)} names it.`
      : '';
    return new ReinsError(
      'apply_failed',
      `Writing failed, and the files are as they were: ${cause}`,
      `Remove the cause, then try again.${aside}`,
    );
  } catch (error) {
    return new ReinsError(
      'apply_stuck',
      `Writing failed (${cause}), and so did putting the files back (${messageOf(error)}).`,
      `Remove the cause, then run "reins recover". The old bytes are safe: ${stores.entries.pathOf(filed)} names them.`,
    );
  }
}

/** Bytes that are not ours, a formatter's or a person's, are journaled before they are overwritten. */
async function rollBack({ entries, tree }: Stores, entry: Entry): Promise<Filed | undefined> {
  await tree.removeTemporaries(entry.changes);
  const [back, foreign]: [RecordedChange[], FileChange[]] = [[], []];
  for (const { path, before, after, mode, owner } of entry.changes) {
    const { content, unsaved } = await tree.find(path);
    if (content === undefined) throw new Error(`${path} is no longer a plain file.`);
    const leftInBuffer = unsaved !== undefined && (await readsAs(after, unsaved));
    if (content === before && !leftInBuffer) continue;
    const movedFrom = movedTo(path, entry.changes);
    back.push({ path, before: content, after: before, mode, owner, movedFrom });
    if (content !== before && !isStartOf(content, after))
      foreign.push({ path, before: content, after: before });
  }
  const record: Entry = { ...entry, kind: 'restore', changes: foreign, reverts: undefined };
  const kept = foreign.length > 0 ? await entries.file(record, 'applied') : undefined;
  await tree.insist(back);
  await tree.giveBackInodes(entry.changes);
  await tree.removeFolders(entry.folders);
  return kept;
}

/** If this fails too, recovery finds nothing written and drops the entry then. */
async function drop(entries: Entries, filed: Filed): Promise<void> {
  await entries.move(filed, 'dropped').catch(() => undefined);
}
