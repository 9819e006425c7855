/** The failures in what a check printed for people, each with its own part of the output. */
import { failureLines } from './failures';
import type { RawFailure } from './reasons';
import { tapFailures } from './reports';
import { PASS, TOTALS } from './summary';

const DIAGNOSTIC_LINES = 12;
const LONGEST_REASON = 20_000;
/** cargo, `go test -v` and pytest give a test's report apart from its verdict. */
const NAMED_REPORT = /^---- (.+) stdout ----$|^=== (?:RUN|CONT|NAME) +(\S+)|^_{3,} (.+) _{3,}$/;
const REPORT_END =
  /^\s*(?:▶ |test at |⎯{3}|={3,} |FAIL\b|failures:$|test result: |Ran \d+ tests? in|Summary of all|Node\.js v)/;
const SPEC_SUMMARY = '✖ failing tests:';
const GO_PACKAGE_END = /^(?:ok|FAIL) *\t(\S+)/;
const CARGO_TARGET =
  /^error: (?:doc)?test failed, to rerun pass `(.+)`(?:\n\nCaused by:\n.*process didn't exit.*(\(.*\)))?/gm;
/** What turns a run red outside any test, and is in no report: an unhandled error, too little coverage. */
const OUTSIDE_TESTS =
  /^⎯+ (Unhandled Rejection|Unhandled Error|Uncaught Exception) ⎯+\n(.+)|^(Jest: .*coverage threshold for \w+|FAIL Required test coverage|ERROR: Coverage for \w+)/gim;

export function failuresInProse(lines: readonly string[]): RawFailure[] {
  const targets = [...lines.join('\n').matchAll(CARGO_TARGET)];
  const crashes = targets.flatMap(([detail, id = '', reason]) => (reason ? { id, reason, detail } : []));
  const finished = targets.flatMap(([, name, crash]) => (crash ? [] : [name]));
  const tests = sectionsOf(lines).flatMap((section) => {
    const last = section.at(-1) ?? '';
    // cargo names its targets on the other stream, so they are paired by their order and not by their place.
    const owner = last.startsWith('test result: FAILED') ? finished.shift() : GO_PACKAGE_END.exec(last)?.[1];
    const failures = failuresInSection(section, owner);
    if (failures.length > 0 || owner === undefined || !last.startsWith('FAIL')) return failures;
    // A Go package may crash before any test has failed.
    const reason = section.filter((line) => /^(?:panic|fatal error): |^exit status /.test(line)).join('\n');
    return { id: owner, reason, detail: section.join('\n') };
  });
  return [...tapFailures(lines), ...tests, ...crashes];
}

/** A script of the project's own may give a test's reason anywhere, so all that is no verdict counts as that. */
export function withAnyReason(failures: readonly RawFailure[], lines: readonly string[]): RawFailure[] {
  const headings = failureLines(lines);
  const rest = lines.filter((line, index) => !headings.has(index) && !PASS.test(line) && !TOTALS.test(line));
  const reason = rest.join('\n').slice(-LONGEST_REASON).split('\n').sort().join('\n');
  return failures.map((each) =>
    each.isDiagnostic || each.reason.trim() !== '' ? each : { ...each, reason },
  );
}

export function failuresOutsideTests(output: string): RawFailure[] {
  return [...output.matchAll(OUTSIDE_TESTS)].map(({ index, ...match }) => ({
    id: [match[1], match[2], match[3]].filter(Boolean).join(': '),
    reason: '',
    detail: output
      .slice(index, index + 2000)
      .split('\n', DIAGNOSTIC_LINES)
      .join('\n'),
  }));
}

/** Tests of two packages or targets may share a name. */
function sectionsOf(lines: readonly string[]): string[][] {
  const sections: string[][] = [[]];
  for (const line of lines) {
    sections.at(-1)?.push(line);
    if (GO_PACKAGE_END.test(line) || line.startsWith('test result: ')) sections.push([]);
  }
  return sections;
}

function failuresInSection(lines: readonly string[], owner: string | undefined): RawFailure[] {
  const headings = failureLines(lines);
  const summary = lines.indexOf(SPEC_SUMMARY);
  const reports = new Map<string, string[]>();
  const found = new Map<string, { name: string; heading: string; own: string[]; isWhole: boolean }>();
  let report: string[] | undefined;
  lines.forEach((line, index) => {
    const failure = headings.get(index);
    const named = NAMED_REPORT.exec(line)?.slice(1).join('');
    // TAP is read apart, and node:test's own reporter says everything again in its summary.
    if (failure && (/^\s*(?:not ok|# )/.test(line) || (index < summary && line.includes('✖'))))
      report = undefined;
    else if (failure) {
      const { signature: name, isWhole } = failure;
      const file = /^test at (.+):\d+:\d+$/.exec(lines[index - 1] ?? '')?.[1];
      const id = [isWhole ? undefined : (owner ?? file), name].filter(Boolean).join(' ');
      // vitest lists the tests that share an error above it.
      report = report?.length === 0 && /^ *FAIL /.test(line) ? report : [];
      if (!found.has(id)) found.set(id, { name, heading: line, own: report, isWhole });
    } else if (named !== undefined) reports.set(named, (report = reports.get(named) ?? []));
    else if (REPORT_END.test(line) || PASS.test(line) || TOTALS.test(line)) report = undefined;
    else report?.push(line);
  });
  return [...found].map(([id, { name, heading, own, isWhole }]) => {
    if (isWhole)
      return {
        id,
        isDiagnostic: true,
        reason: '',
        detail: [heading, ...own.slice(0, DIAGNOSTIC_LINES)].join('\n'),
      };
    const apart = reports.get(name) ?? reports.get(name.split('::').slice(1).join('.')) ?? [];
    const body = [...apart, ...own];
    return { id, reason: reasonIn(heading, body).join('\n'), detail: [heading, ...body].join('\n') };
  });
}

/** Leaves out what the test printed and the code that it ran, where the runner marks them off. */
function reasonIn(heading: string, body: readonly string[]): readonly string[] {
  if (/^(?:FAILED|ERROR) /.test(heading)) {
    const marked = body.flatMap((line) => /^E +(.*)/.exec(line)?.[1] ?? []);
    return marked.length > 0 ? marked : heading.split(' - ').slice(1);
  }
  const panic = body.findIndex((line) => /^thread '.*panicked at /.test(line));
  if (panic >= 0) return body.slice(panic + 1);
  const isTraceback = body.some((line) => line.startsWith('Traceback '));
  return isTraceback ? body.filter((line) => !/^(?: {2}|Traceback )/.test(line)) : body;
}
