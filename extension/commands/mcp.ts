/** Commands that show, allow and restart MCP servers. */
import * as vscode from 'vscode';
import * as z from 'zod';
import { type McpServers, type McpServerView, ReinsError } from '../../core/internal';
import { warn } from '../log';
import { assertTrusted } from '../place';
import type { Sessions } from '../sessions/current';
import { type Choice, confirm, pickMany, pickOne } from './pickers';
import { checked, type CommandTable, given, givenText } from './register';

const ICONS: Record<McpServerView['state'], string> = {
  needs_consent: 'question',
  denied: 'circle-slash',
  untrusted: 'shield',
  stopped: 'circle-outline',
  starting: 'loading~spin',
  running: 'pass',
  failed: 'error',
};

function rowOf(server: McpServerView): Choice<McpServerView> {
  const { name, origin, state, reason, tools } = server;
  const standing = state === 'running' ? `running, ${tools.length} tools` : state.replace('_', ' ');
  return {
    label: name,
    iconPath: new vscode.ThemeIcon(ICONS[state]),
    description: `${standing} · ${origin}`,
    detail: reason,
    value: server,
  };
}

function actionsFor({ state }: McpServerView): Choice<string>[] {
  if (state === 'needs_consent' || state === 'denied') return [{ label: 'Allow…', value: 'reins.mcp.allow' }];
  return [
    { label: 'Choose read-only tools…', value: 'reins.mcp.setReadOnly' },
    { label: state === 'stopped' ? 'Start' : 'Restart', value: 'reins.mcp.restart' },
    { label: 'Stop, and take back consent', value: 'reins.mcp.deny' },
    { label: 'Show the log', value: 'reins.showLog' },
  ];
}

export function mcpCommands(sessions: Sessions): CommandTable {
  const mcp = async (): Promise<McpServers> => (await sessions.environment()).mcp;
  const serverOf = async (wanted: unknown, title = 'MCP servers'): Promise<McpServerView> => {
    const [name, { servers, problems }] = [givenText(wanted), await (await mcp()).list()];
    const named = servers.find((server) => server.name === name);
    if (named) return named;
    if (name === undefined && servers.length > 0) {
      for (const problem of problems) warn(problem);
      return pickOne(title, servers.map(rowOf));
    }
    const cure =
      problems.join(' ') || 'Declare it in .vscode/mcp.json, .mcp.json or the setting reins.mcp.servers.';
    throw new ReinsError('unknown_server', `There is no MCP server${name ? ` ${name}` : ''}.`, cure);
  };
  const pickReadOnly = async ({ name, tools }: McpServerView): Promise<void> => {
    const rows = tools.map((tool) => ({
      label: tool.name,
      detail: tool.description,
      picked: tool.readOnly,
      value: tool,
    }));
    const picked = await pickMany(
      `Tools of ${name} that change nothing, and so may run in any mode without asking`,
      rows,
    );
    for (const tool of tools.filter((each) => each.readOnly !== picked.includes(each)))
      await (await mcp()).setReadOnly(name, tool.name, !tool.readOnly);
  };
  return {
    'reins.mcp.list': async () => (await mcp()).list(),
    'reins.mcp.show': async () => {
      const server = await serverOf(undefined);
      return vscode.commands.executeCommand(await pickOne(server.name, actionsFor(server)), server.name);
    },
    'reins.mcp.allow': async (wanted: unknown, seen: unknown) => {
      assertTrusted('MCP');
      const { name, origin, launch, fingerprint } = await serverOf(wanted, 'MCP server to allow');
      const agreed = givenText(seen);
      if (!agreed) await confirm(`Allow the MCP server ${name}, from ${origin}?`, launch.join('\n'), 'Allow');
      await (await mcp()).allow(name, agreed || fingerprint);
      return announced(await serverOf(name));
    },
    'reins.mcp.deny': async (wanted: unknown) =>
      (await mcp()).deny((await serverOf(wanted, 'MCP server to stop')).name),
    'reins.mcp.restart': async (wanted: unknown) => {
      const { name } = await serverOf(wanted, 'MCP server to restart');
      await (await mcp()).restart(name);
      return announced(await serverOf(name));
    },
    'reins.mcp.setReadOnly': async (wanted: unknown, tool: unknown, readOnly: unknown) => {
      const { name } = await serverOf(wanted);
      if (tool !== undefined)
        return (await mcp()).setReadOnly(
          name,
          checked(z.string(), tool),
          given(z.boolean(), readOnly) ?? true,
        );
      await (await mcp()).start(name);
      return pickReadOnly(announced(await serverOf(name)));
    },
  };
}

/** Tells how a start went. */
function announced(server: McpServerView): McpServerView {
  const { name, state, reason } = server;
  if (state !== 'running' && state !== 'starting')
    throw new ReinsError(
      'mcp_unavailable',
      `The MCP server ${name} is not running: ${reason ?? state}.`,
      'See "Reins: Show MCP Servers".',
    );
  vscode.window.setStatusBarMessage(`The MCP server ${name} is ${state}`, 5000);
  return server;
}
