/** Puts together the tools, sources and aids that a session's settings and its host call for. */
import { AIDS, aidsOf, look } from '../aids';
import type { Source } from '../sources/source';
import type { Endpoint, Server } from '../gateway/setup';
import type { Agent } from '../machine/agent';
import type { Settings, State } from '../machine/state';
import { mcpSource } from '../sources/mcp';
import type { McpServers } from '../sources/mcp/servers';
import { memorySource } from '../sources/memory';
import { loadSkillTool, skillSource } from '../sources/skills';
import { toolSource } from '../sources/source';
import { repositoryTools, TOOLS } from '../tools';
import type { ToolEnvironment } from '../tools/environment';
import { readHistory } from '../tools/read/read-history';
import type { Tool } from '../tools/tool';

/** What a host gives the runtime. None of it is logged. */
export interface Environment extends ToolEnvironment {
  readonly mcp?: McpServers;
  /** The library caller's own. */
  readonly tools?: readonly Tool[];
  /** Adds the key, or starts the embedded engine with room for `window` tokens. */
  endpointFor(server: Server, window?: number): Promise<Endpoint>;
}

export interface SessionAgent extends Agent {
  readonly tools: readonly Tool[];
}

/** Every aid's, in force or not, since a call may outlast a change of settings. */
const AID_TOOLS = [look, ...AIDS.flatMap(({ tools = [] }) => tools)];

/** The names that an added tool cannot have. */
export const RESERVED_NAMES = [...TOOLS, readHistory, ...AID_TOOLS, loadSkillTool].map(({ name }) => name);

export function sourcesOf(environment: Environment): Source[] {
  const own = environment.tools ?? [];
  return [
    toolSource([
      ...repositoryTools(environment),
      ...AID_TOOLS.filter(({ listedBy }) => listedBy === 'source'),
      ...own,
    ]),
    mcpSource(environment.mcp, [...RESERVED_NAMES, ...own.map(({ name }) => name)]),
    memorySource(environment),
    skillSource(environment),
  ];
}

/** For a session that has no state yet. */
export function baseAgent(settings: Settings): SessionAgent {
  return {
    tools: [...TOOLS, ...AID_TOOLS.filter(({ listedBy }) => listedBy === 'none')],
    aids: aidsOf(settings),
  };
}

export function agentOf(environment: Environment, state: State): SessionAgent {
  const { tools, aids } = baseAgent(state.settings);
  return {
    tools: [...tools, ...sourcesOf(environment).flatMap((source) => source.tools?.(state) ?? [])],
    aids,
  };
}
