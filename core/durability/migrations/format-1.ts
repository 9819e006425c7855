/** Format 1 of the log and the journal held each version of a file in base64. Format 2 holds its hash. */
import * as z from 'zod';
import { conforms } from '../../base/json';
import { hashOf } from '../../workspace/text';
import { eventUpgrader } from './events-1';

/** Gives the hash of a content, and may keep its bytes. */
export type Namer = (bytes: Buffer) => string;

type Json = Record<string, unknown>;

interface FileChange {
  readonly path: string;
  readonly before: string | null;
  readonly after: string | null;
  readonly mode?: number;
  readonly movedFrom?: string;
}

const side = z.string().nullable();
const holderSchema = z.looseObject({
  changes: z.array(z.object({ path: z.string(), before: side, after: side })),
});
const stepsSchema = z.looseObject({
  steps: z.array(z.looseObject({ kind: z.string(), hunks: z.array(z.string()).optional() })),
});
const reviewSchema = z.looseObject({
  question: z.looseObject({
    kind: z.literal('review'),
    fingerprint: z.string(),
    unsaved: z.array(z.string()),
  }),
});

/** Upgrades a journal entry, or whatever else holds `changes`. What is not well formed is left for validation. */
export function withHashes<Value>(holder: Value, name: Namer): Value {
  if (!conforms(holderSchema, holder)) return holder;
  const hashed = (base64: string | null): string | null =>
    base64 === null ? null : name(Buffer.from(base64, 'base64'));
  const changes = holder.changes.map((old) => ({
    ...old,
    before: hashed(old.before),
    after: hashed(old.after),
  }));
  return { ...holder, changes };
}

/** For the events of one log, in order. */
export function logUpgrader(name: Namer): (event: Json) => Json {
  const inVocabulary = eventUpgrader();
  const review = new OpenReview();
  let tasks = 0;
  return (old) => {
    let event = old;
    if (old.type === 'task.started' || old.type === 'task.proposed') {
      tasks++;
      event = withHashes(old, name);
      review.follow('staged', old, event);
    } else if (conforms(stepsSchema, old)) {
      const steps = old.steps.map((step) => {
        const upgraded = withHashes(step, name);
        if ((old.task ?? tasks) === tasks) review.follow(step.kind, step, upgraded);
        return step.hunks ? { ...step, hunks: review.hunkIds(step.hunks) } : upgraded;
      });
      event = { ...old, steps };
    }
    return inVocabulary(review.withFingerprint(event));
  };
}

/**
 * The id of a hunk that stands for a whole file, and the fingerprint of a review, are digests of the staged change
 * as it is written. They are worked out again, so that a verdict or an approval still holds.
 */
class OpenReview {
  private old: FileChange[] = [];
  private staged: FileChange[] = [];
  private readonly fingerprints = new Map<unknown, string>();

  follow(kind: string, old: Json, upgraded: Json): void {
    if (['restaged', 'rejected', 'applied', 'taken_back'].includes(kind)) [this.old, this.staged] = [[], []];
    if (!conforms(holderSchema, old) || !conforms(holderSchema, upgraded)) return;
    if (kind === 'restaged') [this.old, this.staged] = [old.changes, upgraded.changes];
    if (kind === 'staged')
      [this.old, this.staged] = [combine(this.old, old.changes), combine(this.staged, upgraded.changes)];
  }

  hunkIds(ids: readonly string[]): string[] {
    const [old, upgraded] = [wholeFileIds(this.old), wholeFileIds(this.staged)];
    return ids.map((id) => upgraded[old.indexOf(id)] ?? id);
  }

  withFingerprint(event: Json): Json {
    if (event.type === 'call.approved')
      return { ...event, fingerprint: this.fingerprints.get(event.fingerprint) ?? event.fingerprint };
    if (!conforms(reviewSchema, event)) return event;
    const { question } = event;
    if (question.fingerprint !== digest([this.old, question.unsaved], 32)) return event;
    const fingerprint = digest([this.staged, question.unsaved], 32);
    this.fingerprints.set(question.fingerprint, fingerprint);
    return { ...event, question: { ...question, fingerprint } };
  }
}

/** Lays later changes over earlier ones as format 1 did, down to the order of keys, which the digests depend on. */
function combine(earlier: readonly FileChange[], later: readonly FileChange[]): FileChange[] {
  const byPath = new Map(earlier.map((change) => [change.path, change]));
  for (const each of later) {
    const stop = earlier.find(({ path, before }) => path === each.movedFrom && before === null);
    const change = stop ? { ...each, movedFrom: stop.movedFrom, mode: stop.mode } : each;
    const first = byPath.get(change.path);
    byPath.set(change.path, first ? { ...first, ...change, before: first.before } : change);
  }
  return [...byPath.values()].filter((change) => change.before !== change.after);
}

/** Two for each file: on its own, and as the new half of a move. */
function wholeFileIds(changes: readonly FileChange[]): string[] {
  return changes.flatMap(({ path, before, after, movedFrom }) => [
    digest([path, null, before, after], 16),
    digest([path, movedFrom, changes.find((source) => source.path === movedFrom)?.before, after], 16),
  ]);
}

function digest(facts: unknown, length: number): string {
  return hashOf(Buffer.from(JSON.stringify(facts))).slice(0, length);
}
