/** Sets a check up to tell its failures one by one, and reads them after the run. */
import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Check, CheckRun, Host } from '../../workspace/ports';
import { listDisk } from '../../workspace/search';
import { quote } from './command-line';
import { plainLines } from './failures';
import { isPlumbing } from './programs';
import { Project } from './project';
import { failuresInProse, failuresOutsideTests, withAnyReason } from './prose';
import { type Step, stepsBehind } from './reach';
import { type CheckFailure, comparable, type RawFailure } from './reasons';
import { type Edit, rewritten } from './rewrite';
import { type Additions, type Place, placeOf, type Runner, runnerOf } from './runners';
import { narrowed, type Selection } from './selection';
import { verdictOf } from './verdict';

const OUTPUT_CUT = /^\[\d+ characters cut\]$/m;

export interface PreparedRun {
  /** What to hand to `host.checks.run`. It differs from run to run, so approve the original. */
  readonly check: Check;
  readonly isNarrowed: boolean;
  /** Also cleans up, so call it whatever the outcome. A report is read from a file: `mask` hides its secrets. */
  read(run: CheckRun, mask?: (text: string) => Promise<string>): Promise<RunReading>;
}

export interface RunReading {
  /** A run that failed has at least one: where none can be told apart, the whole output, with an empty id. */
  readonly failures: CheckFailure[];
  /** Everything ran, so that what is not among the failures did not fail. */
  readonly isComplete: boolean;
}

interface Behind {
  readonly check: Check;
  /** The steps that do the check's work, in order. */
  readonly workers: readonly Step[];
  /** Its test runner, if it has just one. */
  readonly only?: Place & { readonly runner: Runner; readonly isUnbailed?: boolean };
}

export async function behind(project: Project, check: Check): Promise<Behind> {
  const workers = (await stepsBehind(project, check.command, check.cwd)).filter((step) => !isPlumbing(step));
  const [step, ...others] = workers.filter(runnerOf);
  const runner = step && others.length === 0 ? runnerOf(step) : undefined;
  return { check, workers, only: step && runner && { runner, ...(await placeOf(project, step)) } };
}

