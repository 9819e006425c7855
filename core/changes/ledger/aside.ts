/** A task's change, taken off the disk for as long as a check runs without it. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, ReinsError } from '../../base/errors';
import { writeDurably } from '../../durability/durable-file';
import { bytesOf } from '../content';
import type { Filed } from './entry';
import { type Stores, transact } from './transaction';
import { changesOf, ConflictError, conflictsOf, planUndo, type Step } from './undo';

/** A file that was changed while it was set aside. The task's version is back in its place. */
export interface Displaced {
  readonly path: string;
  /** A plain copy of what was found there. There is none if it had been deleted, or edited only in a buffer. */
  readonly copy?: string;
  /** Says so, for a person. */
  readonly message: string;
}

/** `undefined` if the sets cancel out. */
export async function setAside(
  stores: Stores,
  sets: readonly [Filed, ...Filed[]],
): Promise<Filed | undefined> {
  const all = sets.map(({ entry }) => entry);
  const steps = await planUndo(stores.tree, all);
  const touched = steps.filter(
    ({ verdict, written, found }) => verdict === 'newer' || !written || found.unsaved !== undefined,
  );
  if (touched.length > 0)
    throw new ConflictError(await conflictsOf(touched.map((step) => ({ ...step, verdict: 'newer' }))));
  const changes = changesOf(steps, 'ours');
  if (changes.length === 0) return undefined;
  const { session, task } = sets[0].entry;
  const vacates = all.flatMap(({ folders }) => folders);
  return transact(stores, { kind: 'aside', id: '', session, task, changes, vacates });
}

export async function putBack({ entries, tree }: Stores, aside: Filed): Promise<Displaced[]> {
  const { entry, name } = aside;
  try {
    // From here on, whoever next takes the lock finishes the job.
    await entries.move(aside, 'writing');
    const steps = await planUndo(tree, [entry]);
    const writable = steps.filter(({ found }) => found.content !== undefined);
    const displaced: Displaced[] = [];
    for (const step of writable.filter(({ verdict }) => verdict === 'newer'))
      displaced.push(await keep(step, entries.keptFolder(entry.session, name)));
    await tree.insist(writable.filter(({ verdict }) => verdict !== 'there').map(({ change }) => change));
    const blocked = steps.find(({ found }) => found.content === undefined);
    if (blocked) throw new Error(`${blocked.change.path} is no longer a plain file.`);
    await tree.removeFolders(entry.folders);
    await entries.move({ name, stage: 'writing' }, 'dropped');
    return displaced;
  } catch (error) {
    throw new ReinsError(
      'apply_stuck',
      `The change was set aside for a check, and could not be put back: ${messageOf(error)}`,
      'Remove the cause, then run "reins recover".',
    );
  }
}

async function keep({ change: { path, before }, written }: Step, folder: string): Promise<Displaced> {
  const said = (what: string, where: string): string =>
    `${path} was ${what} while a check ran without the task's change. The task's version is back${where}.`;
  if (written)
    return { path, message: said('edited', ' on disk, and your unsaved edits are still in the editor') };
  const bytes = bytesOf(before);
  if (!bytes) return { path, message: said('deleted', '') };
  const copy = join(folder, path);
  await writeDurably(copy, bytes);
  return { path, copy, message: said('changed', `, and the other is kept as ${copy}`) };
}

/** Python's bytecode and some makes tell versions apart by whole seconds. A file system's clock lags a little. */
export function nextSecond(): Promise<void> {
  return sleep(1020 - (Date.now() % 1000));
}
