import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { calling, patch, read } from '../support/scripted';
import { KEYS, pasted } from './pty';
import { useCli } from './support';

const FILLER = '\n'.repeat(12);
const files = {
  'src/port.js': 'export const port = 8080;\n',
  'a.txt': `one${FILLER}two\n`,
  '.env': 'KEY=hush\n',
};
const delta = (content: string) => ({ choices: [{ index: 0, delta: { content }, finish_reason: null }] });

describe('reins alone, in a pseudo-terminal', function () {
  this.timeout(120_000);
  const start = useCli();
  const promptsOf = ({ server }) =>
    server.requests.at(-1).body.messages.flatMap(({ role, content }) => (role === 'user' ? [content] : []));

  it('streams a reply, stops it at Ctrl-C, goes on, and leaves at the next', async () => {
    const t = await start(files);
    const terminal = await t.chat();
    t.server.reply({ text: 'The first half', hold: 'end' }, 'Second answer.');
    await terminal.enter('Hello', 'The first half');
    terminal.press(KEYS.ctrlC);
    await terminal.sees(/Stopped\.[^]*ask> /);
    await t.server.requests[0].closed;

    terminal.press('never sent');
    await terminal.sees('never sent');
    terminal.press(KEYS.ctrlC);
    assert.match(await terminal.enter('Again'), /Second answer\.\n\ndone: /);
    assert.deepEqual(promptsOf(t), ['Hello', 'Again']);
    assert.match(t.server.requests[1].body.messages.at(-2).content, /^The first half\s+.*stopped/i);
    terminal.press(KEYS.ctrlC);
    assert.equal(await terminal.exited, 0);
    assert.ok(terminal.raw.lastIndexOf('\x1b[?2004l') > terminal.raw.lastIndexOf('\x1b[?2004h'));
  });

  it('keeps a private history and the session across runs, and no empty session', async () => {
    const t = await start(files);
    const first = await t.chat();
    t.server.reply('It is 8080.');
    await first.enter('Which number?');
    await first.enter(' not for the history');
    first.press(KEYS.ctrlD);
    assert.equal(await first.exited, 0);

    const second = await t.chat();
    second.press(KEYS.up);
    await second.sees('Which number?');
    await second.hangUp();
    const folder = join(t.stateDir, 'history');
    assert.deepEqual(
      [folder, join(folder, readdirSync(folder)[0])].map((path) => statSync(path).mode & 0o777),
      [0o700, 0o600],
    );
    assert.equal((await t.reins('sessions', '--json')).last.sessions.length, 1);
    assert.match((await t.chat('open')).text, /> Which number\?\nIt is 8080\./);
  });

  it('takes a paste of any size, marked or not, as part of one prompt', async () => {
    const t = await start();
    const terminal = await t.chat();
    const long = Array.from({ length: 300 }, (_, line) => `\tline ${line} é`).join('\n');
    await terminal.enter(`Why ${pasted('a\r\tb\r/new')}?`);
    await terminal.enter(`See ${pasted(long)}${pasted('\x1b[31m')}${KEYS.backspace}${KEYS.altEnter}x\\\ry`);
    await terminal.enter('unmarked\rpaste');
    assert.deepEqual(promptsOf(t), ['Why a\n\tb\n/new?', `See ${long}\nx\ny`, 'unmarked\npaste']);
    assert.match(terminal.text, /See \[line 0 é \+299 lines]/);
  });

  it('completes commands, their words and files, and attaches no secret that is only named', async () => {
    const t = await start(files);
    const terminal = await t.chat();
    terminal.press('/\t');
    await terminal.sees(/\/context +Inspect/);
    await terminal.enter('mod\t pl\t', 'plan> ');
    terminal.press('Read @.env and @port\t');
    await terminal.sees('@src/port.js ');
    await terminal.enter('');
    assert.match(t.server.requests[0].raw, /port = 8080/);
    assert.doesNotMatch(t.server.requests[0].raw, /hush/);
  });

  it('steps, with the context table, an amendment and an edited call in between', async () => {
    const t = await start(files);
    const terminal = await t.chat();
    t.server.reply(calling(read('a.txt'), read('nope.txt')), 'Seen.');
    await terminal.enter('/step on');
    assert.match(await terminal.enter('Go'), /Paused before a request/);
    assert.equal(t.server.requests.length, 0);
    assert.match(await terminal.enter(''), /Ready[^]*1\. read_file {"path":"a.txt"}\n +2\. /);
    await terminal.enter('/drop 2 not that');
    await terminal.enter('/edit 1 {"path": "src/port.js"}');
    assert.match(await terminal.enter('/step'), /✓ read_file src\/port.js[^]*Paused/);

    const table = await terminal.enter('/context');
    assert.ok(table.split('\n').every((line) => line.length < 100));
    const [, id] = /(i\d+) +tool_result +\d+ +active +src\/port.js/.exec(table)!;
    await terminal.enter(`/elide ${id}`);
    const preview = /\n({.*})\n/.exec(await terminal.enter('/request'))![1];
    assert.match(await terminal.enter('/run'), /Seen\./);
    assert.equal(t.server.requests[1].raw, preview);
    assert.doesNotMatch(preview, /8080/);
  });

  it('reviews hunk by hunk, lets nothing typed ahead answer, and reverts', async () => {
    const t = await start(files);
    const terminal = await t.chat('--mode', 'build');
    t.server.reply({ ...calling(patch('a.txt', 'one', 'uno'), patch('a.txt', 'two', 'dos')), hold: 'start' });
    await terminal.enter('Translate', 'Waiting for the model');
    terminal.press('y\r');
    await terminal.sees(/1 s/);
    t.server.release();
    assert.match(await terminal.sees('[q] later: '), /-one\n\+uno[^]*-two\n\+dos/);
    await terminal.enter('yesterday it worked', '[q] later: ');
    assert.equal(t.read('a.txt'), files['a.txt']);

    await terminal.enter('p', /hunk 1 of 2[^]*later: /);
    await terminal.enter('y', /hunk 2 of 2[^]*later: /);
    await terminal.enter('n', '(optional): ');
    await terminal.enter('keep it', /\/undo takes it back.*\n\nbuild> y\n[^]*\n\nbuild> /);
    assert.equal(t.read('a.txt'), `uno${FILLER}two\n`);
    assert.match(await terminal.enter('/revert'), /Undone: a.txt/);
    assert.equal(t.read('a.txt'), files['a.txt']);
  });

  it('leaves a review open at q, asks again at Enter, and stops the task at Ctrl-C', async () => {
    const t = await start(files);
    const terminal = await t.chat('--mode', 'build');
    t.server.reply(calling(patch('a.txt', 'one', 'uno')));
    await terminal.enter('Translate', 'later: ');
    assert.match(await terminal.enter('q'), /stays open/);
    await terminal.enter('', 'later: ');
    terminal.press(KEYS.ctrlC);
    await terminal.sees(/Stopped\.[^]*build> /);
    assert.equal(t.read('a.txt'), files['a.txt']);
  });

  it('obeys no escape from a model, a file or a name, wherever the stream is cut, and honours NO_COLOR', async () => {
    const attack = '\x1b]0;title\x07\x1b[2J\x9b31m\u202e😀';
    const t = await start({ 'b\x1b[2J.txt': attack, 'c.txt': `${attack}\n` });
    t.env.NO_COLOR = '1';
    const terminal = await t.chat('--mode', 'build');
    t.server.reply(calling(patch('c.txt', 'title', 'name')), {
      async raw(response) {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        for (const unit of attack.split('')) {
          response.write(`data: ${JSON.stringify(delta(unit))}\n\n`);
          await new Promise((resolve) => setTimeout(resolve, 40));
        }
        response.end('data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n');
      },
    });
    await terminal.enter('Go', 'later: ');
    await terminal.enter('q');
    terminal.press('@b\t');
    await terminal.sees('\\u001b');
    assert.match(terminal.text, /(?<![-+])\\u001b]0;title\\u0007\\u001b\[2J\\u009b31m\\u202e😀/);
    // eslint-disable-next-line no-control-regex -- it looks for control characters
    assert.doesNotMatch(terminal.raw, /\x1b]|\x1b\[2J|\x1b\[\d+m|[\x07\x9b\u202e\ufffd]/);
  });

  it('warms the server while a prompt is typed, then shows prefill and speed', async () => {
    const t = await start(files, { kind: 'llama.cpp' });
    t.env.REINS_DISCOVER = t.server.baseUrl;
    t.model.length = 0;
    const terminal = await t.chat();
    terminal.press('H');
    while (t.server.warmUps.length === 0) await new Promise((resolve) => setTimeout(resolve, 20));
    const progress = { total: 900, cache: 0, processed: 300, time_ms: 3000 };
    t.server.reply({
      raw(response) {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.write(`data: ${JSON.stringify({ ...delta(''), prompt_progress: progress })}\n\n`);
      },
    });
    await terminal.enter('i', /Reading █+░+ 300\/900 · 100 tokens\/s/);
    assert.ok(terminal.raw.includes('\x1b[2m'));
  });

  it('survives a wrong command and a failed request', async () => {
    const t = await start();
    const terminal = await t.chat();
    assert.match(await terminal.enter('/nope'), /There is no command \/nope/);
    assert.match(await terminal.enter('/budget many'), /whole number/);
    t.server.reply({ status: 400, body: { error: { message: 'Broken template' } } }, 'Mended.');
    assert.match(await terminal.enter('/api/users fails'), /failed: .*Broken template[^]*\/retry/);
    assert.match(await terminal.enter('/retry'), /Mended\./);
    terminal.press('/exit\r');
    assert.equal(await terminal.exited, 0);
  });

  it('writes no escape at all to a dumb terminal', async () => {
    const t = await start();
    t.env.TERM = 'dumb';
    const terminal = await t.chat();
    assert.match(await terminal.enter('Hi'), /Done\./);
    terminal.press(KEYS.ctrlD);
    assert.deepEqual([await terminal.exited, terminal.raw.includes('\x1b')], [0, false]);
  });
});
