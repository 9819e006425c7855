import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { calling, read } from '../support/scripted';
import { CLI, useCli } from './support';

const files = { 'src/slugify.js': 'export function slugify(title) {\n  return title.toLowerCase();\n}\n' };

describe('reins run', () => {
  const start = useCli();

  it('prints calls and a result as JSON lines, and asks the server for nothing but turns', async () => {
    const t = await start(files);
    const usage = { promptTokens: 400, cachedTokens: 100, completionTokens: 7 };
    t.server.reply(
      { ...calling(read('src/slugify.js'), { name: 'nope', arguments: {} }), usage },
      { text: 'Lowercase.', usage },
    );
    const { code, lines, last } = await t.run();

    assert.equal(code, 0);
    assert.deepEqual(
      lines.find(({ type }) => type === 'call.decided'),
      { type: 'call.decided', id: 'call00002', name: 'read_file', arguments: { path: 'src/slugify.js' } },
    );
    assert.match(lines.find(({ type }) => type === 'call.invalid').reason, /nope/);
    assert.deepEqual(last, {
      ...last,
      type: 'result',
      status: 'done',
      answer: 'Lowercase.',
      evidence: [{ path: 'src/slugify.js', startLine: 1, endLine: 3 }],
      changed: [],
      verified: null,
      turns: 2,
      usage: { promptTokens: 800, cachedTokens: 200, completionTokens: 14 },
    });
    assert.deepEqual(
      t.server.traffic.map(({ path }) => path),
      ['/v1/chat/completions', '/v1/chat/completions'],
    );
    assert.deepEqual(readdirSync(t.root), ['src']);
  });

  it('prints only the answer to a pipe, with control characters made visible', async () => {
    const t = await start();
    t.server.reply('<think>Hmm.</think>A\x1b]0;title\x07B');
    const { stdout } = await t.reins('run', 'Hi', ...t.model);
    assert.equal(stdout, 'A\\u001b]0;title\\u0007B\n');
  });

  it('takes a prompt that begins with a dash for a prompt', async () => {
    const t = await start();
    assert.equal((await t.reins('run', '- one\n- two', ...t.model)).code, 0);
    assert.equal(t.server.requests[0].body.messages.at(-1)!.content, '- one\n- two');
  });

  it('finishes its task when nobody reads its progress any more', async () => {
    const t = await start(files);
    t.server.reply(calling(read('src/slugify.js')));
    const child = spawn(process.execPath, [CLI, 'run', 'Hi', ...t.model, ...t.places], { env: t.env });
    child.stderr.destroy();
    assert.deepEqual(await once(child, 'exit'), [0, null]);
    assert.equal(t.server.requests.length, 2);
  });

  it('sends the key of Reins and none of OpenAI, and stores neither', async () => {
    const t = await start({}, { apiKey: 'reins-key' });
    Object.assign(t.env, {
      REINS_API_KEY: 'reins-key',
      OPENAI_API_KEY: 'leak',
      OPENAI_ORG_ID: 'leak',
      OPENAI_CUSTOM_HEADERS: 'x: leak',
    });
    const { last } = await t.run();
    assert.equal(last.status, 'done');
    assert.doesNotMatch(JSON.stringify(t.server.requests[0].headers), /leak/);
    assert.doesNotMatch(
      readFileSync(join(t.stateDir, 'sessions', last.session, 'log.jsonl'), 'utf8'),
      /reins-key/,
    );
  });

  it('finds a server, and learns its model, window and protocol', async () => {
    const t = await start(
      { 'package.json': '{"scripts":{"test":"node --test"}}' },
      { kind: 'llama.cpp', model: 'tiny-1.7B', window: 4096, tools: false },
    );
    t.env.REINS_DISCOVER = t.server.baseUrl;
    const { code, last } = await t.reins('doctor', '--json');
    assert.deepEqual(
      [code, last.server.kind, last.model, last.window, last.protocol],
      [0, 'llama.cpp', 'tiny-1.7B', 4096, 'text'],
    );
    assert.deepEqual(
      last.checks.map(({ name }: { name: string }) => name),
      ['test'],
    );
    assert.equal((await t.reins('run', 'Hi')).stdout, 'Done.\n');
  });

  it('offers the engine, and downloads nothing unasked, when there is no server', async () => {
    const t = await start();
    const { code, last } = await t.reins('run', 'Hi', '--json', '--yes');
    assert.deepEqual([code, last.type, last.status], [1, 'result', 'failed']);
    assert.match(last.reason, /--model-file.*--download.*GB/);
  });

  it('says that a server is down, in run and in doctor', async () => {
    const t = await start();
    await t.server.close();
    assert.deepEqual(
      [(await t.run()).last.failure.code, (await t.reins('doctor', ...t.model)).code],
      ['server_down', 1],
    );
  });

  it('stops at once on Ctrl-C, and still ends with a result', async () => {
    const t = await start();
    t.server.reply({ hold: 'start' });
    const { child, ended } = t.launch('run', 'Hi', '--json', ...t.model, ...t.places);
    await t.server.received();
    child.kill('SIGINT');
    assert.equal((await ended).last.failure.code, 'cancelled');
  });

  for (const args of [
    ['run'],
    ['run', ' '],
    ['fly'],
    ['run', 'x', '--mode', 'god'],
    ['run', 'x', '--context', '-1'],
    ['run', 'x', '--nope'],
    ['amend', 'id', 'burn'],
  ]) {
    it(`exits 2 for "${args.join(' ')}"`, async () => {
      const { code, stderr } = await (await start()).reins(...args);
      assert.deepEqual([code, stderr.includes('--help')], [2, true]);
    });
  }
});
