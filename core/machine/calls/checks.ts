/** Calls that start a process: a discovered check, or the opt-in shell. */
import { sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { hasVerdict, isOnDisk } from '../../changes/attempt';
import { checksFor, discoverChecks, failuresIn, findCheck, summarizeOutput } from '../../changes/checks';
import { nodeFiles } from '../../host/node-files';
import { openWorkspace } from '../../host/workspace';
import type { Check, CheckRun } from '../../host/ports';
import { RUN_VERIFICATION, SHELL } from '../../tools/definitions';
import { OUTCOMES } from '../endings';
import { DEFAULT_CHECK_TIMEOUT_MS, wholeWorkspace } from '../environment';
import { currentBytes, fingerprintOf } from './disk';
import type { CallScope, Outcome, Plan } from './plan';

const PASS_TOKENS = 60;
/** A weak model makes more of the one assertion than of all the output. */
const GUIDED_FAILURE_TOKENS = 150;

export async function planCheck(scope: CallScope): Promise<Plan> {
  const { call, environment, task } = scope;
  const checks = await discoverChecks(environment.host, environment.checks);
  const isFirst = call.actor === 'runtime' && call.arguments.check === undefined;
  const name = isFirst
    ? testsOf(scope, checks)?.name
    : RUN_VERIFICATION.parameters.parse(call.arguments).check;
  if (name === undefined) return { run: () => ({}) };
  // The runtime waits for a record under this very name, so a like one would be run for ever.
  const check =
    call.actor === 'runtime' ? checks.find((each) => each.name === name) : findCheck(checks, name);
  if (!check) return { run: () => vanished(name) };

  const changes = isOnDisk(task.attempt) ? task.attempt.applied : [];
  const workspace = wholeWorkspace(environment);
  const definers = await Promise.all(
    check.definedBy.map((path) => workspace.resolve(path).catch(() => path)),
  );
  const touched = changes.filter(({ path }) => definers.some((definer) => sameName(definer, path)));
  const { command, expansion, cwd } = check;
  return {
    question: {
      kind: 'check',
      name: check.name,
      command,
      expansion,
      cwd,
      fingerprint: fingerprintOf([check, touched]),
      cautions: touched.map(({ path }) => `This task changed ${path}, which defines what the check runs.`),
    },
    run: () => runCheck(scope, check),
  };
}

/** The tests nearest to the code that the prompt led to. */
function testsOf({ state, task }: CallScope, checks: readonly Check[]): Check | undefined {
  const [shown] = state.items.slice(task.firstItem).flatMap(({ metadata }) => metadata.evidence ?? []);
  return checksFor(checks, [shown?.path ?? '.']).find(({ kind }) => kind === 'test');
}

function vanished(name: string): Outcome {
  const heading = `${name} ${OUTCOMES.not_started}`;
  return {
    failed: true,
    result: { label: heading, content: `The check ${heading}: the project does not define it now.` },
    steps: [{ kind: 'checked', record: { name, outcome: 'not_started', failures: [] } }],
  };
}

/** Where the file system ignores case, `Makefile` and `makefile` are one file. */
function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

async function runCheck(scope: CallScope, check: Check): Promise<Outcome> {
  const intact = await isIntact(scope);
  const run = await runFor(scope, check);
  const outcome = hasVerdict(run) && !(intact && (await isIntact(scope))) ? 'disturbed' : run.outcome;
  const failures = outcome === 'failed' ? failuresIn(run.output) : [];
  const where = scope.task.attempt.takenBack ? ' without the change' : '';
  const heading = `${check.name} ${OUTCOMES[outcome]}${where}`;
  return {
    failed: outcome !== 'passed',
    result: {
      label: heading,
      content: report(`The check ${heading}`, run, outcome === 'passed' ? PASS_TOKENS : failureBudget(scope)),
    },
    steps: [{ kind: 'checked', record: { name: check.name, outcome, failures } }],
  };
}

function failureBudget({ state, budget }: CallScope): number {
  return state.settings.model.help === 'guided' ? Math.min(budget, GUIDED_FAILURE_TOKENS) : budget;
}

/** Whether the files that the task changed are as it left them. */
async function isIntact({ environment, task: { attempt } }: CallScope): Promise<boolean> {
  if (!isOnDisk(attempt)) return true;
  const { host } = environment;
  const disk = openWorkspace({ ...host, files: nodeFiles(host.root) }, { secrets: [] });
  const same = attempt.applied.map(({ path, after }) =>
    currentBytes(disk, path).then(
      (now) => now === after,
      () => false,
    ),
  );
  return (await Promise.all(same)).every(Boolean);
}

export function planShell(scope: CallScope): Plan {
  const { command } = SHELL.parameters.parse(scope.call.arguments);
  const cautions = ['A shell command is not reversible: Reins cannot undo what it does.'];
  if (scope.task.attempt.staged.length > 0)
    cautions.push('It will not see the staged edits, which are not written yet.');
  return {
    // The call's id is part of it, so no approval ever covers a second command.
    question: { kind: 'shell', command, fingerprint: fingerprintOf([scope.call.id, command]), cautions },
    async run() {
      const check: Check = { name: 'shell', kind: 'other', command, cwd: '.', definedBy: [] };
      const run = await runFor(scope, check);
      const heading = `The command ${run.exitCode === undefined ? OUTCOMES[run.outcome] : 'ended'}`;
      return {
        failed: run.outcome !== 'passed',
        result: { label: command, content: report(heading, run, scope.budget) },
      };
    },
  };
}

/** Absolute paths cost tokens, and a model copies them, so the workspace's own become relative. */
async function runFor({ environment, signal, onOutput }: CallScope, check: Check): Promise<CheckRun> {
  const { host, checkTimeoutMs: timeoutMs = DEFAULT_CHECK_TIMEOUT_MS } = environment;
  const run = await host.checks.run(check, { timeoutMs, signal, onOutput });
  const output = run.output
    .replaceAll(`${pathToFileURL(host.root).href}/`, '')
    .replaceAll(host.root + sep, '');
  return { ...run, output };
}

function report(heading: string, { exitCode, output }: CheckRun, budget: number): string {
  const code = exitCode === undefined ? '' : ` (exit code ${exitCode})`;
  return `${heading}${code}.\n${summarizeOutput(output, budget)}`.trim();
}
