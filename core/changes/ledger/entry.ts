import fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { contentLost, ContentStore, recall } from '../../durability/contents';
import { makePrivateFolder } from '../../durability/durable-file';
import { Journal, type Problem, type Reading, type Slot, type Stage, STAGES } from '../../durability/journal';
import { hashOf } from '../../workspace/text';
import { fileChangeSchema } from '../change-set';

const recordedChangeSchema = fileChangeSchema.extend({
  /** Of a file that is moved or deleted. */
  owner: z.object({ uid: z.number().int(), gid: z.number().int() }).optional(),
});
export type RecordedChange = z.infer<typeof recordedChangeSchema>;

const entrySchema = z.object({
  /** A change set; the taking back of a task's sets, for good or for one check; or a forced return to the bytes before one. */
  kind: z.enum(['apply', 'revert', 'aside', 'restore']),
  id: z.string(),
  session: z.string(),
  task: z.number().int(),
  /** The stamp of the process that wrote it. */
  process: z.string(),
  changes: z.array(recordedChangeSchema),
  /** Folders that the write creates, so that taking it back can remove them. */
  folders: z.array(z.string()),
  /** The names of the entries that a revert takes back. */
  reverts: z.array(z.string()).optional(),
  /** The folders that those entries created. */
  vacates: z.array(z.string()).optional(),
});
export type Entry = z.infer<typeof entrySchema>;

export type Owner = Pick<Entry, 'id' | 'session' | 'task'>;

export interface Filed extends Slot {
  readonly entry: Entry;
}

export interface Unreadable extends Slot {
  readonly problem: Problem;
}

/** The journal of one workspace. A name is `SESSION-TASK-NUMBER`, so a listing finds a task in order. */
export class Entries extends Journal<Entry> {
  constructor(
    folder: string,
    private readonly stateDir: string,
  ) {
    super(folder, entrySchema);
  }

  /** The contents are durable before the entry that names them. */
  override async add(slot: Slot, entry: Entry): Promise<void> {
    const [lost] = new ContentStore(this.stateDir, entry.session).keep(contentsOf(entry));
    if (lost !== undefined) throw contentLost(lost);
    await super.add(slot, entry);
  }

  override async read(slot: Slot): Promise<Reading<Entry> | undefined> {
    const reading = await super.read(slot);
    if (!reading || 'problem' in reading) return reading;
    new ContentStore(this.stateDir, reading.entry.session).open();
    // Recovery acts on an unfinished entry unasked, and must not find out half way that it cannot.
    const isFinished = slot.stage === 'applied' || slot.stage === 'dropped';
    return isFinished || contentsOf(reading.entry).every(recall) ? reading : { problem: 'incomplete' };
  }

  /** Holds plain copies of the files that putting an entry back displaced. */
  keptFolder(session: string, name = ''): string {
    return join(new ContentStore(this.stateDir, session).folder, 'displaced', name);
  }

  /** Moves a session's entries here from the journal of another path, each in its stage. */
  async takeOver(other: Entries, session: string): Promise<void> {
    for (const slot of await other.list(STAGES, prefixOf(session))) {
      await makePrivateFolder(dirname(this.pathOf(slot)));
      await fs.rename(other.pathOf(slot), this.pathOf(slot));
    }
  }

  /** The caller holds the workspace's lock, so no other process picks the same name. */
  async file(entry: Entry, stage: Stage): Promise<Filed> {
    const prefix = prefixOf(entry.session, entry.task);
    const last = (await this.list(STAGES, prefix)).at(-1);
    const number = (Number(last?.name.slice(prefix.length)) || 0) + 1;
    const slot = { name: prefix + padded(number), stage };
    await this.add(slot, entry);
    return { ...slot, entry };
  }

  async load(stages: readonly Stage[], prefix = ''): Promise<{ filed: Filed[]; unreadable: Unreadable[] }> {
    const [filed, unreadable]: [Filed[], Unreadable[]] = [[], []];
    const slots = await this.list(stages, prefix);
    for (const name of new Set(slots.map((slot) => slot.name))) {
      // Another process may move an entry while it is being looked for, but only to a later stage.
      for (const stage of stages) {
        const reading = await this.read({ name, stage });
        if (!reading) continue;
        if ('entry' in reading) filed.push({ name, stage, entry: reading.entry });
        else unreadable.push({ name, stage, ...reading });
        break;
      }
    }
    return { filed, unreadable };
  }
}

function contentsOf({ changes }: Entry): string[] {
  return changes.flatMap(({ before, after }) => [before, after]).filter((content) => content !== null);
}

export function entriesOf(filed: readonly Filed[]): Entry[] {
  return filed.map(({ entry }) => entry);
}

export function prefixOf(session: string, task?: number): string {
  return `${hashOf(Buffer.from(session)).slice(0, 12)}-${task === undefined ? '' : `${padded(task)}-`}`;
}

/** A set counts as reverted from the moment that a revert which names it is recorded as applied. */
export function revertedAmong(filed: readonly Filed[]): Set<string> {
  return new Set(filed.flatMap(({ stage, entry }) => (stage === 'applied' ? (entry.reverts ?? []) : [])));
}

/** The sets that a task's latest undo took back, and the entries of that undo. Empty once the task has written again. */
export function undoneAmong(filed: readonly Filed[]): { sets: Filed[]; reverts: Entry[] } {
  const since = filed.slice(filed.findLastIndex(({ entry }) => entry.kind === 'apply') + 1);
  const names = revertedAmong(since);
  return {
    sets: filed.filter(({ name }) => names.has(name)),
    reverts: since.flatMap(({ entry }) => (entry.kind === 'revert' ? [entry] : [])),
  };
}

function padded(number: number): string {
  return String(number).padStart(5, '0');
}