export async function prepareRun(host: Host, check: Check, selection: Selection = {}): Promise<PreparedRun> {
  const project = await Project.open(host);
  const { workers, only } = await behind(project, check);
  if (!only) {
    return {
      check,
      isNarrowed: false,
      read: (run) => Promise.resolve(readingOf(host, run, { check, workers })),
    };
  }
  const { runner, step, settings } = only;
  const rewrite = (edit: Edit): Promise<string | undefined> =>
    rewritten(project, check.command, check.cwd, edit);
  // A narrowed run is compared with a whole one, so it gets a report only where that does.
  const takesArguments =
    (await rewrite({ words: (words) => [...words, '-x'], isPartial: false })) !== undefined;
  const fits = (additions: Additions | undefined): additions is Additions =>
    additions !== undefined && check.task === undefined && (!additions.args || takesArguments);
  const { report } = runner;
  const isWanted = fits(report?.to?.('')) && !report?.unless?.test(`${step.words.join(' ')}\n${settings}`);
  const folder = isWanted ? await mkdtemp(join(tmpdir(), 'reins-report-')).catch(() => undefined) : undefined;
  const file = folder && join(folder, 'report');
  // A run that ends at an old failure would hide every new one behind it.
  const unbail = runner.bails?.test(`${step.words.join(' ')}\n${settings}`) && runner.unbail?.(step.args);
  const toTheEnd = unbail ? { args: [unbail] } : undefined;
  const additions = [runner.goOn, toTheEnd, file === undefined ? undefined : report?.to?.(file)].filter(fits);

  const args = additions.flatMap((each) => each.args ?? []).filter((word) => !step.args.includes(word));
  const extended = (words: readonly string[]): string[] => [...words, ...args.map((word) => quote(word))];
  const narrow = runner.narrowing && (await narrowed(runner.narrowing, only, selection));
  const part = narrow && (await rewrite({ words: (words) => narrow(extended(words)), isPartial: true }));
  const whole = args.length > 0 ? await rewrite({ words: extended, isPartial: false }) : undefined;
  const isNarrowed = part !== undefined;
  const stale = await stampsOfReports(host, report?.written);
  return {
    check: {
      ...check,
      command: part ?? whole ?? check.command,
      environment: environmentOf(additions),
      ...(isNarrowed && { task: undefined }),
    },
    isNarrowed,
    async read(run, mask = (text) => Promise.resolve(text)) {
      try {
        const fresh = [...(await stampsOfReports(host, report?.written))].flatMap(([path, stamp]) =>
          stale.get(path) === stamp ? [] : path,
        );
        const reported = await reportedIn(file === undefined ? fresh : [file], runner, mask);
        const ran = isNarrowed ? workers.slice(0, workers.indexOf(step) + 1) : workers;
        return readingOf(
          host,
          run,
          { check, workers: ran, only: { ...only, isUnbailed: fits(toTheEnd) } },
          reported,
        );
      } finally {
        if (folder !== undefined) await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

/** Each variable holds options, which follow those that the user has set. */
function environmentOf(additions: readonly Additions[]): Record<string, string> {
  const environment: Record<string, string> = {};
  for (const [name, value] of additions.flatMap((each) => Object.entries(each.environment ?? {})))
    environment[name] = `${environment[name] ?? process.env[name] ?? ''} ${value}`.trim();
  return environment;
}

/** Build folders keep the reports of earlier runs. */
async function stampsOfReports(
  host: Host,
  glob: string | undefined,
): Promise<Map<string, number | undefined>> {
  const stamps = new Map<string, number | undefined>();
  if (glob === undefined) return stamps;
  const paths = await listDisk(host, ['--no-ignore', `--glob=${glob}`, '--glob=!node_modules']);
  for (const path of paths.sort().map((each) => join(host.root, each)))
    stamps.set(path, (await stat(path).catch(() => undefined))?.mtimeMs);
  return stamps;
}

async function reportedIn(
  files: readonly string[],
  { report }: Runner,
  mask: (text: string) => Promise<string>,
): Promise<RawFailure[]> {
  const failures: RawFailure[] = [];
  for (const file of files) {
    const text = await readFile(file, 'utf8').catch(() => '');
    for (const { id, reason, detail } of (await report?.read(text)) ?? [])
      failures.push({ id: await mask(id), reason: await mask(reason), detail: await mask(detail) });
  }
  return failures;
}

function readingOf(
  host: Host,
  run: CheckRun,
  source: Behind,
  reported: readonly RawFailure[] = [],
): RunReading {
  if (run.outcome !== 'failed')
    return { failures: [], isComplete: verdictOf(source.check, run).outcome === 'passed' };
  const relative = (text: string): string =>
    text.replaceAll(`${pathToFileURL(host.root).href}/`, '').replaceAll(host.root + sep, '');
  const lines = plainLines(relative(run.output));
  const output = lines.join('\n');
  // A report says nothing of the compiler, or of the check's other steps.
  const beside = source.workers.length > 1 || source.only?.runner.report?.written !== undefined;
  const printed = failuresInProse(lines).filter(
    ({ isDiagnostic }) => reported.length === 0 || (beside && isDiagnostic),
  );
  const failures = [
    ...reported.map(({ id, reason, detail }) => ({
      id: relative(id),
      reason: relative(reason),
      detail: relative(detail),
    })),
    ...(source.workers.some(runnerOf) ? printed : withAnyReason(printed, lines)),
    ...failuresOutsideTests(output),
  ];
  // The two streams arrive in no fixed order, so the lines of an unknown format are compared sorted.
  if (failures.length === 0)
    return {
      failures: comparable([{ id: '', reason: lines.toSorted().join('\n'), detail: output }]),
      isComplete: false,
    };
  const isWhole = run.exitCode !== undefined && (reported.length > 0 || !OUTPUT_CUT.test(output));
  return { failures: comparable(failures), isComplete: isWhole && ranToTheEnd(source, output) };
}

function ranToTheEnd({ workers, only }: Behind, output: string): boolean {
  const runners = workers.map(runnerOf);
  // After `a && b`, only a runner's closing line shows that `b` was reached.
  if (workers.length > 1 && runners.at(-1) === undefined) return false;
  return workers.every((step, index) => {
    const runner = runners[index];
    if (!runner) return !/\(errors prevented further checking\)|^error: could not compile/m.test(output);
    const endings = output.match(new RegExp(runner.ending, 'gm'))?.length ?? 0;
    return (
      endings >= runners.filter((other) => other === runner).length &&
      !runner.stopped?.test(output) &&
      (only?.isUnbailed || !runner.bails?.test(`${step.words.join(' ')}\n${only?.settings ?? ''}`))
    );
  });
}
