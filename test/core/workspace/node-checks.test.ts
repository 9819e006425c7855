import assert from 'node:assert/strict';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { runCommand } from '../../../core/workspace/node-checks';
import { plainTextStream } from '../../../core/workspace/output';
import type { RunOptions } from '../../../core/workspace/ports';
import { tempFolder, tempWorkspace } from '../../support/temp-workspace';

const OPTIONS = { timeoutMs: 20_000, signal: new AbortController().signal };

async function runScript(script: string, options: Partial<RunOptions> = {}) {
  const { root } = await tempWorkspace({ 'main.js': script });
  return runCommand('node main.js', root, { ...OPTIONS, ...options });
}

/** A script whose child ignores SIGTERM and holds a connection, which closes only when that child dies. */
async function stubbornChild(detached: boolean) {
  const server = createServer().listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  const child = `process.on('SIGTERM', () => {}); net.connect(${(server.address() as AddressInfo).port}, '127.0.0.1', () => process.send('up')); setTimeout(process.exit, 60000)`;
  const started = once(server, 'connection').then(([socket]) => (server.close(), socket as Socket));
  return {
    script: `const child = require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(child)}], { detached: ${detached}, stdio: ['ignore', 1, 2, 'ipc'] });`,
    started,
    died: started.then(
      (socket) => new Promise((resolve) => socket.on('error', resolve).on('close', resolve).resume()),
    ),
  };
}

describe('the check runner', () => {
  it("gives the exit code and both streams as plain text, in the check's folder", async () => {
    const t = await tempWorkspace({
      'api/t.js': `console.log('\\x1b[31mred\\x1b[0m\\r'); console.error('\\x1b]0;title\\x07err'); process.exitCode = 3`,
    });
    let streamed = '';
    const check = { name: 'test', kind: 'test', command: 'node t.js', cwd: 'api', definedBy: [] } as const;
    const run = await t.host.checks.run(check, { ...OPTIONS, onOutput: (text) => (streamed += text) });
    assert.deepEqual(
      [run.outcome, run.exitCode, run.output.split('\n').sort()],
      ['failed', 3, ['', 'err', 'red']],
    );
    assert.equal(streamed, run.output);
  });

  it('decodes output in a legacy code page', async () => {
    const text = 'Error: неверная сумма заказа';
    const { root } = await tempWorkspace({ 'out.bin': iconv.encode(text, 'windows1251') });
    const print = `node -e "process.stdout.write(fs.readFileSync('out.bin'))"`;
    assert.equal((await runCommand(print, root, OPTIONS)).output, text);
  });

  it('runs unattended, with no input and without the key', async () => {
    process.env.REINS_API_KEY = 'key';
    const script = `console.log(process.env.CI, process.env.REINS_API_KEY, require('fs').readFileSync(0).length)`;
    const run = await runScript(script).finally(() => delete process.env.REINS_API_KEY);
    assert.deepEqual(run, { outcome: 'passed', exitCode: 0, output: 'true undefined 0\n' });
  });

  it('tells a check that cannot start from one that fails', async () => {
    const runs = await Promise.all([
      runCommand('no-such-program-here', tempFolder(), OPTIONS),
      runCommand('node -v', `${tempFolder()}/missing`, OPTIONS),
      runCommand('a\0b', tempFolder(), OPTIONS),
      runScript(`console.error('/my env/bin/python3: No module named pytest'); process.exitCode = 1`),
    ]);
    assert.deepEqual(new Set(runs.map(({ outcome }) => outcome)), new Set(['not_started']));
  });

  it('stops at the time limit', async () => {
    assert.equal((await runScript('setTimeout(() => {}, 60000)', { timeoutMs: 100 })).outcome, 'timed_out');
  });

  it('ends the whole tree on cancel, a child in its own session too', async () => {
    const { script, started, died } = await stubbornChild(true);
    const controller = new AbortController();
    const run = runScript(script, { signal: controller.signal });
    await started;
    controller.abort();
    assert.equal((await run).outcome, 'cancelled');
    await died;
  });

  it('neither waits for nor leaves behind a child that holds the pipes', async () => {
    const { script, died } = await stubbornChild(false);
    assert.equal((await runScript(`${script} child.on('message', () => process.exit(0))`)).outcome, 'passed');
    await died;
  });

  it('keeps the head and tail of endless output', async () => {
    const { output } = await runScript(`console.log('first\\n' + 'x'.repeat(2e7) + '\\nlast')`);
    assert.match(output, /^first\nx+\n\[\d+ characters cut\]\nx+\nlast\n$/);
    assert.ok(output.length < 600_000);
  });

  it('cleans output alike however it is cut into chunks', () => {
    const clean = (chunks: string[]) => {
      let text = '';
      chunks.forEach(plainTextStream((part) => (text += part)));
      return text;
    };
    const piece = fc.constantFrom(
      '\x1b',
      '[',
      ']',
      '3',
      ';',
      'm',
      '\x07',
      '\\',
      '\r',
      '\n',
      'a',
      '(',
      '\x9b',
    );
    const property = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      assert.equal(clean(pieces), clean([pieces.join('')]));
      assert.doesNotMatch(clean(pieces), /[^\P{Cc}\n]/u);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
