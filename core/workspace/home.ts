import { homedir } from 'node:os';

/** Where the user's own skills and MCP servers are looked for. */
export function userHome(): string {
  return process.env.REINS_HOME || homedir();
}
