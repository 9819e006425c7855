/** Calls that start a process: a discovered check, or the opt-in shell. */
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type ChangeStep, type CheckRecord, hasVerdict, isOnDisk, NO_GAPS } from '../changes/attempt';
import {
  causesIn,
  cautionsOf,
  checksFor,
  discoverChecks,
  failuresIn,
  findCheck,
  offeredFor,
  offersOf,
  summarizeOutput,
  verdictOf,
  watchWrites,
} from '../changes/checks';
import { OUTCOMES } from '../changes/checks/remarks';
import type { CallScope, Outcome, Plan } from '../machine/calls/plan';
import type { State } from '../machine/state';
import { nodeFiles } from '../workspace/node-files';
import type { Check, CheckRun } from '../workspace/ports';
import { openWorkspace } from '../workspace/workspace';
import { RUN_VERIFICATION, SHELL } from './definitions';
import {
  currentBytes,
  DEFAULT_CHECK_TIMEOUT_MS,
  type Environment,
  fingerprintOf,
  maskerOf,
  wholeWorkspace,
} from './environment';

const PASS_TOKENS = 60;
/** A weak model makes more of the one assertion than of all the output. */
const GUIDED_FAILURE_TOKENS = 150;

/** The project's checks, with those of the host's settings and of the session's. */
export function checksOf({ host, checks }: Environment, { settings }: State): Promise<Check[]> {
  return discoverChecks(host, { ...checks, ...settings.checks });
}

export async function planCheck(scope: CallScope): Promise<Plan> {
  const { call, environment, task } = scope;
  const checks = await checksOf(environment, scope.state);
  const isFirst = call.actor === 'runtime' && call.arguments.check === undefined;
  const name = isFirst
    ? checksFor(checks, [placeOf(scope)]).find(isTest)?.name
    : RUN_VERIFICATION.parameters.parse(call.arguments).check;
  if (name === undefined) {
    const offered = offersOf(offeredFor(checks, [placeOf(scope)]).filter(isTest));
    return { run: () => ({ steps: [{ kind: 'left_out', gaps: { ...NO_GAPS, offered } }] }) };
  }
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
      cautions: [
        ...cautionsOf(check),
        ...touched.map(({ path }) => `This task changed ${path}, which defines what the check runs.`),
      ],
    },
    run: () => runCheck(scope, check),
  };
}

/** The code that the prompt led to. */
function placeOf({ state, task }: CallScope): string {
  const [shown] = state.items.slice(task.firstItem).flatMap(({ metadata }) => metadata.evidence ?? []);
  return shown?.path ?? '.';
}

function isTest({ kind }: Check): boolean {
  return kind === 'test';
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
  const written = await watchWrites(scope.environment.host);
  const run = await runFor(scope, check);
  const record = recordOf(check, run, intact && (await isIntact(scope)));
  const { outcome } = record;
  const where = scope.task.attempt.takenBack ? ' without the change' : '';
  const heading = `${check.name} ${OUTCOMES[outcome]}${where}`;
  return {
    failed: outcome !== 'passed',
    result: {
      label: heading,
      content: report(`The check ${heading}`, run, outcome === 'passed' ? PASS_TOKENS : failureBudget(scope)),
    },
    steps: [{ kind: 'checked', record }, ...sideEffects(scope, 'check', await written())],
  };
}

function recordOf(check: Check, run: CheckRun, intact: boolean): CheckRecord {
  const { name } = check;
  if (hasVerdict(run) && !intact) return { name, outcome: 'disturbed', failures: [] };
  const verdict = verdictOf(check, run);
  if (verdict.outcome !== 'failed') return { name, ...verdict, failures: [] };
  return { name, ...verdict, failures: failuresIn(run.output), causes: causesIn(run.output) };
}

/** The state folder may lie in the workspace, and its log grows meanwhile. */
function sideEffects(
  { environment }: CallScope,
  by: 'check' | 'shell',
  written: readonly string[],
): ChangeStep[] {
  const { host, stateDir } = environment;
  const paths = written.filter((path) => !join(host.root, path).startsWith(stateDir + sep));
  return paths.length > 0 ? [{ kind: 'side_effects', by, paths }] : [];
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
      const written = await watchWrites(scope.environment.host);
      const run = await runFor(scope, check);
      const heading = `The command ${run.exitCode === undefined ? OUTCOMES[run.outcome] : 'ended'}`;
      return {
        failed: run.outcome !== 'passed',
        result: { label: command, content: report(heading, run, scope.budget) },
        steps: sideEffects(scope, 'shell', await written()),
      };
    },
  };
}

/** Absolute paths cost tokens, and a model copies them, so the workspace's own become relative. */
async function runFor({ environment, state, signal, onOutput }: CallScope, check: Check): Promise<CheckRun> {
  const { host } = environment;
  const timeoutMs = state.settings.checkTimeoutMs ?? environment.checkTimeoutMs ?? DEFAULT_CHECK_TIMEOUT_MS;
  const run = await host.checks.run(check, { timeoutMs, signal, onOutput });
  const output = (await maskerOf(environment, state).output(run.output))
    .replaceAll(`${pathToFileURL(host.root).href}/`, '')
    .replaceAll(host.root + sep, '');
  return { ...run, output };
}

function report(heading: string, { exitCode, output }: CheckRun, budget: number): string {
  const code = exitCode === undefined ? '' : ` (exit code ${exitCode})`;
  return `${heading}${code}.\n${summarizeOutput(output, budget)}`.trim();
}
