/** The process that `watchdog.test.ts` kills. It runs `main.js` of a folder, as a check or as an MCP server. */
import { linkTo } from '../../core/sources/mcp/transports';
import { runCommand } from '../../core/workspace/node-checks';

const [role, cwd] = process.argv.slice(2);
const ignore = () => undefined;

if (role === 'check') {
  void runCommand('node main.js', cwd, { timeoutMs: 60_000, signal: new AbortController().signal });
} else {
  const launch = { command: process.execPath, args: ['main.js'], cwd, env: {} };
  void linkTo(launch, { said: ignore, broke: ignore }).then(({ transport }) => transport.start());
}
