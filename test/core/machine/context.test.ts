import assert from 'node:assert/strict';
import { exactSize } from '../../../core/context/tokens';
import type { RequestBody } from '../../../core/gateway/stream';
import type { AmendOp } from '../../../core/internal';
import { call, calling, read, type Scripted, useScripts } from '../../support/scripted';

const text = (word: string, lines = 3) =>
  Array.from({ length: lines }, (_, index) => `${word} is on line ${index}\n`).join('');
const files = { 'a.txt': text('alpha'), 'b.txt': text('bravo') };
const amend = (t: Scripted, op: AmendOp, id: string, words?: string) =>
  t.session.send({ type: 'amend', op, items: [id], text: words });
const viewOf = async (t: Scripted, id: string) =>
  (await t.session.context()).items.find((item) => item.id === id)!;

describe('amending the context', () => {
  const start = useScripts();
  const afterReading = async () => {
    const t = await start({ files, replies: [calling(read('a.txt')), calling(read('b.txt'))] });
    await t.ask();
    return { t, id: t.item('tool_result').id, whole: await t.session.nextRequest() };
  };

  const OPERATIONS: [AmendOp, string | undefined, RegExp][] = [
    ['elide', undefined, /Elided: a\.txt.*already read\. Call read_file again/],
    ['exclude', undefined, /^(?!.*a\.txt)/],
    ['revise', 'Something else.', /Something else\./],
    ['note', 'Mind this.', /alpha.*\[Note: Mind this\.\]/],
  ];
  for (const [op, words, expected] of OPERATIONS) {
    it(`sends the effect of ${op}, and the same bytes as before after undo`, async () => {
      const { t, id, whole } = await afterReading();
      await amend(t, op, id, words);
      const amended = await t.session.nextRequest();
      assert.match(amended, expected);
      assert.equal(amended.includes('alpha'), op === 'note');
      await t.session.send({ type: 'amend.undo' });
      assert.equal(await t.session.nextRequest(), whole);
      await t.session.send({ type: 'amend.redo' });
      assert.equal(await t.session.nextRequest(), amended);
    });
  }

  it('brings a call back with its result', async () => {
    const { t, id, whole } = await afterReading();
    await amend(t, 'exclude', id);
    assert.equal((await viewOf(t, t.item('tool_call').id)).decidedBy, 'user');
    await amend(t, 'restore', id);
    assert.equal(await t.session.nextRequest(), whole);
  });

  it('keeps a call and its result together through an undo that is older than the result', async () => {
    const t = await start({ files, replies: [calling(read('a.txt'))] });
    await t.toReady();
    await amend(t, 'exclude', t.item('tool_call').id);
    await t.session.run();
    await t.session.send({ type: 'amend.undo' });
    assert.match(await t.session.nextRequest(), /a\.txt.*the user excluded this call/);
  });

  it('shows where the cache will break, and logs the cause', async () => {
    const { t, id } = await afterReading();
    assert.equal((await t.session.context()).cacheBreak, null);
    await amend(t, 'elide', id);
    const { cacheBreak, total } = await t.session.context();
    assert.equal(cacheBreak?.item, id);
    assert.ok(cacheBreak.tokens > 0 && cacheBreak.tokens < total);
    await t.ask();
    assert.match(
      (await t.session.timeline()).findLast(({ isRequest }) => isRequest)!.summary,
      new RegExp(`cache break: ${id} was elided by the user`),
    );
  });

  it('refuses a revision that would break a call or a tool', async () => {
    const { t } = await afterReading();
    await assert.rejects(amend(t, 'revise', t.item('tool_call').id, 'words'), /JSON/);
    await assert.rejects(amend(t, 'revise', t.item('tool').id, '{}'), /JSON/);
  });
});

