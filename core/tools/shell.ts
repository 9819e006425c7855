import * as z from 'zod';
import { OUTCOMES } from '../changes/checks/remarks';
import { watchWrites } from '../changes/checks/writes';
import type { Check } from '../workspace/ports';
import { describeRun, runFor, sideEffects } from './run-check';
import { type CallScope, defineTool, fingerprintOf, nameSchema, type Plan } from './tool';

export const shell = defineTool({
  name: 'shell',
  description: 'Run a shell command, if the user approves it.',
  effect: 'shell',
  optIn: 'shell',
  parameters: z.object({ command: nameSchema }),
  plan: ({ command }, scope) => planShell(command, scope),
});

function planShell(command: string, scope: CallScope): Plan {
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
        result: { label: command, content: describeRun(heading, run, scope.budget) },
        steps: sideEffects(scope, 'shell', await written()),
      };
    },
  };
}
