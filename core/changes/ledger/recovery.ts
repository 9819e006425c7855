import fs from 'node:fs/promises';
import { messageOf, ReinsError } from '../../base/errors';
import { isRunning } from '../../durability/process-stamp';
import type { FileReview } from '../change-set';
import { type Entries, entriesOf, type Filed, prefixOf, revertedAmong, type Unreadable } from './entry';
import { type Stores, transact } from './transaction';
import { changesOf, conflictsOf, planUndo } from './undo';

/** What recovery found and did. `message` says it in a sentence, for a person. */
export type Recovery = { readonly id: string; readonly message: string } & (
  | { readonly outcome: 'damaged'; readonly journal: string }
  | {
      readonly outcome: 'dropped' | 'unverified' | 'undone' | 'rolled_back' | 'put_back' | 'unknown';
      readonly session: string;
      readonly task: number;
      readonly paths: string[];
      /** Empty unless the outcome is `unknown`. */
      readonly conflicts: FileReview[];
    }
);

/** Entries that are settled together, oldest first: one cut-off write, or the unverified sets of a task. */
type Group = readonly [Filed, ...Filed[]];

const MESSAGES = {
  dropped: 'was interrupted, and none of it is on disk. It was dropped.',
  unverified: 'was written whole, but its checks did not finish.',
  undone: 'was interrupted after its last write. It is complete.',
  rolled_back: 'was interrupted part-way. The files are as they were before it.',
  put_back: 'was set aside for a check that did not finish. It is back.',
  unknown: 'was interrupted, and the files have changed since. Nothing was touched.',
};

const STRANDED =
  'was set aside for a check that did not finish, and the files have changed since. Nothing was touched; restoring puts the change back.';

/** A writer holds the lock from its intent to its outcome, so under the lock all of these are abandoned. */
export async function recoverWrites(stores: Stores): Promise<Recovery[]> {
  for (const path of await stores.entries.torn()) await fs.rm(path, { force: true });
  const aside = await stores.entries.load(['aside']);
  for (const one of aside.filed)
    if (!(await anyOwnerRunning([one]))) await stores.entries.move(one, 'writing');
  for (const slot of aside.unreadable) await stores.entries.move(slot, 'writing');
  const { filed, unreadable } = await stores.entries.load(['writing']);
  const recoveries = unreadable.map((slot) => damaged(stores.entries, slot));
  for (const one of filed.toReversed()) {
    const recovery = await recoverGroup(stores, [one]);
    // A set that turns out to be whole now waits for its checks, and is reported with its task.
    if (recovery.outcome !== 'unverified') recoveries.push(recovery);
  }
  return recoveries;
}

export async function recoverUnverified(stores: Stores): Promise<Recovery[]> {
  const { filed, unreadable } = await stores.entries.load(['written']);
  const recoveries = unreadable.map((slot) => damaged(stores.entries, slot));
  for (const prefix of new Set(filed.map(({ entry }) => prefixOf(entry.session, entry.task)))) {
    if ((await stores.entries.list(['aside', 'writing'], prefix)).length > 0) continue;
    const group = await unverifiedOf(stores.entries, prefix);
    if (group && !(await anyOwnerRunning(group))) recoveries.push(await recoverGroup(stores, group));
  }
  return recoveries;
}

/** Carries out a person's decision on an `unknown` or `damaged` recovery. */
export async function resolveRecovery(stores: Stores, id: string, choice: 'keep' | 'restore'): Promise<void> {
  const { entries } = stores;
  const { filed, unreadable } = await entries.load(['writing', 'written'], id);
  const broken = unreadable.find(({ name }) => name === id);
  if (broken && choice === 'keep') return entries.move(broken, 'dropped');
  if (broken) throw unreadableError(entries, broken);
  const one = filed.find(({ name }) => name === id);
  const prefix = one && prefixOf(one.entry.session, one.entry.task);
  const group = one?.stage === 'writing' ? ([one] as const) : prefix && (await unverifiedOf(entries, prefix));
  if (!group) {
    throw new ReinsError(
      'not_found',
      `No change ${id} waits for a decision.`,
      'Run "reins recover" to list them.',
    );
  }
  if (choice === 'restore') return restore(stores, group);
  for (const kept of group) await entries.move(kept, kept.entry.kind === 'apply' ? 'applied' : 'dropped');
}

