/** What is known of each test runner: how to get its report, narrow it, and tell that it ran to the end. */
import { posix } from 'node:path';
import { braceExpand } from 'minimatch';
import * as z from 'zod';
import { escapeRegExp } from '../../base/text';
import { configurationOf, type Invocation } from './command-line';
import { enclosing, type Project } from './project';
import type { Step } from './reach';
import type { RawFailure } from './reasons';
import { type Attributes, jestFailures, junitFailures } from './reports';

/** What is added to a runner's command. */
export interface Additions {
  readonly args?: readonly string[];
  readonly environment?: Readonly<Record<string, string>>;
}

export interface Place {
  readonly project: Project;
  readonly step: Step;
  /** The text of the runner's configuration files. */
  readonly settings: string;
}

export interface Runner {
  /** Matched against the program's name and its arguments. `bails` and `unless` see its settings too. */
  readonly command: RegExp;
  /** A line that it prints at the end of a red run. */
  readonly ending: RegExp;
  /** Output which says that some tests did not run. */
  readonly stopped?: RegExp;
  /** An option or setting that ends the run at a failure. */
  readonly bails?: RegExp;
  /** The option that overrides `bails`, if it can follow these arguments. */
  readonly unbail?: (args: readonly string[]) => string | undefined;
  /** Takes it past the first red target. */
  readonly goOn?: Additions;
  readonly report?: {
    /** Without this, it writes its reports into the build folders that `written` matches. */
    readonly to?: (file: string) => Additions;
    readonly written?: string;
    /** The project has a report of its own, which ours would displace. */
    readonly unless?: RegExp;
    readonly read: (text: string) => Promise<RawFailure[] | undefined> | RawFailure[] | undefined;
  };
  readonly narrowing?: Narrowing;
}

export interface Narrowing {
  /** The files that it runs as tests. */
  readonly files: RegExp;
  /** Its options that take no value, so that a path after one is a test to run. */
  readonly switches?: RegExp;
  /** Where it looks if the command names no path. `undefined` if paths would add to those, not replace them. */
  readonly scope?: (place: Place) => string[] | undefined;
  /** An option that already selects by name. */
  readonly selects: RegExp;
  /** Each path begins with `./`. `undefined` if the selection cannot be said to this runner. */
  readonly args: (
    paths: readonly string[],
    name: string | undefined,
    place: Place,
  ) => Promise<string[] | undefined> | string[] | undefined;
}

const SCRIPT_TEST = /(?:[._-](?:test|spec)s?|(?:^|\/)(?:__tests__\/.*|test(?:-[^/]*)?))\.[cm]?[jt]sx?$/;
const IN_TEST_FOLDER = new RegExp(`${SCRIPT_TEST.source}|(?:^|/)test/.*\\.[cm]?[jt]s$`);
const IDENTIFIER = /^\w+$/;

const option = (flag: string, value: string | undefined): string[] =>
  value === undefined ? [] : [`${flag}=${value}`];
const pattern = (name: string | undefined): string | undefined => name && escapeRegExp(name);
const stemOf = (path: string): string => posix.parse(path).name;
const junit = (idOf: (testcase: Attributes) => string) => (xml: string) => junitFailures(xml, idOf);
const byClass = junit(({ classname, name }) => [classname, name].filter(Boolean).join(' > '));

/** As pytest itself names a test: `tests/test_a.py::TestB::test_c`. */
function pytestId({ file = '', classname = '', name = '' }: Attributes): string {
  const module = file.replace(/\.py$/, '').replace(/[\\/]/g, '.');
  if (classname === '') return file || name;
  if (!`${classname}.`.startsWith(`${module}.`)) return `${classname}::${name}`;
  return [file, ...classname.slice(module.length).split('.').slice(1), name].join('::');
}

