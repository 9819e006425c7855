/** Runs a command of the model's, once a person or one of their standing rules has allowed it. */
import * as z from 'zod';
import { advance } from '../changes/attempt';
import { listOf, OUTCOMES } from '../changes/checks/remarks';
import type { Rule } from '../machine/approvals';
import type { Outcome } from '../machine/calls';
import type { Check, CheckRun } from '../workspace/ports';
import { isCovered, ruleFor } from '../workspace/shell-words';
import { dueSteps } from './apply-changes';
import { forgetRuns } from './baselines';
import { describeRun, journaled, runProcess, snapshotOf } from './process';
import { readProjectSettings } from './project-settings';
import { checksOf } from './run-check';
import {
  type CallScope,
  defineTool,
  fingerprintOf,
  nameSchema,
  type Plan,
  resultUnknown,
  WRITE_FIRST,
} from './tool';

const CAUTION =
  'A command can do whatever you can. Undo takes back only what it changes among the files here.';

export const shell = defineTool({
  name: 'shell',
  description: 'Run a shell command.',
  effect: 'shell',
  optIn: 'shell',
  parameters: z.object({ command: nameSchema }),
  plan: ({ command }, scope) => planShell(command, scope),
  // Nobody saw what it wrote, so no earlier pass stands.
  recover: ({ call }) => ({
    ...resultUnknown(call),
    steps: [
      { kind: 'ran', by: 'shell', changes: [], unrecorded: ['whatever the interrupted command wrote'] },
    ],
  }),
});

async function planShell(command: string, scope: CallScope): Promise<Plan> {
  const { call, task, environment } = scope;
  if (task.attempt.staged.length > 0) return WRITE_FIRST;
  const { rules } = await readProjectSettings(environment);
  const covers = ({ kind, match }: Rule): boolean =>
    kind === 'prefix' ? isCovered(command, match) : kind === 'exact' && command === match;
  return {
    question: {
      kind: 'shell',
      command,
      // The call's id is part of it, so no approval ever covers a second command.
      fingerprint: fingerprintOf([call.id, command]),
      cautions: [CAUTION],
      rule: ruleOf(command),
    },
    allowedBy: [...(environment.allow ?? []).map(prefixRule), ...rules].find(covers),
    run: () => runShell(command, scope),
  };
}

function ruleOf(command: string): Rule {
  const rule = ruleFor(command);
  return 'prefix' in rule ? prefixRule(rule.prefix) : { kind: 'exact', match: command, label: command };
}

function prefixRule(prefix: string): Rule {
  return { kind: 'prefix', match: prefix, label: `${prefix} …` };
}

export function shellCheck(command: string): Check {
  return { name: 'shell', kind: 'other', command, cwd: '.', definedBy: [] };
}

export function describeCommand(run: CheckRun, budget: number): string {
  return describeRun(
    `The command ${run.exitCode === undefined ? OUTCOMES[run.outcome] : 'ended'}`,
    run,
    budget,
  );
}

async function runShell(command: string, scope: CallScope): Promise<Outcome> {
  const { environment, state, task, budget } = scope;
  const [known, snapshot] = await Promise.all([checksOf(environment, state), snapshotOf(scope)]);
  await forgetRuns(environment);
  const run = await runProcess(scope, shellCheck(command));
  const ran = await journaled(scope, 'shell', await snapshot.changes());

  const paths = ran.changes.map(({ path }) => path);
  const changed = paths.length > 0 ? `\nIt changed: ${listOf(paths)}.` : '';
  return {
    failed: run.outcome !== 'passed',
    result: { label: command, content: describeCommand(run, budget) + changed },
    // What it wrote is as much the task's change as an edit is, and calls for the same checks.
    steps: [ran, ...(paths.length > 0 ? await dueSteps(scope, advance(task.attempt, ran), [], known) : [])],
  };
}
