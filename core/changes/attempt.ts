/** The small machine of a task's change: stage, review, apply, check, then keep, repair or roll back. */
import * as z from 'zod';
import { combine, fileChangeSchema } from './change-set';

const changesSchema = z.array(fileChangeSchema).readonly();
const verdictSchema = z.enum(['accepted', 'rejected']);

const checkRecordSchema = z.object({
  name: z.string(),
  /**
   * `disturbed`: the changed files changed again under it, so it says nothing about them.
   * `unclear`: its exit code says passed, but its output says failed, or its command hides a failure.
   */
  outcome: z.enum([
    'passed',
    'failed',
    'no_tests',
    'unclear',
    'not_started',
    'timed_out',
    'cancelled',
    'declined',
    'disturbed',
  ]),
  /** Signatures that are the same from run to run. */
  failures: z.array(z.string()),
  /** A digest of each failure's message, by its signature. */
  causes: z.record(z.string(), z.string()).optional(),
  /** False where no test ran, as in a lint. */
  tested: z.boolean().optional(),
});
export type CheckRecord = z.infer<typeof checkRecordSchema>;

/** The key in `causes` for a run in which no failure was recognised. */
export const WHOLE_OUTPUT = '';

/** What the checks that are due leave out. */
const gapsSchema = z.object({
  /** Changed files that no declared test answers for. Documents are listed apart, since they need none. */
  untested: z.array(z.string()),
  prose: z.array(z.string()),
  /** Folders of the packages that depend on a changed one, and whose tests are not due. */
  dependants: z.array(z.string()),
  /** The user's own checks that are not due. */
  passedOver: z.array(z.string()),
  /** Checks that only a person may start. */
  offered: z.array(
    z.object({
      name: z.string(),
      command: z.string().optional(),
      cwd: z.string(),
      fixes: z.string().optional(),
    }),
  ),
});
export type Gaps = z.infer<typeof gapsSchema>;
export const NO_GAPS: Gaps = { untested: [], prose: [], dependants: [], passedOver: [], offered: [] };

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
  z.object({ kind: z.literal('left_out'), gaps: gapsSchema }),
  z.object({ kind: z.literal('side_effects'), by: z.enum(['check', 'shell']), paths: z.array(z.string()) }),
  z.object({ kind: z.literal('repair_asked') }),
  z.object({ kind: z.literal('taken_back'), how: z.enum(['rolled_back', 'undone']) }),
  z.object({ kind: z.literal('put_back') }),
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
  gaps: gapsSchema.optional(),
  /** Files that were written while a check or a shell command ran. The journal does not hold them. */
  sideEffects: z.array(z.string()).optional(),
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
    case 'left_out':
      return { ...attempt, gaps: step.gaps };
    case 'side_effects':
      return {
        ...attempt,
        sideEffects: [...new Set([...(attempt.sideEffects ?? []), ...step.paths])],
        // A pass was of the files as they were before the command.
        checks: attempt.checks.filter(({ outcome }) => step.by === 'check' || outcome !== 'passed'),
      };
    case 'repair_asked':
      return { ...attempt, repairAsked: true };
    case 'taken_back':
      return { ...attempt, ...REVIEW_CLOSED, takenBack: step.how };
    case 'put_back':
      return { ...attempt, takenBack: undefined };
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

/**
 * A check that came to no verdict, so that a person must look. One that was declined or had no test to run
 * counts only after a red one, since skipping the tests is no way to pass them.
 */
export function inconclusiveCheck({ checks, repairs }: Attempt): CheckRecord | undefined {
  const isHarmless = ({ outcome }: CheckRecord): boolean =>
    repairs === 0 && (outcome === 'declined' || outcome === 'no_tests');
  return checks.find((check) => !hasVerdict(check) && !isHarmless(check));
}

export function nextCheck(attempt: Attempt): string | undefined {
  if (!isOnDisk(attempt) || redCheck(attempt) || inconclusiveCheck(attempt)) return undefined;
  return attempt.due.find((name) => !attempt.checks.some((check) => check.name === name));
}

function passedTests({ outcome, tested = true }: CheckRecord): boolean {
  return outcome === 'passed' && tested;
}

/** Changed code that neither a declared test answers for, nor an offered one that a person let run. */
export function untestedOf({ gaps = NO_GAPS, checks }: Attempt): string[] {
  const passed = gaps.offered.filter(({ name }) =>
    checks.some((check) => check.name === name && passedTests(check)),
  );
  return gaps.untested.filter((path) => !passed.some(({ cwd }) => cwd === '.' || path.startsWith(`${cwd}/`)));
}

/** True only if tests ran for all the changed code, and every check that was due has passed. */
export function verifiedOf(attempt: Attempt): boolean | null {
  if (redCheck(attempt)) return false;
  const { due, checks, repairs } = attempt;
  const ran = checks.filter(({ outcome }) => outcome !== 'declined');
  if (ran.length === 0) return repairs > 0 ? false : null;
  const isGreen =
    ran.every(({ outcome }) => outcome === 'passed') &&
    due.every((name) => ran.some((check) => check.name === name));
  return isGreen && ran.some(passedTests) && untestedOf(attempt).length === 0 ? true : null;
}

export interface Blame {
  /** The check fails without the change too. */
  readonly redBefore: boolean;
  /** Failures with the same name and message as before. */
  readonly old: readonly string[];
  /** Tests that failed before too, with another message. */
  readonly altered: readonly string[];
  readonly fresh: readonly string[];
  /** Nothing in its failure differs from before. */
  readonly isSame: boolean;
}

/** Tells a red check's new failures from old ones, if it was also run without the change. */
export function blameFor(attempt: Attempt, red: CheckRecord): Blame | undefined {
  const before = attempt.baseline.find(({ name }) => name === red.name);
  if (!before || !hasVerdict(before)) return undefined;
  const known = new Set(before.failures);
  const isAlike = (failure: string): boolean => before.causes?.[failure] === red.causes?.[failure];
  const redBefore = before.outcome === 'failed';
  const old = red.failures.filter((failure) => known.has(failure) && isAlike(failure));
  return {
    redBefore,
    old,
    altered: red.failures.filter((failure) => known.has(failure) && !isAlike(failure)),
    fresh: red.failures.filter((failure) => !known.has(failure)),
    isSame: redBefore && old.length === red.failures.length && isAlike(WHOLE_OUTPUT),
  };
}
