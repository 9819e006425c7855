/** The small machine of a task's change: stage, review, apply, check, then keep, repair or roll back. */
import * as z from 'zod';
import { combine, fileChangeSchema } from './change-set';

const changesSchema = z.array(fileChangeSchema).readonly();
const verdictSchema = z.enum(['accepted', 'rejected']);

const checkRecordSchema = z.object({
  name: z.string(),
  /** `disturbed`: the changed files changed again under it, so it says nothing about them. */
  outcome: z.enum(['passed', 'failed', 'not_started', 'timed_out', 'cancelled', 'declined', 'disturbed']),
  /** Signatures that are the same from run to run. */
  failures: z.array(z.string()),
});
export type CheckRecord = z.infer<typeof checkRecordSchema>;

export const changeStepSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('staged'), changes: changesSchema }),
  /** The path is empty for a call too broken to name one. */
  z.object({ kind: z.literal('edit_failed'), path: z.string() }),
  z.object({ kind: z.literal('restaged'), changes: changesSchema }),
  z.object({
    kind: z.literal('judged'),
    hunks: z.array(z.string()),
    verdict: verdictSchema,
    reason: z.string().optional(),
  }),
  z.object({ kind: z.literal('rejected') }),
  z.object({ kind: z.literal('applied'), changes: changesSchema, due: z.array(z.string()) }),
  z.object({ kind: z.literal('checked'), record: checkRecordSchema }),
  z.object({ kind: z.literal('repair_asked') }),
  z.object({ kind: z.literal('taken_back'), how: z.enum(['rolled_back', 'undone']) }),
]);
export type ChangeStep = z.infer<typeof changeStepSchema>;

export const attemptSchema = z.object({
  staged: changesSchema,
  /** Files whose last edit failed. */
  failedEdits: z.array(z.string()),
  /** The open review's verdicts by hunk, and the reasons given for rejections. */
  verdicts: z.record(z.string(), verdictSchema),
  objections: z.array(z.string()),
  rejected: z.boolean(),
  /** All the task's change sets as one. It stays after they are taken back, to be looked at. */
  applied: changesSchema,
  /** Some set was written, though a later one may have cancelled it out. */
  wrote: z.boolean(),
  takenBack: z.enum(['rolled_back', 'undone']).optional(),
  /** The checks that the change calls for or has failed, and those run since its last set was applied. */
  due: z.array(z.string()),
  checks: z.array(checkRecordSchema),
  /** Checks run on the workspace without the change. */
  baseline: z.array(checkRecordSchema),
  /** Change sets applied after a red check. */
  repairs: z.number().int(),
  repairAsked: z.boolean(),
});
export type Attempt = Readonly<z.infer<typeof attemptSchema>>;

export const NO_ATTEMPT: Attempt = {
  staged: [],
  failedEdits: [],
  verdicts: {},
  objections: [],
  rejected: false,
  applied: [],
  wrote: false,
  due: [],
  checks: [],
  baseline: [],
  repairs: 0,
  repairAsked: false,
};

const REVIEW_CLOSED = { staged: [], verdicts: {}, objections: [] };

export function advance(attempt: Attempt, step: ChangeStep): Attempt {
  switch (step.kind) {
    case 'staged': {
      const mended = new Set(['', ...step.changes.map((change) => change.path)]);
      const failedEdits = attempt.failedEdits.filter((path) => !mended.has(path));
      return {
        ...attempt,
        staged: combine(attempt.staged, step.changes),
        failedEdits,
        verdicts: {},
        rejected: false,
      };
    }
    case 'edit_failed':
      return { ...attempt, failedEdits: [...new Set([...attempt.failedEdits, step.path])] };
    case 'restaged': {
      // An acceptance was of other bytes; a rejection still stands.
      const rejections = Object.entries(attempt.verdicts).filter(([, verdict]) => verdict === 'rejected');
      return { ...attempt, staged: step.changes, verdicts: Object.fromEntries(rejections) };
    }
    case 'judged':
      return {
        ...attempt,
        verdicts: { ...attempt.verdicts, ...Object.fromEntries(step.hunks.map((id) => [id, step.verdict])) },
        objections: step.reason ? [...attempt.objections, step.reason] : attempt.objections,
      };
    case 'rejected':
      return { ...attempt, ...REVIEW_CLOSED, rejected: true };
    case 'applied': {
      const red = attempt.checks.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);
      return {
        ...attempt,
        ...REVIEW_CLOSED,
        rejected: false,
        applied: combine(attempt.applied, step.changes),
        wrote: true,
        due: [...new Set([...step.due, ...attempt.due, ...red])],
        checks: [],
        repairs: attempt.repairs + (red.length > 0 ? 1 : 0),
        repairAsked: false,
      };
    }
    case 'checked':
      return isOnDisk(attempt)
        ? { ...attempt, checks: withRecord(attempt.checks, step.record) }
        : { ...attempt, baseline: withRecord(attempt.baseline, step.record) };
    case 'repair_asked':
      return { ...attempt, repairAsked: true };
    case 'taken_back':
      return { ...attempt, ...REVIEW_CLOSED, takenBack: step.how };
  }
}

/** A run that comes to no verdict does not clear a red one. */
function withRecord(records: CheckRecord[], record: CheckRecord): CheckRecord[] {
  const earlier = records.find(({ name }) => name === record.name);
  if (earlier?.outcome === 'failed' && !hasVerdict(record)) return records;
  return [...records.filter((each) => each !== earlier), record];
}

export function hasVerdict({ outcome }: Pick<CheckRecord, 'outcome'>): boolean {
  return outcome === 'passed' || outcome === 'failed';
}

export function isOnDisk(attempt: Attempt): boolean {
  return attempt.applied.length > 0 && attempt.takenBack === undefined;
}

export function redCheck(attempt: Attempt): CheckRecord | undefined {
  return attempt.checks.find(({ outcome }) => outcome === 'failed');
}

/** A check that came to no verdict, which leaves the change applied and unchecked. */
export function inconclusiveCheck(attempt: Attempt): CheckRecord | undefined {
  return attempt.checks.find((check) => !hasVerdict(check));
}

export function nextCheck(attempt: Attempt): string | undefined {
  if (!isOnDisk(attempt) || redCheck(attempt) || inconclusiveCheck(attempt)) return undefined;
  return attempt.due.find((name) => !attempt.checks.some((check) => check.name === name));
}

export function verifiedOf(attempt: Attempt): boolean | null {
  if (redCheck(attempt)) return false;
  const verdicts = attempt.checks.filter(({ outcome }) => outcome !== 'declined');
  if (verdicts.length === 0) return attempt.repairs > 0 ? false : null;
  return verdicts.every(({ outcome }) => outcome === 'passed') ? true : null;
}

export interface Blame {
  /** The check fails without the change too. */
  readonly redBefore: boolean;
  readonly old: readonly string[];
  readonly fresh: readonly string[];
}

/** Tells a red check's new failures from old ones, if it was also run without the change. */
export function blameFor(attempt: Attempt, red: CheckRecord): Blame | undefined {
  const before = attempt.baseline.find(({ name }) => name === red.name);
  if (!before || !hasVerdict(before)) return undefined;
  const known = new Set(before.failures);
  return {
    redBefore: before.outcome === 'failed',
    old: red.failures.filter((failure) => known.has(failure)),
    fresh: red.failures.filter((failure) => !known.has(failure)),
  };
}
