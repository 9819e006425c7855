/** Why each test failed, so that one which now fails in another way is not taken for an old failure. */
import { hashOf } from '../../workspace/text';
import { WHOLE_OUTPUT } from '../attempt';
import { failureLines, plainLines } from './failures';
import { NOISE, PASS, TOTALS } from './summary';

/** cargo and `go test -v` give a test's report apart from its verdict. */
const NAMED_REPORT = /^---- (.+) stdout ----$|^=== (?:RUN|CONT|NAME) +(\S+)/;
const REPORT_END =
  /^\s*(?:# Subtest:|\.\.\.$|▶ |✖ failing tests:|⎯{3}|FAIL\b|failures:$|Ran \d+ tests? in|Summary of all)/;
/** Where it happened, and the code there: both move with any edit. */
const PLACE =
  /^\s*(?:at |❯ |test at |location:|File ".+", line |>? *\d+ ?\||\d+: |npm (?:ERR!|error)|.*:\d+:\d+\)?$)|subtests? failed/;
const VARYING =
  /(?<=\.\w{1,5})(?::\d+)+|\b\d[\d.]* ?m?s\b|0x[\da-f]+|(?<=' )\(\d+\)|\S*\/(?:tmp|T)\/\S+|\d\d:\d\d:\d\d[\d.]*/gi;

/** A digest of each failure's message by its signature or, where none is recognised, of the whole output. */
export function causesIn(output: string): Record<string, string> {
  const lines = plainLines(output);
  const failures = failureLines(lines);
  if (failures.size === 0) return { [WHOLE_OUTPUT]: digestOf(lines) };

  const reports = new Map<string, string[]>();
  let report: string[] | undefined;
  lines.forEach((line, index) => {
    const failure = failures.get(index);
    const name = failure?.signature ?? NAMED_REPORT.exec(line)?.slice(1).join('');
    if (name !== undefined) {
      report = failure?.isWhole ? undefined : (reports.get(name) ?? []);
      if (report) reports.set(name, report);
      // pytest gives the message on the same line.
      if (/^(?:FAILED|ERROR) /.test(line)) report?.push(line);
    } else if (REPORT_END.test(line) || PASS.test(line) || TOTALS.test(line)) report = undefined;
    else report?.push(line);
  });
  return Object.fromEntries(
    [...failures.values()].map(({ signature }) => [signature, digestOf(reports.get(signature) ?? [])]),
  );
}

function digestOf(lines: readonly string[]): string {
  const telling = lines
    .map((line) => line.trim())
    .filter((line) => !NOISE.test(line) && (!PLACE.test(line) || /error:/i.test(line)))
    .map((line) => line.replace(VARYING, ''));
  return hashOf(Buffer.from([...new Set(telling)].sort().join('\n'))).slice(0, 16);
}
