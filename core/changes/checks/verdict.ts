/** What a run of a check proves. An exit code alone does not say that a test ran. */
import { isTestFile } from '../../base/file-kinds';
import type { Check, CheckRun } from '../../workspace/ports';
import { hasVerdict } from '../attempt';
import { failureLines, plainLines } from './failures';

/** A test runner's line of totals, with the counts that it may hold. */
const TOTALS = [
  // node:test, tape; mocha, ava, bun, playwright
  /^[#ℹ] (?:pass|fail) +\d+$/,
  /^ *\d+ (?:passing|failing|pending|pass|fail|(?:tests? )?(?:passed|failed|skipped|todo))(?: \([\d.]+ ?\w+\))?$/,
  // jest, vitest
  /^ *Tests:? +(?:\d+ (?:passed|failed|skipped|todo|total)|no tests)/,
  // pytest, cargo, deno
  /^=* ?(?:\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests \w+|rerun)(?:, )?)+ in [\d.]+ ?s/,
  /^(?:test result: \w+\.|(?:ok|FAILED) \|) \d+ passed/,
];
const PASSED = /\b(\d+) (?:tests? )?x?pass(?:ed|ing)?\b|^[#ℹ] pass +(\d+)/;
const FAILED = /\b(\d+) (?:tests? )?(?:fail(?:ed|ing)?|errors?)\b|^[#ℹ] fail +(\d+)/;
/** Runners that count all their tests, and then those that failed or did not run. */
const ALL_TESTS =
  /^(?:Ran (\d+) tests? in .*|(\d+) (?:examples?|specs?), \d+ failures?.*|Tests run: (\d+),.*|(?:Passed|Failed)! +- .*Total: +(\d+).*)$/;
const NOT_RUN = /skipped[=:] *(\d+)|(\d+) pending/i;
const NOT_PASSED = /(?:(?<!expected )failures|errors|failed)[=:] *([1-9]\d*)|([1-9]\d*) failures?/i;
/** With these words a runner gives up for want of tests, and most then exit as if a test had failed. */
const NONE_FOUND =
  /^(?:=* ?(?:no tests ran|\d+ deselected|\d+ warnings?) in |NO TESTS RAN|(?:Error: )?No tests? (?:files )?found\b|No tests were found|\s*✘ Couldn.t find any files to test|no packages to test|error: No test modules found|> No tests found for given includes|No tests to run\.|No test (?:is available|matches) )/;
const MAKE_RAN_NOTHING = /^\S*make(?:\[\d+\])?: (?:Nothing to be done for .*|.* is up to date\.)$/;
/** node:test reports a file in which no test ran as a test of that name. */
const FILE_PASSED = /^(?:ok \d+ -|✔) ((?:\/|[A-Z]:\\).*\.[cm]?[jt]s|\S+\.[cm]?[jt]s)(?: \([\d.]+ms\))?$/;
const ERROR = /^\s*\w*Error\b/;
const PYTEST_COLLECTED_NONE = 5;
const GO_PACKAGE = /^(ok|\?|FAIL) *\t\S+(?:\t| \[)(.*)/;
/** What pnpm, turbo and Maven put before each line of a package's output. */
const PREFIX = /^(?:\S+[ :]test\S*: |\[(?:INFO|WARNING|ERROR)\] )/;

interface Totals {
  readonly passed: number;
  readonly failed: number;
}

export interface Verdict {
  /** `unclear`: it exits with 0, but reports failed tests, or would exit so after a failure too. */
  readonly outcome: CheckRun['outcome'] | 'no_tests' | 'unclear';
  /** At least one test ran. */
  readonly tested: boolean;
}

export function verdictOf(check: Check, run: CheckRun): Verdict {
  const { outcome } = run;
  const lines = plainLines(run.output).map((line) => line.replace(PREFIX, ''));
  const totals = totalsIn(lines);
  const counted =
    totals.reduce((sum, { passed, failed }) => sum + passed + failed, 0) > emptyFilesIn(check, lines);
  const isTest = check.kind === 'test';

  if (hasVerdict(run) && isTest && !counted && foundNone(check, run, lines))
    return { outcome: 'no_tests', tested: false };
  if (outcome !== 'passed') return { outcome, tested: counted };
  if (totals.some(({ failed }) => failed > 0)) return { outcome: 'unclear', tested: true };
  if (counted) return { outcome, tested: true };
  const isIdle = MAKE_RAN_NOTHING.test(
    lines.findLast((line) => line !== '' && !line.includes(': Leaving directory')) ?? '',
  );
  const gradleTasks = lines.filter((line) => /^> Task \S*:test(?: |$)/.test(line));
  const hasNoSource =
    gradleTasks.length > 0 && gradleTasks.every((line) => / (?:NO-SOURCE|SKIPPED)$/.test(line));
  if (isTest && (hasNoSource || totals.length > 0 || check.runsNoTest || isIdle))
    return { outcome: 'no_tests', tested: false };
  // A lint that passes prints no totals, so only what it reports can speak against it.
  if (
    check.hidesFailure &&
    (isTest || isIdle || failureLines(lines).size > 0 || lines.some((line) => ERROR.test(line)))
  )
    return { outcome: 'unclear', tested: false };
  if (!isTest) return { outcome, tested: false };
  // A script that asserts and prints nothing is a test, if the project says so.
  return { outcome, tested: !check.undeclared };
}

function emptyFilesIn({ assertingFiles = [] }: Check, lines: readonly string[]): number {
  if (!lines.some((line) => /^[#ℹ] suites \d+$/.test(line))) return 0;
  return lines
    .flatMap((line) => FILE_PASSED.exec(line)?.[1]?.replace(/\\+/g, '/') ?? [])
    .filter(
      (path) =>
        isTestFile(path) &&
        !assertingFiles.some((file) => `/${file}`.endsWith(`/${path}`) || path.endsWith(`/${file}`)),
    ).length;
}

/** The runner says that it has no test to run, and nothing else went wrong. */
function foundNone(
  { command, expansion = '' }: Check,
  { exitCode }: CheckRun,
  lines: readonly string[],
): boolean {
  const runs = (runner: RegExp): boolean => runner.test(`${command}\n${expansion}`);
  const rest = lines.filter(
    (line) => !NONE_FOUND.test(line) && !(line.startsWith("Could not find '") && runs(/ --test\b/)),
  );
  const saysSo = rest.length < lines.length || (exitCode === PYTEST_COLLECTED_NONE && runs(/\bpytest\b/));
  return saysSo && failureLines(rest).size === 0 && !rest.some((line) => ERROR.test(line));
}

function totalsIn(lines: readonly string[]): Totals[] {
  // `go test -v` names each test, so a package whose tests were all skipped can be told.
  const goSkippedAll =
    lines.some((line) => /^--- SKIP: /.test(line)) && !lines.some((line) => /^--- PASS: /.test(line));
  return lines.flatMap((line, index): Totals[] => {
    if (TOTALS.some((pattern) => pattern.test(line)))
      return [{ passed: countIn(line, PASSED), failed: countIn(line, FAILED) }];
    if (ALL_TESTS.test(line)) {
      // unittest gives the rest two lines further down.
      const rest = line.startsWith('Ran') ? (lines[index + 2] ?? '') : line;
      const failed = countIn(rest, NOT_PASSED);
      return [{ passed: Math.max(0, countIn(line, ALL_TESTS) - countIn(rest, NOT_RUN) - failed), failed }];
    }
    const [, status, rest = ''] = GO_PACKAGE.exec(line) ?? [];
    if (status === undefined) return [];
    const ran = status === 'ok' && !rest.includes('[no test') && !goSkippedAll;
    return [{ passed: Number(ran), failed: Number(status === 'FAIL') }];
  });
}

function countIn(line: string, pattern: RegExp): number {
  return Number(pattern.exec(line)?.slice(1).join('') ?? 0);
}
