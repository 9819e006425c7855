/** Runs a check or a command: its output masked, and what it writes taken into the task's changes. */
import { sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ChangeStep } from '../changes/attempt';
import { summarizeOutput } from '../changes/checks';
import type { Snapshot } from '../changes/snapshot';
import type { Check, CheckRun } from '../workspace/ports';
import { DEFAULT_CHECK_TIMEOUT_MS, ledgerOf, maskerOf } from './environment';
import type { CallScope } from './tool';

type RunScope = Pick<CallScope, 'environment' | 'state' | 'signal' | 'onOutput'>;

export async function runProcess(scope: RunScope, check: Check): Promise<CheckRun> {
  const { environment, state, signal, onOutput } = scope;
  const timeoutMs = state.settings.checkTimeoutMs ?? environment.checkTimeoutMs ?? DEFAULT_CHECK_TIMEOUT_MS;
  const run = await environment.host.checks.run(check, { timeoutMs, signal, onOutput });
  return { ...run, output: await presentable(scope, run.output) };
}

/** Without secrets. Absolute paths cost tokens, and a model copies them, so the workspace's own become relative. */
export async function presentable({ environment, state }: RunScope, output: string): Promise<string> {
  const { root } = environment.host;
  return (await maskerOf(environment, state).output(output))
    .replaceAll(`${pathToFileURL(root).href}/`, '')
    .replaceAll(root + sep, '');
}

export function describeRun(heading: string, { exitCode, output }: CheckRun, budget: number): string {
  const code = exitCode === undefined ? '' : ` (exit code ${exitCode})`;
  return `${heading}${code}.\n${summarizeOutput(output, budget)}`.trim();
}

export async function snapshotOf({ environment: { host, stateDir } }: CallScope): Promise<Snapshot> {
  const { takeSnapshot } = await import('../changes/snapshot');
  return takeSnapshot(host, stateDir);
}

export type Ran = Extract<ChangeStep, { kind: 'ran' }>;

/** Journals what a process wrote, so that it can be undone. `run` tells apart the processes of one call. */
export async function journaled(
  { environment, state, task, call }: CallScope,
  by: Ran['by'],
  { changes, unrecorded }: Pick<Ran, 'changes' | 'unrecorded'>,
  run = 0,
): Promise<Ran> {
  if (changes.length > 0) {
    const owner = { id: `${state.id}-${call.id}-${run}`, session: state.id, task: task.number };
    await (await ledgerOf(environment)).record(changes, owner);
  }
  return { kind: 'ran', by, changes, unrecorded };
}
