/** `/mcp`, which is also `reins mcp`. */
import type { McpServers } from '../../sources/mcp/servers';
import { misused, type SlashCommand, type SlashWord, type Voice } from './command';

const SERVER_VERBS = {
  allow: 'Agree to its exact command, and start it',
  deny: 'Stop it, and take back consent',
  restart: 'Start it again',
};
const TOOL_VERBS = {
  'read-only': 'Let a tool run in any mode, without asking',
  mutating: 'Keep a tool to BUILD, and ask each time',
};

/** Does what `args` say. With none, it only starts the servers that are allowed. */
export async function manageMcp(mcp: McpServers, args: readonly string[], voice: Voice): Promise<void> {
  const [verb, ...rest] = args;
  if (verb === undefined) return mcp.start();
  const tool = Object.hasOwn(TOOL_VERBS, verb) ? rest.pop() : undefined;
  if (rest.length === 0 || (tool === undefined && !Object.hasOwn(SERVER_VERBS, verb)))
    throw misused('allow, deny or restart and a server, or read-only or mutating, a server and a tool');

  const name = rest.join(' ');
  if (tool !== undefined) return mcp.setReadOnly(name, tool, verb === 'read-only');
  if (verb === 'deny') return mcp.deny(name);
  if (verb === 'restart') return mcp.restart(name);
  const { origin, launch, fingerprint } = await mcp.find(name);
  if (await voice.confirm(`Allow the MCP server "${name}" from ${origin}?`, launch))
    await mcp.allow(name, fingerprint);
}

export async function describeMcp(mcp: McpServers, voice: Voice): Promise<void> {
  const { servers, problems } = await mcp.list();
  if (servers.length === 0) voice.say('There is no MCP server. Name one in .mcp.json or .vscode/mcp.json.');
  for (const { name, origin, state, reason, launch, tools } of servers) {
    const isAsking = state === 'needs_consent';
    const standing = isAsking ? 'needs consent' : [state, reason].filter(Boolean).join(': ');
    voice.say(`${name} (${origin}): ${standing}`);
    if (isAsking) for (const line of launch) voice.say(`  ${line}`);
    voice.list(
      tools.map((tool) => [
        `  ${tool.name}`,
        tool.readOnly ? 'read-only' : 'mutating',
        firstSentence(tool.description),
      ]),
    );
  }
  for (const problem of problems) voice.say(problem);
}

function firstSentence(text: string): string {
  return text.replace(/(?<=\.) [A-Z].*/, '');
}

export const MCP_COMMAND: SlashCommand = {
  name: 'mcp',
  usage: '[VERB SERVER [TOOL]]',
  summary: 'List or allow MCP servers; mark a tool read-only',
  async words(session) {
    const servers = (await session?.mcp?.list())?.servers ?? [];
    const verbs = (details: Record<string, string>, withTools: boolean): SlashWord[] =>
      Object.entries(details).map(([word, detail]) => ({
        word,
        detail,
        next: servers.map(({ name, origin, tools }) => ({
          word: name,
          detail: origin,
          next: withTools ? tools.map((tool) => ({ word: tool.name, detail: '' })) : [],
        })),
      }));
    return [...verbs(SERVER_VERBS, false), ...verbs(TOOL_VERBS, true)];
  },
  async run(host, args) {
    const { mcp } = await host.ensure();
    if (!mcp) return host.say('This session has no MCP servers.');
    await manageMcp(mcp, args, host);
    await describeMcp(mcp, host);
  },
};
