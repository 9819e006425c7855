/** Calls of the tools that a workspace adds. */
import { once } from 'node:events';
import { ReinsError } from '../../base/errors';
import { fits, shortenToFit } from '../../context/tokens';
import { entryKey, loadedKey, skillContext } from '../../sources/skills';
import { findSkills, skillNamed } from '../../sources/skills/find';
import { loadSkill } from '../../sources/skills/load-skill';
import { additionsOf, isDecided } from '../../sources/source';
import { LOAD_SKILL } from '../../tools/definitions';
import { fingerprintOf, maskerOf } from '../../tools/environment';
import { mcpEffect } from '../../tools/registry';
import { mcpToolOf, modeRefusal } from '../gate';
import { modeAllows } from '../modes';
import type { CallScope, Plan } from './plan';

const NOTICE_TOKENS = 25;

export function planSkill({ call, state, environment, workspace, budget }: CallScope): Plan {
  return {
    async run() {
      const { name, ...request } = LOAD_SKILL.parameters.parse(call.arguments);
      const skill = skillNamed(await findSkills(workspace, environment.home), name);
      const known = additionsOf(state);
      const entry = known.get(entryKey(skill.name));
      const isWithheld = entry && isDecided(entry) ? entry.state === 'excluded' : skill.isManual;
      if (isWithheld && known.get(loadedKey(skill.name))?.state !== 'active')
        throw new ReinsError(
          'refused',
          `Refused: only the user can load the skill ${skill.name}.`,
          'Go on without it.',
        );
      return { result: await loadSkill(skill, request, skillContext(environment, state, budget)) };
    },
  };
}

export async function planMcp({ call, state, task, environment, budget, signal }: CallScope): Promise<Plan> {
  const { mcp } = environment;
  const offered = mcpToolOf(state, call.name);
  const stopped = once(signal, 'abort').then(() => undefined);
  // The log says what was offered. Consent and the read-only mark may have been taken back since.
  const live = offered && (await Promise.race([mcp?.tool(offered.server, offered.name), stopped]));
  if (!mcp || !live)
    throw new ReinsError('refused', `Refused: the server of ${call.name} is not available.`, '');
  const { server, tool } = live;
  if (!modeAllows(state.settings.mode, mcpEffect(tool))) throw modeRefusal(state, call);

  const cautions = ['An MCP tool may change anything that its server can reach, and Reins cannot undo that.'];
  if (task.attempt.staged.length > 0)
    cautions.push('It will not see the staged edits, which are not written yet.');
  const question = {
    kind: 'mcp' as const,
    server: server.name,
    tool: tool.name,
    command: `${server.name}: ${tool.name} ${JSON.stringify(call.arguments)}`,
    // The call's id is part of it, so no approval ever covers a second call.
    fingerprint: fingerprintOf([call.id, server.fingerprint, tool.name, call.arguments]),
    cautions,
  };
  return {
    question: tool.readOnly ? undefined : question,
    async run() {
      const { text, failed } = await mcp.call(server, tool.name, call.arguments, signal);
      const content = bounded(await maskerOf(environment, state).output(text), budget);
      return { failed, result: { label: call.name, content } };
    },
  };
}

function bounded(text: string, budget: number): string {
  if (fits(text, budget)) return text;
  const start = shortenToFit(text, Math.max(0, budget - NOTICE_TOKENS));
  return `${start}\n[${text.length - start.length + 1} more characters cut. Ask for less at a time.]`;
}
