import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { tempWorkspace } from '../../support/temp-workspace';

const PARENT = join(__dirname, '../../support/doomed-parent.ts');

/** Each process of the tree holds a connection, which closes only when it dies. */
const treeScript = (port: number) => `
  const { spawn } = require('child_process');
  const start = (role, options) => spawn(process.execPath, [__filename, role], { stdio: 'ignore', ...options });
  const role = process.argv[2];
  if (role === 'forker') {
    start('daemon', { detached: true }).unref();
  } else {
    for (const signal of ['SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => {});
    const connect = () => require('net').connect(${port}, '127.0.0.1').on('close', process.exit);
    if (role) connect();
    else {
      start('child');
      start('hidden', { detached: true, env: {} });
      start('forker').on('exit', connect);
    }
  }`;
const TREE_SIZE = 4;

describe('when Reins is killed', function () {
  this.timeout(60_000);
  const sockets: Socket[] = [];
  afterEach(() => sockets.splice(0).forEach((socket) => socket.destroy()));
  before(function () {
    if (process.platform !== 'win32') return;
    console.warn('Skipped: Windows has no watchdog.');
    this.skip();
  });

  for (const [role, signal] of [
    ['check', 'SIGKILL'],
    ['check', 'SIGTERM'],
    ['mcp', 'SIGKILL'],
    ['mcp', 'SIGHUP'],
  ] as const) {
    it(`by ${signal}, the whole tree of its ${role} ends, a daemon too, and no other process`, async () => {
      const server = createServer().listen(0, '127.0.0.1').unref();
      await once(server, 'listening');
      const started = new Promise((resolve) =>
        server.on('connection', (socket) => sockets.push(socket) === TREE_SIZE && resolve(server.close())),
      );
      const { root } = await tempWorkspace({ 'main.js': treeScript((server.address() as AddressInfo).port) });
      const bystander = spawn('cat', { cwd: root });
      const parent = spawn(process.execPath, ['--import', 'tsx', PARENT, role, root], { stdio: 'ignore' });
      try {
        await started;
        parent.kill(signal);
        await Promise.all(
          sockets.map((socket) => new Promise((gone) => socket.on('error', gone).on('close', gone).resume())),
        );
        bystander.stdin.end();
        assert.deepEqual(await once(bystander, 'exit'), [0, null]);
      } finally {
        parent.kill('SIGKILL');
        bystander.kill('SIGKILL');
      }
    });
  }
});