describe('the budget', () => {
  const start = useScripts();
  const names = Array.from({ length: 8 }, (_, index) => `f${index}.txt`);
  const large = Object.fromEntries(names.map((name) => [name, text(name, 45)]));

  it('elides old results in few batches, sparing pins, and sums up what went', async () => {
    const t = await start({
      files: large,
      model: { window: 4096 },
      replies: [calling(read(names[0])), 'Ok.', ...names.slice(1).map((name) => calling(read(name)))],
    });
    await t.ask();
    await amend(t, 'pin', t.item('tool_result').id);
    assert.equal((await t.ask('Read the rest.')).status, 'done');

    const results = (await t.session.context()).items.filter(({ kind }) => kind === 'tool_result');
    assert.deepEqual(
      [results[0].state, results[1].state, results[1].decidedBy],
      ['active', 'elided', 'runtime'],
    );
    assert.match(t.sent(), /Read earlier: f1\.txt/);
    for (const [index, name] of names.slice(1).entries())
      assert.match(t.sent(index + 3), new RegExp(`${name} is on line 1\\b`));
    assert.ok(
      (await t.session.timeline()).filter(({ summary }) => summary.includes('cache break')).length <= 3,
    );
  });

  it('fits sixteen results of one turn into a small window', async () => {
    const t = await start({
      files: large,
      model: { window: 4096 },
      replies: [calling(...[...names, ...names].map(read))],
    });
    assert.equal((await t.ask()).status, 'done');
    assert.equal(t.server.requests[1].body.messages.filter(({ role }) => role === 'tool').length, 16);
  });

  it("sizes results for a model whose tokens are half the counter's", async () => {
    const t = await start({ files: { 'long.txt': text('word', 2000) }, model: { window: 4096 } });
    const lengthOf = async ({ messages, tools }: RequestBody) =>
      2 * (await exactSize(JSON.stringify(tools) + messages.map(({ content }) => content).join())).tokens;
    const range = (start_line: number) => calling(call('read_file', { path: 'long.txt', start_line }));
    t.server.reply(
      ...[range(1), range(500), range(900), { text: 'Ok.' }].map((turn) => async (body: RequestBody) => ({
        ...turn,
        usage: { promptTokens: await lengthOf(body) },
      })),
    );
    assert.equal((await t.ask()).status, 'done');
    for (const { body } of t.server.requests) assert.ok((await lengthOf(body)) < 4096);
  });

  it('does not believe a server that reports one length for every request', async () => {
    const t = await start({ files: large, model: { window: 4096 } });
    t.server.always(() => ({
      ...calling(read(names[t.server.requests.length % names.length])),
      usage: { promptTokens: 1234 },
    }));
    await t.ask();
    for (const index of t.server.requests.keys()) assert.ok((await exactSize(t.sent(index))).tokens < 3072);
  });

  it('counts an item by its new text if it is revised while it is being counted', async () => {
    const t = await start({ model: { window: 1_000_000 } });
    const content = text('word', 20_000);
    await t.session.send({ type: 'attach', attachment: { kind: 'text', label: 'long', content } });
    const viewing = t.session.context();
    // Counting it takes many more turns of the event loop than these.
    for (let turn = 0; turn < 20; turn++) await new Promise(setImmediate);
    await t.session.send({ type: 'amend', op: 'revise', items: [t.item('attachment').id], text: 'Short.' });
    await viewing;
    assert.deepEqual(t.item('attachment').size, await exactSize('Short.'));
  });

  it('bounds an error that repeats a long argument', async () => {
    const paths = ['a', 'b', 'c', 'd'].map((letter) => `${letter}1/`.repeat(600));
    const t = await start({ model: { window: 4096 }, replies: [calling(...paths.map(read))] });
    assert.equal((await t.ask()).status, 'done');
  });

  it('goes on for hundreds of turns in a small window', async function () {
    this.timeout(120_000);
    const t = await start({ files: large, turnBudget: 200, model: { window: 2048 } });
    t.server.always(() => calling(read(names[t.server.requests.length % names.length])));
    assert.equal((await t.ask()).failure?.code, 'turn_budget');
  });

  it('sends nothing, and names the pins, when they alone do not fit', async () => {
    const t = await start({ files: { 'big.txt': text('word', 600) }, model: { window: 32_768 } });
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'big.txt' } });
    await t.session.send({
      type: 'configure',
      settings: { model: { ...t.session.settings.model, window: 2048 } },
    });
    await amend(t, 'pin', t.item('attachment').id);
    assert.match((await t.ask()).reason!, /big\.txt:1-600 \(pinned, \d+ tokens\)/);
    assert.equal(t.server.requests.length, 0);
    await amend(t, 'elide', t.item('attachment').id);
    assert.equal((await t.go({ type: 'retry' })).status, 'done');
  });

  it('learns from what the server reports, and keeps it for the next session', async () => {
    const t = await start({ files: large });
    await t.session.send({ type: 'prompt', text: 'Go.' });
    await t.session.settle();
    const naive = (await t.session.context()).total;
    t.server.reply({ text: 'Ok.', usage: { promptTokens: Math.round(naive * 1.5) } });
    await t.session.run();
    assert.ok((await t.session.context()).total >= naive * 1.5);

    for (const promptTokens of [0, 1, 1, 1e9, 1e9])
      await (t.server.reply({ text: 'Ok.', usage: { promptTokens } }), t.ask());
    const next = await t.store.create(t.session.settings);
    assert.ok((await next.context()).total > naive * 1.3);
    await next.close();
  });
});

describe('a model that amends its own context', () => {
  const start = useScripts();
  const amending = (op: string, item?: string, words?: string) =>
    calling(call('amend', { op, item, text: words }));
  const ready = async () => {
    const t = await start({
      files,
      introspect: true,
      replies: [calling(read('a.txt')), calling(read('b.txt'))],
    });
    await t.ask();
    return { t, a: t.item('tool_result', 0).id, b: t.item('tool_result', 1).id };
  };

  it('is not offered the tool unless asked', async () => {
    const t = await start({ replies: [amending('view')] });
    await t.ask();
    assert.ok(!t.offered().includes('amend'));
    assert.doesNotMatch(t.sent(), /Your context/);
  });

  it('sees its items, elides one as itself, and can be undone by the user', async () => {
    const { t, a } = await ready();
    t.server.reply(amending('view'), amending('elide', a));
    await t.ask();
    assert.match(t.sent(), new RegExp(`${a} tool_result "a\\.txt`));
    assert.equal((await viewOf(t, a)).decidedBy, 'model');
    assert.doesNotMatch(t.sent(), /alpha/);
    await t.session.send({ type: 'amend.undo' });
    assert.equal((await viewOf(t, a)).state, 'active');
  });

  it('may not touch system items, pins or the turn in progress', async () => {
    const { t, a } = await ready();
    await amend(t, 'pin', a);
    const prompt = `i${t.session.state.items.length + 1}`;
    t.server.reply(...['i1', 'i2', a, t.item('tool_call').id, prompt].map((id) => amending('exclude', id)));
    await t.ask();
    assert.equal(t.sent().match(/Refused/g)?.length, 5);
    assert.ok((await t.session.context()).items.every(({ state }) => state === 'active'));
  });

  it('undoes only its own operations', async () => {
    const { t, a, b } = await ready();
    t.server.reply(amending('elide', a));
    await t.ask();
    await amend(t, 'elide', b);
    t.server.reply(amending('undo'), amending('undo'));
    await t.ask();
    assert.deepEqual([(await viewOf(t, a)).state, (await viewOf(t, b)).state], ['active', 'elided']);
  });
});
