/** What the user wrote beside the conversation is not lost, and never blocks it for good. */
import assert from 'node:assert/strict';
import { calling, create, read, type Scripted, useScripts } from '../../support/scripted';

const words = (count: number) => 'some more words '.repeat(count);
const note = (t: Scripted, kind: string, text: string) =>
  t.session.send({ type: 'amend', op: 'note', items: [t.item(kind).id], text });

describe("the user's note on an item", () => {
  const open = useScripts();
  async function afterOneTurn(answer = 'It says alpha.') {
    const replies = [calling(read('a.txt')), answer];
    const t = await open({ files: { 'a.txt': 'alpha\n' }, model: { window: 2048 }, replies });
    await t.ask('What is in it?');
    return t;
  }

  for (const kind of ['user', 'tool_call', 'tool_result', 'assistant']) {
    it(`outlasts /compact (${kind})`, async () => {
      const t = await afterOneTurn();
      await note(t, kind, 'Mind the zebra.');
      await t.ask('Second?');
      await t.ask('Third?');
      await t.session.send({ type: 'amend.compact' });
      assert.match(await t.session.nextRequest(), /Summary of earlier.*Mind the zebra/);
    });

    it(`outlasts eviction (${kind})`, async () => {
      const t = await afterOneTurn();
      await note(t, kind, 'Mind the zebra.');
      for (let n = 1; n <= 6; n++) assert.equal((await t.ask(`Question ${n}. ${words(100)}`)).status, 'done');
      assert.match(t.sent(), /^(?![^]*Question 1\.)[^]*Mind the zebra/);
    });

    it(`is cut by /fit if it is too long, and whole again on undo (${kind})`, async () => {
      const t = await afterOneTurn();
      const long = `Mind ${words(2000)} the zebra.`;
      await note(t, kind, long);
      assert.equal((await t.ask('And?')).failure?.code, 'overflow');
      assert.equal((await t.go({ type: 'fit' })).status, 'done');
      assert.match(t.sent(), /Mind[^]*characters are cut[^]*the zebra/);
      await t.session.send({ type: 'amend.undo' });
      assert.equal(t.item(kind).note, long);
    });
  }

  it('outlasts a second /compact, on a summary', async () => {
    const t = await afterOneTurn();
    await t.session.send({ type: 'amend.compact' });
    await note(t, 'note', 'Mind the zebra.');
    await t.ask('Second?');
    await t.session.send({ type: 'amend.compact' });
    assert.match(await t.session.nextRequest(), /Mind the zebra/);
  });

  it('stays beside a marker where its turn is too large to send', async () => {
    const t = await afterOneTurn(Array.from({ length: 900 }, (_, n) => `Point ${n}.`).join(' '));
    await note(t, 'user', 'Mind the zebra.');
    assert.equal((await t.ask('And?')).status, 'done');
    assert.match(t.sent(), /Mind the zebra[^]*Elided: an earlier assistant/);
  });

  it('is cut by /fit on the present prompt, which stays whole', async () => {
    const t = await open({ model: { window: 2048 }, replies: [calling(read('a.txt'))] });
    await t.toReady('What is in it?');
    await note(t, 'user', words(2000));
    await t.session.run();
    assert.equal((await t.go({ type: 'fit' })).status, 'done');
    assert.equal(t.item('user').content, 'What is in it?');
  });
});

describe("the user's reason for declining a change", () => {
  const open = useScripts();
  async function declined(reason: string) {
    const t = await open({
      mode: 'build',
      model: { window: 4096 },
      replies: [calling(create('a.txt', 'a\n'))],
    });
    await t.ask();
    const [{ id }] = (await t.session.status()).calls;
    const outcome = await t.go({ type: 'call.drop', call: id, reason });
    await t.session.send({ type: 'configure', settings: { mode: 'ask' } });
    return { t, outcome };
  }

  it('is never evicted from its own task, and blocks no later one', async () => {
    const { t, outcome } = await declined(words(3000));
    assert.equal(outcome.failure?.code, 'overflow');
    assert.equal((await t.ask('Hello?')).status, 'done');
    assert.match(JSON.stringify(t.session.transcript()), /To fit the window/);
  });

  it('outlasts /compact', async () => {
    const { t } = await declined('Mind the zebra.');
    await t.ask('Second?');
    await t.session.send({ type: 'amend.compact' });
    assert.match(await t.session.nextRequest(), /Mind the zebra/);
  });
});
