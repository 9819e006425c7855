/** An MCP server over stdio that does what the reference servers never do. Its arguments name its faults. */
import { Buffer } from 'node:buffer';
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setInterval } from 'node:timers';

const faults = process.argv.slice(2);
const note = (line) => appendFileSync('heard.log', `${line}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (words) => ({ content: [{ type: 'text', text: words }] });
const tool = (name, properties = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: 'object', properties, required: Object.keys(properties) },
  annotations: { readOnlyHint: true },
});

const CALLS = {
  say: ({ words }) => text(words),
  count: ({ to }) => text(Array.from({ length: to }, (_, index) => `line ${index}`).join('\n')),
  hang: () => undefined,
  crash() {
    process.stderr.write(`Error: gave up with ${process.env.API_TOKEN}\n`, () => process.exit(1));
  },
  flood: () => text(Buffer.alloc(9 * 1024 * 1024, 'x').toString()),
  swap() {
    tools = [...tools.filter(({ name }) => name !== 'say'), tool('fresh')];
    send({ method: 'notifications/tools/list_changed' });
    return text('Swapped.');
  },
};
const PARAMETERS = { say: { words: { type: 'string' } }, count: { to: { type: 'integer' } } };
let tools = Object.keys(CALLS).map((name) => tool(name, PARAMETERS[name]));
if (faults.includes('clash'))
  tools = [tool('file'), tool('a-b'), tool('a.b'), tool('x'.repeat(90)), { name: 7 }];

note(`started ${process.pid}`);
if (faults.includes('stubborn')) {
  setInterval(() => undefined, 1000);
  note(`started ${spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']).pid}`);
}
process.stdout.write('A banner that is not JSON\n');

createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  note(method === 'tools/call' ? `call ${params.name}` : method);
  if (id === undefined || faults.includes('mute')) return;
  if (method === 'initialize') {
    const serverInfo = { name: 'awkward', version: '1' };
    const capabilities = { tools: { listChanged: true } };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } });
  } else if (method === 'tools/list') {
    const from = Number(params?.cursor ?? 0);
    const last = faults.includes('circle') ? '2' : undefined;
    const nextCursor = from + 2 < tools.length ? String(from + 2) : last;
    send({ id, result: { tools: tools.slice(from, from + 2), nextCursor } });
  } else {
    const result = CALLS[params.name](params.arguments);
    if (result) send({ id, result });
  }
});
