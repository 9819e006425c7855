/** Runs the tests ahead of a diagnosis and searches from their failure, since a weak model seldom runs them itself. */
import * as z from 'zod';
import { atMost, setAside } from '../machine/agent';
import { isDropped } from '../machine/gate';
import { MODES } from '../machine/modes';
import { promptOf, RUN_CHECK } from '../machine/state';
import { lookAtFailure } from '../search/failure';
import { searchFor } from '../search/look';
import { NEAREST_TESTS } from '../tools/run-check';
import { runtimeTool } from '../tools/tool';
import type { Aid } from './aid';
import { draftsOf, firstLook, queryFor } from './first-look';

const lookAtOutput = runtimeTool({
  name: 'look_at_failure',
  effect: 'read',
  parameters: z.object({ failure: z.string() }),
  plan: ({ failure }, scope) => ({
    async run() {
      const { state, task, workspace } = scope;
      const query = queryFor(scope, promptOf(state, task));
      const suspects = await lookAtFailure(workspace, query, failure);
      return { drafts: draftsOf(state, suspects.length > 0 ? suspects : await searchFor(workspace, query)) };
    },
  }),
  recover: () => ({}),
});

export const firstCheck: Aid = {
  name: 'first-check',
  tools: [lookAtOutput],
  beforeRequest({ state, task, agent }) {
    const isDue = MODES[state.settings.mode].startsFrom === 'failure' && task.turns === 0;
    if (!isDue || isDropped(state, RUN_CHECK)) return undefined;
    const check = atMost(1, task, {
      kind: 'call',
      reason: 'first check',
      name: RUN_CHECK,
      arguments: { check: NEAREST_TESTS },
      optional: true,
    });
    const isRed = task.attempt.baseline.some(({ outcome }) => outcome === 'failed');
    if (check || !isRed || !agent.aids.includes(firstLook)) return check;

    // The failure says more of where to look than the prompt did.
    const own = state.items.slice(task.firstItem);
    const failure = own.findLast(({ source }) => source === RUN_CHECK)?.content ?? '';
    const passages = own.filter(
      ({ kind, state: sent, pinned }) => kind === 'passage' && sent === 'active' && !pinned,
    );
    const reason = 'look at the failure';
    const changes = setAside(passages, reason);
    return atMost(1, task, {
      kind: 'call',
      reason,
      name: lookAtOutput.name,
      arguments: { failure },
      changes,
    });
  },
};
