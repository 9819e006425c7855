import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { exactSize } from '../../../core/context/tokens';
import type { Protocol } from '../../../core/gateway/setup';
import { call, calling, read, useScripts } from '../../support/scripted';

const files = {
  'src/slugify.js':
    'export function slugify(title) {\n  return title.toLowerCase().replace(/ +/g, "-");\n}\n',
  'src/other.js': 'export const answer = 42;\n',
  '.env': 'TOKEN=hunter2\n',
};
const QUESTION = 'What does slugify do?';
const PROTOCOLS: Protocol[] = ['native', 'text', 'constrained'];

describe('asking a question', () => {
  const start = useScripts();

  it('sends what the runtime found before the question, and names it as evidence', async () => {
    const t = await start({
      files,
      model: { help: 'standard' },
      replies: ['It lowercases (src/slugify.js:2).'],
    });
    const { status, answer, evidence, turns } = await t.ask(QUESTION);
    assert.match(t.sent(), /toLowerCase[^]*What does slugify do\?$/);
    assert.deepEqual([status, answer, turns], ['done', 'It lowercases (src/slugify.js:2).', 1]);
    assert.deepEqual(evidence[0], { path: 'src/slugify.js', startLine: 1, endLine: 3 });
    assert.deepEqual(
      t.session.transcript().map(({ kind }) => kind),
      ['user', 'sources', 'answer', 'result'],
    );
  });

  for (const protocol of PROTOCOLS) {
    it(`extends each request with the next, through calls and a follow-up (${protocol})`, async () => {
      const t = await start({
        files,
        model: { protocol, help: 'standard' },
        replies: [calling(read('src/other.js'), call('list_directory', { path: 'src' })), 'A.', 'B.'],
      });
      await t.ask(QUESTION);
      assert.equal((await t.ask('And where is it exported?')).answer, 'B.');
      const [first, second, third] = t.server.requests.map(({ body }) => body.messages);
      assert.deepEqual(second.slice(0, first.length), first);
      assert.deepEqual(third.slice(0, second.length), second);
      assert.match(t.sent(1), /answer = 42/);
    });

    for (const [mode, most] of [
      ['ask', 600],
      ['build', 900],
    ] as const) {
      it(`keeps the first request in ${mode} under ${most} tokens, the same in every workspace (${protocol})`, async () => {
        const [a, b] = [
          await start({ mode, model: { protocol } }),
          await start({ mode, files, model: { protocol } }),
        ];
        await Promise.all([a.ask('Hello'), b.ask('Hello')]);
        const { messages, tools } = a.server.requests[0].body;
        assert.equal(a.server.requests[0].raw, b.server.requests[0].raw);
        assert.ok((await exactSize(JSON.stringify([messages, tools]))).tokens <= most);
      });
    }
  }

  it('reads an answer out of the constrained protocol', async () => {
    const t = await start({
      model: { protocol: 'constrained' },
      replies: ['{"answer": "Two\\nlines \\u00e9"}'],
    });
    assert.equal((await t.ask()).answer, 'Two\nlines é');
  });

  it('lets a strong model keep every tool, its turns and its answer length', async () => {
    const t = await start({ files, model: { help: 'standard' } });
    t.server.always(() => calling(call('search_text', { query: `q${t.server.requests.length}` })));
    const { status, turns } = await t.ask(QUESTION);
    assert.deepEqual([status, turns], ['escalated', 50]);
    for (const [index, { body }] of t.server.requests.entries()) {
      assert.deepEqual(t.offered(index), ['read_file', 'list_directory', 'search_text', 'find_files']);
      assert.deepEqual([body.max_tokens, body.tool_choice], [undefined, undefined]);
    }
  });

  it('offers a weak model tools only once the passages have failed it, without breaking the cache', async () => {
    const replies = [
      'It is in src/other.js:1.',
      'It is in src/third.js:1.',
      '<tool_call>{"name":"read_file","arguments":{"path":"src/third.js"}}</tool_call>',
      '42.',
    ];
    const t = await start({
      files: { ...files, 'src/third.js': 'export {};\n' },
      model: { help: 'guided', protocol: 'text' },
      replies,
    });
    assert.equal((await t.ask(QUESTION)).answer, '42.');
    assert.deepEqual(
      [0, 1, 2].map((index) => t.sent(index).includes('search_text')),
      [false, false, true],
    );
    for (const index of [1, 2, 3]) assert.ok(t.sent(index).startsWith(t.sent(index - 1)));
  });

  it('tells a weak model after the question that a name was not found, and only then', async () => {
    const t = await start({ files, model: { help: 'guided', protocol: 'text' }, replies: ['No.', 'Yes.'] });
    await t.ask('How does renderFeed sort?');
    assert.match(t.sent(0), /found no `renderFeed`.*renderFeed sort.*The search found no `renderFeed`/s);
    await t.ask(QUESTION);
    assert.equal(t.sent(1).match(/The search found no/g)?.length, 1);
  });

  it('offers a weak model tools at once when nothing was found', async () => {
    const t = await start({ model: { help: 'guided', protocol: 'text' } });
    await t.ask('Where is the cache cleared?');
    assert.match(t.sent(0), /search_text/);
  });

  it('shows reasoning, keeps it out of the answer, and sends it back only where the template needs it', async () => {
    for (const keepReasoning of [false, true]) {
      const t = await start({
        files,
        model: { keepReasoning },
        replies: [{ reasoning: 'Ponder.', ...calling(read('src/other.js')) }, '<think>Hmm.</think>42.'],
      });
      assert.equal((await t.ask()).answer, '42.');
      assert.equal(t.server.requests[1].raw.includes('Ponder.'), keepReasoning);
      assert.deepEqual(
        t.session.transcript().map(({ kind }) => kind),
        ['user', 'reasoning', 'call', 'reasoning', 'answer', 'result'],
      );
    }
  });

  it('teaches after an invalid call, and keeps the broken text out of the history', async () => {
    const t = await start({ replies: [{ calls: [{ name: 'read_file', arguments: '{"pa' }] }] });
    assert.equal((await t.ask()).status, 'done');
    assert.match(t.sent(), /path/);
    assert.ok(!t.server.requests[1].raw.includes('tool_calls'));
  });

  it('hides a secret unless the user attaches it', async () => {
    const t = await start({ files, replies: [calling(read('.env'))] });
    await t.ask();
    assert.doesNotMatch(t.sent(), /hunter2/);
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: '.env' } });
    await t.ask();
    assert.match(t.sent(), /hunter2/);
  });

  it('marks an item stale when its file changes, and tells the model once', async () => {
    const t = await start({ files, replies: [calling(read('src/other.js'))] });
    await t.ask();
    fs.appendFileSync(t.path('src/other.js'), '// more\n');
    await t.ask();
    await t.ask();
    assert.equal(t.item('tool_result').metadata.stale, true);
    assert.equal(t.sent().match(/Changed since you read/g)?.length, 1);
  });

  it('does not call an answer done that was cut off, and joins its continuation', async () => {
    const t = await start({ replies: [{ text: 'One,', finishReason: 'length' }, 'two.'] });
    assert.equal((await t.ask()).status, 'escalated');
    assert.equal((await t.go({ type: 'continue' })).answer, 'One,\ntwo.');
  });

  it('fails with a cause when the stream breaks, then sends the same request again', async () => {
    const t = await start({ replies: [{ text: 'Half an ans', finishReason: null }, 'Whole.'] });
    assert.equal((await t.ask()).failure?.code, 'stream_broken');
    assert.equal((await t.go({ type: 'retry' })).answer, 'Whole.');
    assert.equal(t.server.requests[1].raw, t.server.requests[0].raw);
  });

  it("takes the window from the server's overflow error", async () => {
    const error = {
      type: 'exceed_context_size_error',
      message: 'too long',
      n_prompt_tokens: 2100,
      n_ctx: 2048,
    };
    const t = await start({ replies: [{ status: 400, body: { error } }] });
    assert.equal((await t.ask()).failure?.code, 'overflow');
    assert.equal(t.session.settings.model.window, 2048);
  });

  it('moves to the text protocol when the server turns out to have no tools', async () => {
    const t = await start({
      replies: [{ status: 400, body: { error: { message: 'mock does not support tools' } } }],
    });
    assert.equal((await t.ask()).failure?.code, 'tools_unsupported');
    assert.equal((await t.go({ type: 'retry' })).status, 'done');
    assert.deepEqual([t.offered(), t.sent().includes('- read_file(')], [[], true]);
  });

  for (const [name, reply] of [
    ['an empty reply', ''],
    ['an answer that was cut off', { text: 'One,', finishReason: 'length' }],
  ] as const) {
    it(`alters no message that was sent, after ${name}`, async () => {
      const t = await start({ replies: [reply] });
      if ((await t.ask()).status !== 'done') await t.go({ type: 'continue' });
      await t.ask();
      const [first, second, third] = t.server.requests.map(({ body }) => body.messages);
      assert.deepEqual([second.slice(0, first.length), third.slice(0, second.length)], [first, second]);
    });
  }

  it('previews what a retry will send, with the note of a file that changed meanwhile', async () => {
    const t = await start({ files, replies: [calling(read('src/other.js')), { status: 500, body: 'oops' }] });
    await t.ask();
    t.write('src/other.js', 'changed');
    const preview = await t.session.nextRequest();
    await t.go({ type: 'retry' });
    assert.deepEqual([preview, preview.includes('Changed since')], [t.server.requests[2].raw, true]);
  });

  it('stops a reply that loops without waiting for its end, and keeps what came before', async () => {
    const looping = { text: `It is 42. ${'And so on it goes. '.repeat(20)}`, hold: 'end' as const };
    const t = await start({ model: { help: 'guided' }, replies: [looping, looping] });
    const { status, answer } = await t.ask();
    assert.deepEqual([status, answer.startsWith('It is 42.'), answer.length < 40], ['escalated', true, true]);
  });

  it("leaves a finished task's evidence as it was when more is attached", async () => {
    const t = await start({ files, replies: [calling(read('src/other.js'))] });
    const { evidence } = await t.ask();
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'src/slugify.js' } });
    assert.deepEqual(t.session.outcome().evidence, evidence);
  });

  it('closes the connection on cancel, and can go on', async () => {
    const t = await start({ replies: [{ text: 'Never ends', hold: 'end' }] });
    await t.session.send({ type: 'prompt', text: 'Go.' });
    void t.session.run();
    const { closed } = await t.server.received();
    await t.session.send({ type: 'cancel' });
    await closed;
    assert.equal(t.session.outcome().failure?.code, 'cancelled');
    assert.equal((await t.ask()).status, 'done');
  });
});
