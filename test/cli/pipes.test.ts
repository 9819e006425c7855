import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { calling, create } from '../support/scripted';
import { Pty } from './pty';
import { CLI, useCli } from './support';

describe('reins in a pipe', () => {
  const start = useCli();
  const launch = (t, ...args: string[]) =>
    spawn(process.execPath, [CLI, ...args, ...t.model, ...t.places], { env: t.env });

  it('takes a prompt or a command from each line, and prints only the answers', async () => {
    const t = await start();
    t.server.reply('One.', 'Two.');
    const { code, stdout, stderr } = await t.piped('\ufeffFirst\r\n\r\n/budget 3\r\nSecond');
    assert.equal(code, 0);
    assert.match(stdout, /^One\.\nThe next request .* of 3 turns are used\.\nTwo\.\n$/);
    assert.ok(!stderr.includes('\x1b'));
  });

  it('never takes a line for an approval', async () => {
    const t = await start();
    t.server.reply(calling(create('a.txt', 'a')));
    const { code } = await t.piped('Make it\ny\nyes\n', '--mode', 'build');
    assert.deepEqual([code, t.exists('a.txt'), t.server.requests.length], [3, false, 2]);
  });

  it('fails if any line did, and prints help if there is none', async () => {
    const t = await start();
    assert.equal((await t.piped('/nope\nHi\n')).code, 1);
    const { code, stderr } = await t.piped('');
    assert.deepEqual([code, stderr.includes('Usage')], [2, true]);
  });

  it('exits with the gravest status of its tasks, whatever their order', async () => {
    const t = await start();
    const flags = ['--mode', 'build', '--yes', '--check', 'test=exit 1', '--on-failure', 'escalate'];
    const escalating = (input: string, file: string) => {
      t.server.reply(calling(create(file, 'a')));
      return t.piped(input, ...flags, '--repair-rounds', '0');
    };
    const { code, stderr } = await escalating('Make it\n/mode ask\nHi\n', 'a.txt');
    assert.match(stderr, /^escalated[^]*^done/m);
    assert.equal(code, 3);
    assert.equal((await escalating('Make it\n/new\n', 'b.txt')).code, 3);
    assert.equal((await escalating('Make it\n/nope\n', 'c.txt')).code, 1);
  });

  it('does not count a pause that was got past', async () => {
    const t = await start();
    t.server.reply(calling(create('a.txt', 'a')));
    const { code } = await t.piped('/step on\nMake it\n/run\n', '--mode', 'build', '--yes');
    assert.deepEqual([code, t.exists('a.txt')], [0, true]);
  });

  it('keeps nothing attached of a line that was refused', async () => {
    const t = await start({ 'a.txt': 'HERON\n', 'b c.txt': 'EGRET\n', 'b.bin': 'a\0b' });
    const { code } = await t.piped('See @a.txt and @b.bin\nAnd @"b c.txt"?\n', '--assist', 'off');
    assert.deepEqual([code, t.server.requests.length], [1, 1]);
    assert.deepEqual(t.server.requests[0].raw.match(/HERON|EGRET/g), ['EGRET']);
  });

  it('fails if a signal comes between two lines', async () => {
    const t = await start();
    const child = launch(t);
    child.stdin.write('/budget\n');
    await once(child.stdout, 'data');
    child.kill('SIGTERM');
    assert.notEqual((await once(child, 'exit'))[0], 0);
  });

  it('says that code would leave the machine, before anything is sent', async () => {
    const t = await start();
    t.model[1] = 'http://team.invalid/v1';
    Object.assign(t.env, { http_proxy: new URL(t.server.baseUrl).origin, no_proxy: '', NO_PROXY: '' });
    assert.match((await t.piped('/exit\n')).stderr, /^Code leaves this machine for team\.invalid/);
    assert.deepEqual(t.server.traffic, []);
  });

  it('reads a whole prompt for "run -"', async () => {
    const t = await start();
    await t.piped('One\nTwo', 'run', '-');
    assert.equal(t.server.requests[0].body.messages.at(-1)!.content, 'One\nTwo');
  });

  it('leaves quietly once its reader has gone, though more could come', async () => {
    const t = await start();
    const child = launch(t);
    child.stdout.destroy();
    child.stdin.write('Hi\n');
    const [[code], stderr] = await Promise.all([once(child, 'exit'), text(child.stderr)]);
    assert.deepEqual([code, /EPIPE/.test(stderr)], [0, false]);
  });

  it('prompts at the terminal, and gives a redirected output the bare answer', async () => {
    const t = await start();
    const script = `"$@" > '${t.path('../out')}'`;
    const terminal = new Pty(
      ['sh', '-c', script, 'sh', process.execPath, CLI, ...t.model, ...t.places],
      t.env,
    );
    await terminal.sees('ask> ');
    await terminal.enter('Hi');
    terminal.press('\x04');
    assert.deepEqual([await terminal.exited, t.read('../out')], [0, 'Done.\n']);
  });

  it('spells out in JSON what a terminal would obey', async () => {
    const t = await start();
    t.server.reply('A\x9b2J\u202eB');
    const { stdout, last } = await t.run();
    assert.deepEqual([last.answer, /[\x9b\u202e]/.test(stdout)], ['A\x9b2J\u202eB', false]);
  });
});
