import { shorten } from '../../context/tokens';
import { plainTextStream } from '../../workspace/output';

/** Bounds the work of every pattern, which keeps reading linear in the length of the output. */
const MAX_LINE_LENGTH = 400;

interface Format {
  /** Its groups, joined, are the signature. */
  readonly pattern: RegExp;
  /** The tool prints each failure once, so a repeat is a second failure. */
  readonly once?: true;
  /** The failure belongs to the file named in a heading above it. */
  readonly underFile?: true;
  /** The signature holds the message, as a diagnostic's does. A test's is only its name. */
  readonly isWhole?: true;
}

interface Failure {
  readonly signature: string;
  readonly isWhole: boolean;
}

const FORMATS: readonly Format[] = [
  // node:test and other TAP, then node:test's own reporter
  { pattern: /^\s*not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+)/i, once: true },
  { pattern: /^\s*[✖✘] (?!failing tests:|\d+ problems? )(.+)/ },
  // A file that crashes under node:test fails under its own name whatever the cause, so the cause counts too.
  { pattern: /^# (\w*Error\b.*)/, isWhole: true },
  // jest, vitest
  { pattern: /^\s*● (?!Console$)(.+)/, underFile: true },
  { pattern: /^\s*FAIL +(.+ (?:> .+|\[ .+ \]))/ },
  // pytest, unittest
  { pattern: /^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$/ },
  { pattern: /^(?:FAIL|ERROR): (\w+ \([\w.]+\).*)/ },
  // cargo test, rustc, go test
  { pattern: /^test (.+?)(?: \(line \d+\))? \.\.\. FAILED$/, once: true },
  { pattern: /^(error\[E\d+\]: .+|error: could not compile \S+)/, once: true, isWhole: true },
  { pattern: /^\s*--- FAIL: (\S+)/, once: true },
  { pattern: /^FAIL\s+(\S+ \[\w+ failed\])/ },
  // dotnet test, Gradle, deno test
  { pattern: /^ {2}Failed (.+?) \[[^\]]*s\]$/, once: true },
  { pattern: /^(\S+ > .+) FAILED$/, once: true },
  { pattern: /^(.+) => (\S+\.[cm]?[jt]sx?):\d+:\d+$/ },
  // javac through Maven, and the compilers of .NET: both repeat their errors at the end
  { pattern: /^\[ERROR\] (.+\.\w+):\[\d+,\d+\] (.+)/, isWhole: true },
  { pattern: /^\s*(\S.*?)\(\d+,\d+\): error ((?!TS)[A-Z]+\d+: .+?)(?: \[.*\])?$/, isWhole: true },
  // prettier; ruff format, black and gofmt; cargo fmt; deno fmt
  { pattern: /^\[warn\] (?!Code style issues|Ignored )(.+\.\w+)$/, isWhole: true },
  { pattern: /^would reformat:? (.+)/i, isWhole: true },
  { pattern: /^Diff in (.+?)(?::| at line )\d+:$|^from (.+\.\w+):$/, isWhole: true },
  // tsc; then mypy, gcc, ruff, go vet and their like; then eslint
  { pattern: /^(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+: .+)/, once: true, isWhole: true },
  { pattern: /^(\S+\.\w+):\d+(?::\d+)?: ((?:fatal )?error\b.+|[A-Z]+\d{3,4} .+)/, once: true, isWhole: true },
  { pattern: /^(?:vet: )?(\S+\.go):\d+:\d+: (.+)/, once: true, isWhole: true },
  { pattern: /^ +\d+:\d+ +error +(.+)/, once: true, underFile: true, isWhole: true },
];

/** ruff and clippy give a diagnostic's place on the line below it. */
const PLACE_BELOW = /^ *--> (.+?):\d+:\d+$/;
const ABOVE_PLACE: Format = { pattern: /^(?!warning|note|help)(\S.*)/, once: true, isWhole: true };

const FILE_HEADING = /^ ?FAIL +(\S+)|^((?:[A-Z]:)?[\\/].*\.\w+|[\w.@][^\s:]*\.\w+)$/;
const TIMING = / \(?\d[\d.]* ?m?s\)?$| # time=.*/;
const MOCHA_TOTAL = /^ +\d+ failing$/;
const MOCHA_TITLE = /^ {2}\d+\) (.+)/;
const MOCHA_DEEPEST_TITLE = 10;

/** Without terminal escapes, and of bounded length. */
export function plainLines(output: string): string[] {
  let plain = '';
  plainTextStream((text) => (plain += text))(output);
  return plain.split('\n').map((line) => shorten(line, MAX_LINE_LENGTH).trimEnd());
}

/** The failures, by the index of the line that announces each. */
export function failureLines(lines: readonly string[]): Map<number, Failure> {
  const failures = new Map<number, Failure>();
  const counts = new Map<string, number>();
  let file = '';
  let inMochaReport = false;
  lines.forEach((line, index) => {
    file = FILE_HEADING.exec(line)?.slice(1).join('') ?? file;
    inMochaReport ||= MOCHA_TOTAL.test(line);
    const below = PLACE_BELOW.exec(lines[index + 1] ?? '')?.[1];
    const format = below === undefined ? FORMATS.find(({ pattern }) => pattern.test(line)) : ABOVE_PLACE;
    const parts =
      inMochaReport && MOCHA_TITLE.test(line)
        ? mochaTitle(lines, index)
        : format?.pattern.exec(line)?.slice(1);
    if (!parts) return;
    const signature = [format?.underFile ? file : below, ...parts]
      .join(' ')
      .replace(/\s+/g, ' ')
      .replace(TIMING, '')
      .trim();
    const count = format?.once ? (counts.get(signature) ?? 0) + 1 : 1;
    counts.set(signature, count);
    failures.set(index, {
      signature: count > 1 ? `${signature} (${count})` : signature,
      isWhole: format?.isWhole ?? false,
    });
  });
  return failures;
}

/** Mocha gives each enclosing suite a line, and ends the title with a colon. */
function mochaTitle(lines: readonly string[], start: number): string[] {
  const block = lines.slice(start, start + MOCHA_DEEPEST_TITLE);
  const last = Math.max(
    0,
    block.findIndex((line) => line.endsWith(':')),
  );
  return [
    block
      .slice(0, last + 1)
      .join(' ')
      .replace(/^ +\d+\) |:$/g, ''),
  ];
}