const pytest: Runner = {
  command: /^py\.?test(?: |$)/,
  ending: /^=* ?\d+ (?:failed|passed|errors?)\b.* in [\d.]+ ?s|^=+ short test summary/m,
  stopped: /^!{3,} |^_+ ERROR collecting |^INTERNALERROR/m,
  bails: /(?:^.*|\baddopts\b[^\]]*)[\s"'=](?:-[qvsl]*x[qvsl]*|--exitfirst|--maxfail)\b/,
  unbail: () => '--maxfail=0',
  goOn: { environment: { PYTEST_ADDOPTS: '--continue-on-collection-errors' } },
  report: {
    // Only the older family names a test's file. pytest splits the variable as a POSIX shell would.
    to: (file) => ({
      environment: { PYTEST_ADDOPTS: `--junitxml=${JSON.stringify(file)} -o junit_family=xunit1` },
    }),
    unless: /junit-?xml/,
    read: junit(pytestId),
  },
  narrowing: {
    files: /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests?)\.py$/,
    switches: /^-[qvxsl]+$|^-r\w+$|^--(?:verbose|quiet|exitfirst|strict[\w-]*|doctest-modules)$/,
    scope({ settings }) {
      const listed = /^testpaths *= *(\[[^\]]*\]|.*(?:\r?\n[ \t]+\S.*)*)/m.exec(settings)?.[1];
      return listed?.match(/[^\s"',[\]]+/g) ?? ['.'];
    },
    selects: /^-k/,
    args(paths, name) {
      // -k takes an expression, so only the name's plain words go into it.
      const words = name?.match(/[\p{L}\p{N}_]+/gu)?.filter((word) => !/^(?:and|or|not)$/.test(word)) ?? [];
      if ((name !== undefined && words.length === 0) || paths.some((path) => /\[|::/.test(path)))
        return undefined;
      return [...paths, ...(name === undefined ? [] : ['-k', words.join(' and ')])];
    },
  },
};

const jest: Runner = {
  command: /^(?:jest|(?:react-scripts|craco) test)(?: |$)/,
  ending: /^Tests: +\d/m,
  stopped: /● Test suite failed to run|^Test Suites:.* \d+ of \d+ total/m,
  bails: / (?:-b|--bail)\b|\bbail["']?: *(?:true|[1-9])/,
  unbail: () => '--bail=0',
  report: {
    to: (file) => ({ args: ['--json', `--outputFile=${file}`] }),
    unless: / --(?:json|outputFile)\b/,
    read: jestFailures,
  },
  narrowing: {
    files: SCRIPT_TEST,
    switches: /^-i$|^--(?:ci|coverage|verbose|silent|runInBand|forceExit|passWithNoTests|detectOpenHandles)$/,
    selects: /^(?:-t|--testNamePattern|--testPathPatterns?)\b/,
    args: (paths, name) => [
      ...option('--testNamePattern', pattern(name)),
      ...(paths.length > 0 ? ['--runTestsByPath', ...paths] : []),
    ],
  },
};

const vitest: Runner = {
  command: /^vitest(?: |$)/,
  ending: /^ +Tests +(?:\d|no tests)/m,
  stopped: /⎯ Failed Suites \d/,
  bails: / --bail\b|\bbail: *[1-9]/,
  // It refuses an option that is given twice.
  unbail: (args) => (args.some((arg) => arg.startsWith('--bail')) ? undefined : '--bail=0'),
  report: {
    to: (file) => ({ args: ['--reporter=default', '--reporter=junit', `--outputFile.junit=${file}`] }),
    unless: /\b(?:reporters?|outputFile)\b(?!: *\[? *['"](?:text|lcov|html))/,
    read: byClass,
  },
  narrowing: {
    files: SCRIPT_TEST,
    switches: /^--(?:run|coverage|globals|passWithNoTests|typecheck)$/,
    selects: /^(?:-t|--testNamePattern)\b/,
    args: (paths, name) => [...paths, ...option('--testNamePattern', pattern(name))],
  },
};

const mocha: Runner = {
  command: /^_?mocha(?: |$)/,
  ending: /^ +\d+ passing\b/m,
  stopped: /^ +"(?:before|after) (?:all|each)" hook/m,
  bails: / (?:-b|--bail)\b|\bbail["']?: *true/,
  unbail: () => '--no-bail',
  narrowing: {
    files: IN_TEST_FOLDER,
    switches: /^-b$|^--(?:recursive|exit|bail|check-leaks|parallel|colors?|forbid-only|full-trace)$/,
    scope({ settings, step }) {
      if (/\bspec["']? *:/.test(settings)) return undefined;
      return /\brecursive\b/.test(`${settings} ${step.args.join(' ')}`) ? ['test'] : ['test/*.*'];
    },
    selects: /^(?:-[gf]|--f?grep)\b/,
    args: (paths, name) => [...option('--fgrep', name), ...paths],
  },
};

const nodeTest: Runner = {
  command: /^(?:node|tsx) (?:.* )?--test(?: |$)/,
  ending: /^[#ℹ] fail \d/m,
  stopped: /^[#ℹ] cancelled [1-9]|^ {2}exitCode: [1-9]|^ {2}'test failed'$/m,
  narrowing: {
    files: /(?:^|\/)(?:test\/.*|test(?:-[^/]*)?|[^/]*[._-](?:test|spec))\.[cm]?[jt]sx?$/,
    switches:
      /^--(?:test|test-only|test-force-exit|enable-source-maps|no-[\w-]+|experimental-(?!loader)[\w-]+)$/,
    scope: () => ['**/test/**', '**/test.*', '**/test-*', '**/*[._-]test.*'],
    selects: /^--test-name-pattern\b/,
    args: (paths, name) => [...option('--test-name-pattern', pattern(name)), ...paths],
  },
};

const deno: Runner = {
  command: /^deno test(?: |$)/,
  ending: /^(?:ok|FAILED) \| \d+ passed/m,
  stopped: /\(uncaught error\)/,
  bails: / --fail-fast\b/,
  report: { to: (file) => ({ args: [`--junit-path=${file}`] }), unless: /junit/, read: byClass },
  narrowing: {
    files: SCRIPT_TEST,
    switches: /^-[ARWNE]+$|^--(?:allow-[\w-]+|no-check|parallel|doc|coverage)$/,
    selects: /^--filter\b/,
    args: (paths, name) => [...option('--filter', name), ...paths],
  },
};

const cargo: Runner = {
  command: /^cargo (?:\+\S+ )?test(?: |$)/,
  // Only with --no-fail-fast does it sum up the targets that failed.
  ending: /^error: \d+ targets? failed/m,
  stopped: /^error: could not compile|^ +process didn't exit successfully/m,
  goOn: { args: ['--no-fail-fast'] },
  narrowing: {
    files: /(?:^|\/)tests\/[^/]+\.rs$/,
    selects: /^--(?:test|lib|bins?|doc|all-targets|tests)\b/,
    args(paths, name) {
      if (paths.some((path) => posix.dirname(path) !== './tests') || !/^[\w:]+$/.test(name ?? '_'))
        return undefined;
      return [...paths.map((path) => `--test=${stemOf(path)}`), ...(name === undefined ? [] : [name])];
    },
  },
};

const go: Runner = {
  command: /^go test(?: |$)/,
  ending: /^(?:ok|FAIL) *\t/m,
  stopped: /^FAIL\t.* \[\w+ failed\]|^panic: |^exit status \d/m,
  bails: / --?failfast\b/,
  unbail: () => '-failfast=false',
  narrowing: {
    files: /_test\.go$/,
    switches: /^--?(?:v|race|short|cover|failfast)$/,
    selects: /^--?run\b/,
    async args(paths, name, { project, step }) {
      const texts = await Promise.all(paths.map((path) => project.text(step.cwd, path)));
      const own = texts.join('\n').match(/(?<=^func )(?:Test|Example|Fuzz)\w*/gm) ?? [];
      const wanted = pattern(name) ?? `^(${own.join('|')})$`;
      return [`-run=${wanted}`, ...new Set(paths.map((path) => posix.dirname(path)))];
    },
  },
};

const JVM_TEST = /(?:^|\/)src\/test\/.*(?:\/Test\w*|Tests?|TestCase|Spec)\.(?:java|kt|scala|groovy)$/;

/** Class and method names go into a runner's own filter language, so they must be plain. */
function filtersOf(
  paths: readonly string[],
  name: string | undefined,
  filterOf: (className: string | undefined) => string,
): string[] | undefined {
  const classes = paths.map(stemOf);
  if (![...classes, name ?? '_'].every((word) => IDENTIFIER.test(word))) return undefined;
  return (classes.length > 0 ? classes : [undefined]).map(filterOf);
}

const maven: Runner = {
  command: /^mvnw? (?:.* )?(?:test|verify|package|install)(?: |$)/,
  ending: /Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$/m,
  stopped: /COMPILATION ERROR|^\[INFO\] .* SKIPPED$|The forked VM terminated/m,
  bails: /skipAfterFailureCount/,
  goOn: { args: ['--fail-at-end'] },
  report: { written: '**/target/{surefire,failsafe}-reports/TEST-*.xml', read: byClass },
  narrowing: {
    files: JVM_TEST,
    selects: /^-Dtest=/,
    args(paths, name) {
      const filters = filtersOf(paths, name, (it = '*') => (name === undefined ? it : `${it}#${name}*`));
      return filters && [`-Dtest=${filters.join(',')}`, '-Dsurefire.failIfNoSpecifiedTests=false'];
    },
  },
};

const gradle: Runner = {
  command: /^gradlew? (?:.* )?\S*test(?: |$)/,
  ending: /^\d+ tests? completed/m,
  stopped: /^> Task \S*:compile\w* FAILED/m,
  bails: / --fail-fast\b|\bfailFast\b/,
  goOn: { args: ['--continue'] },
  report: { written: '**/build/test-results/*/TEST-*.xml', read: byClass },
  narrowing: {
    files: JVM_TEST,
    selects: /^--tests\b/,
    // A filter fails every subproject in which it matches nothing.
    args: (paths, name, { settings }) =>
      /^\s*include\b/m.test(settings)
        ? undefined
        : filtersOf(paths, name, (it = '') => `--tests=*${it}${name === undefined ? '' : `.${name}*`}`),
  },
};

const dotnet: Runner = {
  command: /^dotnet test(?: |$)/,
  ending: /^(?:Passed|Failed)! +- Failed: /m,
  stopped: /: error [A-Z]+\d+: |^Test Run Aborted/m,
  narrowing: {
    files: /Tests?\.[cf]s$/,
    selects: /^--filter\b/,
    args(paths, name) {
      const filters = filtersOf(
        paths,
        name,
        (it) => `FullyQualifiedName~${[it, name].filter(Boolean).join('.')}`,
      );
      return filters && ['--filter', filters.join('|')];
    },
  },
};

const unittest: Runner = {
  command: /^unittest(?: |$)/,
  ending: /^Ran \d+ tests? in /m,
  stopped: /_FailedTest|^ERROR: setUp(?:Class|Module) /m,
  bails: / (?:-f|--failfast)\b/,
};

const RUNNERS = [pytest, jest, vitest, mocha, nodeTest, deno, cargo, go, maven, gradle, dotnet, unittest];

export function runnerOf({ program, args }: Invocation): Runner | undefined {
  const line = [program, ...args].join(' ');
  // As in `node --experimental-vm-modules node_modules/jest/bin/jest.js`.
  const launched = line.replace(/^node (?:-\S+ )*\S*node_modules\/\S*?(\w+)(?:\.[cm]?js)?(?= |$)/, '$1');
  return RUNNERS.find(({ command }) => command.test(launched));
}

export async function placeOf(project: Project, step: Step): Promise<Place> {
  const names = braceExpand(configurationOf(step.program)).filter((name) => !name.endsWith('.py'));
  const given = step.args.filter((_, index) => /^(?:-c|--config)$/.test(step.args[index - 1] ?? ''));
  const texts = await Promise.all([
    ...enclosing(step.cwd).flatMap((folder) => names.map((name) => project.text(folder, name))),
    ...given.map((name) => project.text(step.cwd, name)),
    project
      .json(step.cwd, 'package.json', z.record(z.string(), z.unknown()))
      .then((manifest) => JSON.stringify(manifest?.[step.program] ?? '')),
  ]);
  return { project, step, settings: texts.join('\n') };
}