export async function anyOwnerRunning(filed: readonly Filed[]): Promise<boolean> {
  const stamps = new Set(filed.map(({ entry }) => entry.process));
  return (await Promise.all([...stamps].map(isRunning))).includes(true);
}

export function unreadableError(entries: Entries, slot: Unreadable): ReinsError {
  const path = entries.pathOf(slot);
  if (slot.problem === 'newer')
    return new ReinsError('journal_newer', `A newer version of Reins wrote ${path}.`, 'Update Reins.');
  const how = slot.problem === 'damaged' ? 'is damaged' : 'names a stored file that is missing or damaged';
  return new ReinsError('journal_damaged', `The journal ${path} ${how}.`, 'Check your files by hand.');
}

async function unverifiedOf(entries: Entries, prefix: string): Promise<Group | undefined> {
  const { filed } = await entries.load(['written', 'applied'], prefix);
  const reverted = revertedAmong(filed);
  const written = filed.filter(({ stage }) => stage === 'written');
  for (const one of written) if (reverted.has(one.name)) await entries.move(one, 'applied');
  const [first, ...rest] = written.filter(({ name }) => !reverted.has(name));
  return first && [first, ...rest];
}

async function recoverGroup(stores: Stores, group: Group): Promise<Recovery> {
  const { entries, tree } = stores;
  const [{ name: id, stage, entry }] = group;
  const changes = group.flatMap((one) => one.entry.changes);
  await tree.removeTemporaries(changes);
  const giveBackInodes = (): Promise<void> => tree.giveBackInodes(changes).catch(stuck(entries, group[0]));
  const steps = await planUndo(tree, entriesOf(group));
  const paths = steps.map(({ change }) => change.path);
  const report = (outcome: keyof typeof MESSAGES, conflicts: FileReview[] = []): Recovery => {
    const subject = entry.kind === 'apply' || entry.kind === 'aside' ? 'A change to' : 'An undo of';
    const isStranded = entry.kind === 'aside' && outcome === 'unknown';
    const message = `${subject} ${paths.join(', ')} ${isStranded ? STRANDED : MESSAGES[outcome]}`;
    return { id, outcome, session: entry.session, task: entry.task, paths, conflicts, message };
  };

  if (entry.kind !== 'aside' && steps.every(({ written }) => written)) {
    const next = entry.kind === 'apply' && stage === 'writing' ? 'written' : 'applied';
    await giveBackInodes();
    await tree.removeFolders(entry.vacates ?? []);
    for (const one of group) await entries.move(one, next);
    return report(entry.kind === 'apply' ? 'unverified' : 'undone');
  }
  const conflicts = await conflictsOf(steps);
  if (conflicts.length > 0) {
    await giveBackInodes();
    return report('unknown', conflicts);
  }
  const back = changesOf(steps, 'ours');
  await tree.insist(back).catch(stuck(entries, group[0]));
  await giveBackInodes();
  await dropGroup(stores, group);
  if (entry.kind === 'aside') return report('put_back');
  return report(back.length > 0 ? 'rolled_back' : 'dropped');
}

/** The restore is an entry of its own, so what it overwrites is in the journal first. */
async function restore(stores: Stores, group: Group): Promise<void> {
  const steps = await planUndo(stores.tree, entriesOf(group));
  const changes = [...changesOf(steps, 'ours'), ...changesOf(steps, 'newer')];
  const { id, session, task } = group[0].entry;
  if (changes.length > 0) await transact(stores, { kind: 'restore', id, session, task, changes });
  await dropGroup(stores, group);
}

/** Newest first: whatever a crash leaves of the group still starts from the bytes now on disk. */
async function dropGroup({ entries, tree }: Stores, group: Group): Promise<void> {
  await tree.removeFolders(group.flatMap(({ entry }) => entry.folders));
  for (const one of group.toReversed()) await entries.move(one, 'dropped');
}

function damaged(entries: Entries, slot: Unreadable): Recovery {
  const { message } = unreadableError(entries, slot);
  return { id: slot.name, outcome: 'damaged', journal: entries.pathOf(slot), message };
}

function stuck(entries: Entries, filed: Filed): (error: unknown) => never {
  return (error) => {
    throw new ReinsError(
      'apply_stuck',
      `A half-written change could not be settled: ${messageOf(error)}`,
      `Remove the cause, then run "reins recover". The old bytes are safe: ${entries.pathOf(filed)} names them.`,
    );
  };
}
