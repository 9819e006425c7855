/** What a result says of its checks: what is new, old and fixed, and what did not run or proved nothing. */
import { type Attempt, type CheckRecord, compare, hasChange, untestedOf, WHOLE_OUTPUT } from '../attempt';

const MOST_NAMES = 10;
const HOW_TO_DECLARE = 'with --check NAME=COMMAND or the setting reins.checks';

export const OUTCOMES: Record<CheckRecord['outcome'], string> = {
  passed: 'passed',
  failed: 'failed',
  no_tests: 'ran no test',
  unclear: 'may have failed behind an exit code of 0',
  not_started: 'could not start',
  timed_out: 'timed out',
  cancelled: 'was cancelled',
  declined: 'was not approved',
  disturbed: 'ran while the changed files changed again',
};

/** Failures by name, across a task's checks. */
export type Failures = Readonly<Record<'new' | 'old' | 'known' | 'fixed', readonly string[]>>;

export function failuresOfTask({
  checks,
  baseline,
  applied,
}: Pick<Attempt, 'checks' | 'baseline' | 'applied'>): Failures {
  const isDeleted = (id: string): boolean =>
    applied.some(({ path, after }) => after === null && id.startsWith(path));
  const named = (sort: 'fresh' | 'old' | 'known' | 'fixed'): string[] =>
    checks.flatMap((check) => {
      const comparison = compare(check, baseline);
      return comparison[sort].map(
        (id) =>
          (id === WHOLE_OUTPUT ? `the check ${check.name}` : id) +
          (comparison.altered.includes(id) ? ' (failed before too, in another way)' : ''),
      );
    });
  return {
    new: named('fresh'),
    old: named('old'),
    known: named('known'),
    fixed: named('fixed').filter((id) => !isDeleted(id)),
  };
}

const HEADINGS: Record<keyof Failures, string> = {
  new: 'New failures',
  old: 'Failed before the change too',
  known: 'Known failures',
  fixed: 'Fixed',
};

export function describeFailures(failures: Partial<Failures>): string[] {
  return (['new', 'old', 'known', 'fixed'] as const).flatMap((sort) =>
    failures[sort]?.length ? `${HEADINGS[sort]}: ${listOf(failures[sort], '; ')}.` : [],
  );
}

export function remarksOnChecks(attempt: Attempt, hasEnded: boolean): string[] {
  const { checks, baseline, wrote, applied, captured = [], unrecorded = [] } = attempt;
  const records = wrote ? checks : baseline;
  const stopped = records.flatMap(({ name, partial, outcome }) =>
    partial && outcome === 'failed' ? name : [],
  );
  const written = captured.filter((path) => applied.some((change) => change.path === path));
  return [
    ...(['declined', 'no_tests'] as const).flatMap((outcome) => {
      const names = records.filter((record) => record.outcome === outcome).map(({ name }) => name);
      return names.length > 0 ? `Unchecked: ${listOf(names)} ${OUTCOMES[outcome]}.` : [];
    }),
    ...(hasEnded && hasChange(attempt) ? remarksOnGaps(attempt) : []),
    ...(hasEnded && !attempt.takenBack ? remarksOnOffers(attempt, records) : []),
    ...(stopped.length > 0 ? [`Not all of ${listOf(stopped)} ran, so there may be more failures.`] : []),
    ...(written.length > 0 ? [`Changed by a check or a command: ${listOf(written)}.`] : []),
    ...(unrecorded.length > 0
      ? [`Changed by a check or a command, and not taken back by undo: ${listOf(unrecorded)}.`]
      : []),
  ];
}

function remarksOnGaps(attempt: Attempt): string[] {
  const { due, checks, gaps } = attempt;
  const untested = [...untestedOf(attempt), ...(gaps?.prose ?? [])];
  const waiting = [...new Set([...due, ...(gaps?.passedOver ?? [])])].filter(
    (name) => !checks.some((check) => check.name === name),
  );
  const dependants = gaps?.dependants ?? [];
  return [
    due.length + checks.length === 0 && 'Unchecked: no check was found for this change.',
    untested.length > 0 && `No declared test covers ${listOf(untested)}.`,
    waiting.length > 0 && `Not run: ${listOf(waiting)}.`,
    dependants.length > 0 && `Unchecked, though they depend on a changed package: ${listOf(dependants)}.`,
  ].filter((remark) => typeof remark === 'string');
}

function remarksOnOffers({ gaps }: Attempt, records: readonly CheckRecord[]): string[] {
  const offered = (gaps?.offered ?? []).filter(({ name }) => !records.some((record) => record.name === name));
  const undeclared = offered
    .filter(({ fixes }) => fixes === undefined)
    .map(({ name, command }) => (command === undefined ? `the task "${name}"` : `${name} (${command})`));
  const fixers = offered.flatMap(({ name, fixes }) => (fixes === undefined ? [] : `${name} (${fixes})`));
  return [
    undeclared.length > 0 &&
      `Not run, since the project does not declare it as a check: ${listOf(undeclared)}. Run it yourself, or declare it ${HOW_TO_DECLARE}.`,
    fixers.length > 0 &&
      `Not run, since it rewrites files: ${listOf(fixers)}. Run it yourself, or declare a form that only reports ${HOW_TO_DECLARE}.`,
  ].filter((remark) => typeof remark === 'string');
}

export function listOf(names: readonly string[], separator = ', '): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return names.slice(0, MOST_NAMES).join(separator) + more;
}
