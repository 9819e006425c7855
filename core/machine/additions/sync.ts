/** Reads project memory, skills and MCP servers, and brings the context in line with them. */
import { once } from 'node:events';
import type { Item } from '../../context/item';
import { openWorkspace } from '../../host/workspace';
import { readMemory } from '../../retrieval/memory/files';
import { findSkills, type Skills } from '../../retrieval/skills/find';
import type { Masker } from '../../secrets/masker';
import { type Environment, maskerOf, modelsWorkspace, secretsOf } from '../environment';
import { fold } from '../fold';
import type { Recorder } from '../recorder';
import type { State } from '../state';
import { loggedToolWishes, mcpWishes } from './mcp';
import { isRemembered, memoryWishes, touchedPaths } from './memory';
import { additionsOf, isDecided, reconcile } from './reconcile';
import { givesSkillAway, loadedKey, loadedWish, loaderWish, skillWishes } from './skills';

const NO_SERVERS = { servers: [], problems: [] };

/** It starts no server, and records nothing where nothing has changed. */
export async function syncAdditions(recorder: Recorder, environment: Environment): Promise<void> {
  const before = recorder.state;
  // Without staged edits: the model's proposal is not yet what the project says.
  const workspace = modelsWorkspace(environment, before, []);
  const [memory, skills, servers] = await Promise.all([
    readMemory(workspace, touchedPaths(before), (root) =>
      openWorkspace(
        { ...environment.host, root },
        { secrets: secretsOf(environment, before), mask: maskerOf(environment, before).text },
      ),
    ),
    findSkills(workspace, environment.home).then((found) => described(found, maskerOf(environment, before))),
    environment.mcp?.list() ?? NO_SERVERS,
  ]);
  const known = additionsOf(before);
  const asked = skills.skills.filter(({ name }) => known.has(loadedKey(name)));
  const loaded = await Promise.all(
    asked.map((skill) =>
      loadedWish(before, environment, skill, known.get(loadedKey(skill.name))?.metadata.words),
    ),
  );

  const { state } = recorder;
  // Another reading came in between, and this one may be the older.
  if (state !== before && !isSame(known, additionsOf(state))) return syncAdditions(recorder, environment);
  const items = reconcile(state, [
    ...mcpWishes(state, servers),
    ...memoryWishes(state, memory),
    ...skillWishes(state, skills, loaded),
  ]);
  const event = { type: 'additions.changed' as const, actor: 'runtime' as const, items };
  const doubled = doubledPassages(items.length > 0 ? fold(state, [event]) : state, skills);
  if (items.length + doubled.length > 0) recorder.record({ ...event, items: [...items, ...doubled] });
}

/** A skill's description is sent without a call, so it is masked here. */
async function described(found: Skills, masker: Masker): Promise<Skills> {
  const skills = found.skills.map(async (skill) => ({
    ...skill,
    description: (await masker.text(skill.description)).text,
  }));
  return { ...found, skills: await Promise.all(skills) };
}

/** Passages that are not sent yet, and that would say what memory or a skill is there to say. */
function doubledPassages(state: State, skills: Skills): Item[] {
  return state.items.slice(state.lastRequest?.items).flatMap((item): Item[] => {
    if (item.kind !== 'passage' || item.state !== 'active' || isDecided(item)) return [];
    const withheld = (reason: string): Item[] => [
      { ...item, state: 'excluded', reason, decidedBy: 'runtime' },
    ];
    if (isRemembered(state, item)) return withheld('project memory holds these lines');
    return givesSkillAway(state, skills, item) ? withheld('a skill is sent only once it is loaded') : [];
  });
}

function isSame(a: ReturnType<typeof additionsOf>, b: ReturnType<typeof additionsOf>): boolean {
  return a.size === b.size && [...a].every(([key, { metadata }]) => b.get(key)?.metadata === metadata);
}

/** The added tools as new settings have them. It cannot wait for a reading: a protocol sends only its own form. */
export function rewrittenTools(state: State): Item[] {
  const known = new Map([...additionsOf(state)].filter(([, { kind }]) => kind === 'tool'));
  const loader = [...known.values()].filter(({ metadata }) => !metadata.mcp && !metadata.addition?.gone);
  const wishes = [...loggedToolWishes(state), ...loader.map(({ reason }) => loaderWish(state, reason))];
  return reconcile(state, wishes, known);
}

/** Servers start when a task needs them. Stopping the task ends the wait, not the start. */
export async function startServers({ mcp }: Environment, signal: AbortSignal): Promise<void> {
  if (mcp && !signal.aborted) await Promise.race([mcp.start(), once(signal, 'abort')]);
}

export function listSkills(
  environment: Pick<Environment, 'host' | 'stateDir' | 'home' | 'secrets'>,
): Promise<Skills> {
  return findSkills(openWorkspace(environment.host, { secrets: secretsOf(environment) }), environment.home);
}
