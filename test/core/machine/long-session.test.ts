import assert from 'node:assert/strict';
import { calling, read, type Scripted, useScripts } from '../../support/scripted';

describe('a session that outgrows its window', () => {
  const start = useScripts();
  const WORDS = 'and some more words that take up room in the window '.repeat(3);
  async function askMany(t: Scripted, from: number, to: number) {
    for (let n = from; n <= to; n++) {
      if (n % 7 === 0) t.server.reply(calling(read('a.txt')));
      t.server.reply(`Answer ${n}.`);
      assert.equal((await t.ask(`Question ${n}. ${WORDS}`)).status, 'done', `task ${n}`);
    }
  }
  const numbered = (t: Scripted, word: string) =>
    [...t.sent().matchAll(new RegExp(`${word} (\\d+)\\.`, 'g'))].map((match) => Number(match[1]));
  const small = () => start({ model: { window: 2048 }, files: { 'a.txt': 'line\n'.repeat(20) } });

  it('lets the oldest turns leave whole, with a reason, and takes one back', async function () {
    this.timeout(60_000);
    const t = await small();
    await askMany(t, 1, 80);
    const questions = numbered(t, 'Question');
    assert.ok(questions[0] > 1 && questions.length > 3);
    assert.deepEqual(
      questions,
      questions.map((_, index) => 81 - questions.length + index),
    );
    assert.deepEqual(numbered(t, 'Answer'), questions.slice(0, -1));

    const first = [t.item('user'), t.item('assistant')];
    for (const { state, decidedBy, reason } of first) {
      assert.deepEqual([state, decidedBy], ['excluded', 'runtime']);
      assert.match(reason!, /^over budget.*oldest turns/);
    }
    await t.session.send({ type: 'amend', op: 'restore', items: first.map(({ id }) => id) });
    await askMany(t, 81, 110);
    assert.deepEqual([numbered(t, 'Question')[0], numbered(t, 'Answer')[0]], [1, 1]);
  });

  it('keeps a pinned question with its answer, and a pinned answer with its question', async function () {
    this.timeout(60_000);
    const t = await small();
    await askMany(t, 1, 3);
    await t.session.send({ type: 'amend', op: 'pin', items: [t.item('user').id, t.item('assistant', 2).id] });
    await askMany(t, 4, 50);
    for (const word of ['Question', 'Answer']) assert.deepEqual(numbered(t, word).slice(0, 2), [1, 3]);
  });

  it('counts a passage that is still sent as read, however long ago it was found', async function () {
    this.timeout(120_000);
    const files = { 'port.js': 'export function port() {\n  return 8080;\n}\n' };
    const t = await start({ model: { help: 'standard', window: 8192 }, files });
    t.server.always('It gives 8080, in port.js:2.');
    for (let n = 1; n <= 160; n++) {
      const prompt = `Question number ${n}: what does the function port in port.js give back, in short, and is that the usual one?`;
      assert.equal((await t.ask(prompt)).status, 'done', `task ${n}`);
    }
  });

  it('never drops the present prompt, and goes on after one that is too long', async () => {
    const t = await small();
    assert.equal((await t.ask(WORDS.repeat(100))).failure?.code, 'overflow');
    assert.equal(t.server.requests.length, 0);
    await askMany(t, 1, 1);
  });
});
