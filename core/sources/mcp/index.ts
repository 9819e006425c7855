/** Which MCP tools are offered, under what names. */
import { addedItems, type Item, toolItems } from '../../context/item';
import { estimateTokens } from '../../context/tokens';
import { foldName } from '../../gateway/normalize/arguments';
import { PROTOCOLS } from '../../gateway/protocols';
import { budgetFor } from '../../machine/additions/budgets';
import { RUNTIME_EFFECTS } from '../../machine/gate';
import { modeAllows } from '../../machine/modes';
import type { State } from '../../machine/state';
import { bearingsOn, mentions } from '../../search/relevance';
import { BUILT_IN, mcpEffect } from '../../tools/registry';
import { additionsOf, isDecided, problemWish, promptOf, type Wish } from '../source';
import { type McpListing, type McpServerView, type McpToolView, unavailable } from './servers';

/** Servers take 64 characters, and a clash adds a number. */
const LONGEST_NAME = 60;

interface Tool extends McpToolView {
  readonly server: string;
}

export function mcpWishes(state: State, { servers, problems }: McpListing): Wish[] {
  const logged = loggedTools(state);
  const tools = servers.flatMap(({ name, state: standing, tools: served }): Tool[] => {
    // Until this process has heard from the server, the log knows best.
    if (served.length === 0 && (standing === 'stopped' || standing === 'starting'))
      return logged.filter(({ server }) => server === name);
    return standing === 'failed' ? [] : served.map((tool) => ({ ...tool, server: name }));
  });
  const faults = [...problems, ...servers.flatMap(faultOf)];
  return [...toolWishes(state, tools), ...faults.map((fault) => problemWish('mcp', fault))];
}

/** For the tools that the log knows, without asking their servers. */
export function loggedToolWishes(state: State): Wish[] {
  return toolWishes(state, loggedTools(state));
}

function faultOf(server: McpServerView): string[] {
  const { name, state, reason } = server;
  if (reason === undefined || state === 'denied') return [];
  if (state === 'running') return [`The MCP server ${name} is in use, but ${reason}.`];
  return state === 'stopped' ? [] : [unavailable(server).message];
}

function loggedTools({ items }: State): Tool[] {
  return addedItems(items).flatMap(({ metadata: { mcp, parameters = {}, addition } }) =>
    mcp && !addition?.gone ? [{ ...mcp, inputSchema: parameters }] : [],
  );
}

function keyOf({ server, name }: Tool): string {
  return `mcp ${JSON.stringify([server, name])}`;
}

function toolWishes(state: State, tools: readonly Tool[]): Wish[] {
  if (tools.length === 0) return [];
  const { settings } = state;
  const known = additionsOf(state);
  const labelOf = namer(state, known);
  const named = tools.map((tool) => ({ ...tool, wish: wishOf(state, tool, labelOf(tool)) }));
  const wishes = new Map(named.map((tool) => [tool, tool.wish]));
  const budget = budgetFor('mcpTools', settings);
  let left = budget;

  for (const tool of byClaim(state, named, known)) {
    const { wish } = tool;
    const item = known.get(wish.key);
    const isAllowed = modeAllows(settings.mode, mcpEffect(tool));
    const cost = estimateTokens(wish.content);
    if (item && isDecided(item)) {
      // What the user put back is beside the budget, but no tool is offered where it would be refused.
      wishes.set(tool, {
        ...wish,
        metadata: { ...wish.metadata, unavailable: (!isAllowed && item.state === 'active') || undefined },
      });
    } else if (!isAllowed) {
      wishes.set(tool, {
        ...wish,
        withheld: 'counts as mutating, so BUILD only, until you mark it read-only',
      });
    } else if (cost > left) {
      wishes.set(tool, { ...wish, withheld: `missed the budget of ${budget} tokens for MCP tools` });
    } else {
      left -= cost;
    }
  }
  return [...wishes.values()];
}

/** What the prompt names; what is offered already, for the cache's sake; what bears on it; then each server in turn. */
function byClaim<Each extends Tool>(
  state: State,
  tools: readonly Each[],
  known: ReadonlyMap<string, Item>,
): Each[] {
  const prompt = promptOf(state);
  const bearings = bearingsOn(
    prompt,
    tools.map(({ server, name, description }) => ({ title: `${server} ${name}`, text: description })),
  );
  // A weak model has room for so few that they had better be the right ones.
  const isGuided = state.settings.model.help === 'guided';
  const places = new Map<string, number>();
  const claims = tools.map((tool, index) => {
    const place = places.get(tool.server) ?? 0;
    places.set(tool.server, place + 1);
    const score = bearings[index]?.score ?? 0;
    const isOffered = known.get(keyOf(tool))?.state === 'active';
    const urgency = isGuided || mentions(prompt, tool.server) ? score : 0;
    return {
      tool,
      ranks: [mentions(prompt, tool.name), urgency, isOffered, score, tool.readOnly, -place].map(Number),
    };
  });
  return claims
    .sort((a, b) => b.ranks.map((rank, index) => rank - (a.ranks[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ tool }) => tool);
}

function wishOf({ settings }: State, tool: Tool, label: string): Wish {
  const { server, name, description, readOnly, inputSchema: parameters } = tool;
  return {
    key: keyOf(tool),
    kind: 'tool',
    source: `mcp:${server}`,
    label,
    content: PROTOCOLS[settings.model.protocol].describe({ name: label, description, parameters }),
    metadata: { parameters, mcp: { server, name, description, readOnly } },
  };
}

/** `server_tool`, unlike any other name even to the normalizer. A tool keeps its name for the whole session. */
function namer({ items }: State, known: ReadonlyMap<string, Item>): (tool: Tool) => string {
  const labels = toolItems(items).map(({ label }) => label);
  const taken = new Set(
    [...labels, ...BUILT_IN.map(({ name }) => name), ...Object.keys(RUNTIME_EFFECTS)].map(foldName),
  );
  return (tool) => {
    const given = known.get(keyOf(tool))?.label;
    if (given !== undefined) return given;
    const plain = `${tool.server}_${tool.name}`
      .replace(/[\W_]+/g, '_')
      .slice(-LONGEST_NAME)
      .replace(/^(?![a-z])_?/i, 'm_');
    let label = plain;
    for (let nth = 2; taken.has(foldName(label)); nth += 1) label = `${plain.slice(0, LONGEST_NAME)}_${nth}`;
    taken.add(foldName(label));
    return label;
  };
}
