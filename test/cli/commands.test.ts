import assert from 'node:assert/strict';
import { call, calling } from '../support/scripted';
import { KEYS, pasted } from './pty';
import { useCli } from './support';

const shell = (command: string) => calling(call('shell', { command }));
const offersShell = ({ server }) =>
  server.requests.at(-1).body.tools.some((tool) => tool.function.name === 'shell');
const files = { 'mark.js': "require('fs').appendFileSync('marks', process.argv[2]);" };

describe('commands at the command line', function () {
  this.timeout(180_000);
  const start = useCli();

  it('offers the shell only while a person is there', async () => {
    const t = await start();
    const { session } = (await t.run('--mode', 'build')).last;
    const offered = [offersShell(t)];
    await t.inTerminal('resume', session, 'Again').exited;
    offered.push(offersShell(t));
    await t.inTerminal('resume', session, 'Again', '--json').exited;
    offered.push(offersShell(t));
    const terminal = await t.chat();
    await terminal.enter(`/resume ${session}`);
    await terminal.enter('Again');
    assert.deepEqual([...offered, offersShell(t)], [false, true, false, true]);
  });

  it('runs what --allow covers, asks about a line that does more, and forgets the prefixes', async () => {
    const t = await start(files);
    t.server.reply(shell('node mark.js a'), shell('node mark.js b && node mark.js c'));
    const first = await t.run('--mode', 'build', '--yes', '--allow', 'git log', '--allow', 'node mark.js');
    assert.deepEqual([first.code, first.last.status, t.read('marks')], [3, 'needs_approval', 'a']);

    t.server.reply(shell('node mark.js d'));
    const waiting = await t.run('--mode', 'build', '--stop-at-ready', '--allow', 'node mark.js');
    const { last } = await t.reins('resume', waiting.last.session, '--json', '--yes');
    assert.deepEqual([last.status, t.read('marks')], ['needs_approval', 'a']);
  });

  it('refuses a prefix that could cover nothing', async () => {
    const t = await start();
    const { code, stderr } = await t.run('--allow', 'make && make install');
    assert.deepEqual([code, t.server.requests.length], [2, 0]);
    assert.match(stderr, /--allow takes one program/);
  });

  it('allows a command for good, lists the rule, and asks again once it is revoked', async () => {
    const t = await start(files);
    const terminal = await t.chat('--mode', 'build');
    t.server.reply(shell('node mark.js a'), shell('node mark.js a'));
    await terminal.enter('Mark it', /\[w] always allow "node mark.js a" in this project.*later: /);
    await terminal.enter('w');
    assert.equal(t.read('marks'), 'aa');

    const [rule] = (await t.reins('rules', '--json')).last.rules;
    assert.deepEqual([rule.kind, rule.label], ['rule', 'node mark.js a']);
    assert.match(await terminal.enter('/rules'), new RegExp(`${rule.id} +always allowed +node mark.js a`));
    assert.match(await terminal.enter('/rules revoke nope'), /There is no rule/);
    assert.match(await terminal.enter(`/rules revoke ${rule.id}`), /no standing rule/);
    t.server.reply(shell('node mark.js a'));
    await terminal.enter('Again', 'later: ');
    assert.equal(t.read('marks'), 'aa');
  });

  it("runs the user's own command, attaches its output, and ends it at Ctrl-C", async () => {
    const t = await start({ 'slow.js': "console.log('be' + 'gun'); setInterval(() => {}, 1000);" });
    const terminal = await t.chat();
    assert.match(await terminal.enter('!'), /There is no command/);
    assert.match(await terminal.enter('!node -p 6*7; exit 4'), /42\n.*exit code 4.*attached/);
    await terminal.enter('!node slow.js', 'begun');
    terminal.press(KEYS.ctrlC);
    await terminal.sees(/cancelled[^]*ask> /);
    assert.equal(t.server.requests.length, 0);
    await terminal.enter('Why?');
    assert.match(t.server.requests[0].raw, /exit code 4\)\.\\n42.*begun/);
  });

  it('takes a piped line or a pasted page that begins with "!" as text', async () => {
    const t = await start(files);
    await t.piped('!node mark.js a\n');
    await (await t.chat()).enter(pasted('!node mark.js b\nand more'));
    const [fromPipe, fromPaste] = t.server.requests.map(({ body }) => body.messages.at(-1)?.content ?? '');
    assert.match(fromPipe, /!node mark.js a$/);
    assert.match(fromPaste, /!node mark.js b\nand more$/);
    assert.equal(t.exists('marks'), false);
  });
});
