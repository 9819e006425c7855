import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type McpOptions, McpServers } from '../../core/internal';
import { type Script, useScripts } from './scripted';

const node = (script: string, args: string[]) => ({ command: process.execPath, args: [script, ...args] });

export const reference = (name: 'everything' | 'filesystem', ...args: string[]) =>
  node(join(__dirname, `../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), args);
export const awkward = (...faults: string[]) => node(join(__dirname, 'awkward-mcp.mjs'), faults);
export const declaring = (mcpServers: object) => ({ '.mcp.json': JSON.stringify({ mcpServers }) });

export async function until(holds: () => unknown) {
  for (const deadline = Date.now() + 25_000; !(await holds()); await sleep(20))
    if (Date.now() > deadline) throw new Error(`It never came to hold: ${holds}`);
}

/** Gives `start`, for scripted sessions in BUILD whose workspace has MCP servers. They are stopped after each test. */
export function useMcp() {
  const start = useScripts();
  const started: McpServers[] = [];
  afterEach(() => Promise.all(started.splice(0).map((mcp) => mcp.dispose())));

  return async (script: Script, options: Partial<McpOptions> = {}) => {
    const t = await start({ mode: 'build', ...script, model: { window: 32_768, ...script.model } });
    t.server.choosing('no');
    const { host, stateDir } = t.environment;
    /** As in another process, which knows only what is on disk. */
    function connect() {
      const limits = { waitMs: 100_000, ...options.limits };
      const mcp = new McpServers({ root: host.root, stateDir, ...options, limits });
      started.push(mcp);
      return Object.assign(t.environment, { mcp }).mcp;
    }
    connect();
    const servers = async () => (await t.session.mcp!.list()).servers;
    return Object.assign(t, {
      connect,
      servers,
      mcp: () => t.session.mcp!,
      heard: () =>
        t.exists('heard.log') ? fs.readFileSync(t.path('heard.log'), 'utf8').trim().split('\n') : [],
      async allow() {
        for (const { name, fingerprint } of await servers()) await t.session.mcp!.allow(name, fingerprint);
      },
    });
  };
}
