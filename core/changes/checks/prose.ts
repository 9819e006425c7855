/** The failures in what a check printed for people, each with its own part of the output. */
import { failureLines } from './failures';
import type { RawFailure } from './reasons';
import { tapFailures } from './reports';
import { PASS, TOTALS } from './summary';

const DIAGNOSTIC_LINES = 12;
/** cargo, `go test -v` and pytest give a test's report apart from its verdict. */
const NAMED_REPORT = /^---- (.+) stdout ----$|^=== (?:RUN|CONT|NAME) +(\S+)|^_{3,} (.+) _{3,}$/;
const REPORT_END =
  /^\s*(?:▶ |test at |⎯{3}|={3,} |FAIL\b|failures:$|test result: |Ran \d+ tests? in|Summary of all|Node\.js v)/;
const SPEC_SUMMARY = '✖ failing tests:';
const GO_PACKAGE_END = /^(?:ok|FAIL) *\t(\S+)/;
const CARGO_TARGET = /^error: (?:doc)?test failed, to rerun pass `(.+)`/;

export function failuresInProse(lines: readonly string[]): RawFailure[] {
  const tap = tapFailures(lines);
  const cargoTargets = lines.flatMap((line) => CARGO_TARGET.exec(line)?.[1] ?? []);
  const others = sectionsOf(lines).flatMap((section) => {
    const last = section.at(-1) ?? '';
    // cargo names its targets on the other stream, so they are paired by their order and not by their place.
    const owner = last.startsWith('test result: FAILED')
      ? cargoTargets.shift()
      : GO_PACKAGE_END.exec(last)?.[1];
    return failuresInSection(section, owner);
  });
  return [...tap, ...others];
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
