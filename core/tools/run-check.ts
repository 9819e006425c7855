/** Runs one of the project's checks. The model can name one, never write one. */
import { join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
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
import { type Outcome, runtimeCall } from '../machine/calls';
import { levelOf } from '../machine/modes';
import { RUN_CHECK, type State } from '../machine/state';
import { nodeFiles } from '../workspace/node-files';
import type { Check, CheckRun } from '../workspace/ports';
import { openWorkspace } from '../workspace/workspace';
import {
  currentBytes,
  DEFAULT_CHECK_TIMEOUT_MS,
  maskerOf,
  type ToolEnvironment,
  wholeWorkspace,
} from './environment';
import { type CallScope, defineTool, fingerprintOf, nameSchema, type Plan, resultUnknown } from './tool';

const PASS_TOKENS = 60;

/** The project's checks, with those of the host's settings and of the session's. */
export function checksOf({ host, checks }: ToolEnvironment, { settings }: State): Promise<Check[]> {
  return discoverChecks(host, { ...checks, ...settings.checks });
}

/** In place of a name, for the runtime: the tests nearest to the code that the prompt led to. */
export const NEAREST_TESTS = '(nearest tests)';

export const runVerification = defineTool({
  name: RUN_CHECK,
  description: 'Run a check: test, typecheck or lint.',
  effect: 'check',
  parameters: z.object({ check: nameSchema }),
  plan: ({ check }, scope) => planCheck(check, scope),
  recover({ call, task }) {
    const { question } = call;
    if (question?.kind !== 'check' || !isOnDisk(task.attempt)) return resultUnknown(call);
    // Whoever asked for it, recovery can then verify the change without the model.
    return {
      ...resultUnknown(call),
      after: (now) => [runtimeCall(now, RUN_CHECK, { check: question.name })],
    };
  },
});

async function planCheck(wanted: string, scope: CallScope): Promise<Plan> {
  const { call, environment, task } = scope;
  const checks = await checksOf(environment, scope.state);
  const isFirst = call.actor === 'runtime' && wanted === NEAREST_TESTS;
  const name = isFirst ? checksFor(checks, [placeOf(scope)]).find(isTest)?.name : wanted;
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
      content: describeRun(
        `The check ${heading}`,
        run,
        outcome === 'passed' ? PASS_TOKENS : Math.min(scope.budget, levelOf(scope.state.settings).failure),
      ),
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
export function sideEffects(
  { environment }: CallScope,
  by: 'check' | 'shell',
  written: readonly string[],
): ChangeStep[] {
  const { host, stateDir } = environment;
  const paths = written.filter((path) => !join(host.root, path).startsWith(stateDir + sep));
  return paths.length > 0 ? [{ kind: 'side_effects', by, paths }] : [];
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

/** Absolute paths cost tokens, and a model copies them, so the workspace's own become relative. */
export async function runFor(
  { environment, state, signal, onOutput }: CallScope,
  check: Check,
): Promise<CheckRun> {
  const { host } = environment;
  const timeoutMs = state.settings.checkTimeoutMs ?? environment.checkTimeoutMs ?? DEFAULT_CHECK_TIMEOUT_MS;
  const run = await host.checks.run(check, { timeoutMs, signal, onOutput });
  const output = (await maskerOf(environment, state).output(run.output))
    .replaceAll(`${pathToFileURL(host.root).href}/`, '')
    .replaceAll(host.root + sep, '');
  return { ...run, output };
}

export function describeRun(heading: string, { exitCode, output }: CheckRun, budget: number): string {
  const code = exitCode === undefined ? '' : ` (exit code ${exitCode})`;
  return `${heading}${code}.\n${summarizeOutput(output, budget)}`.trim();
}
