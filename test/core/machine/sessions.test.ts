import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { History } from '../../../core/durability/history';
import { calling, crashAfter, read, useScripts } from '../../support/scripted';

const files = { 'a.txt': 'alpha\n' };
const READ = calling(read('a.txt'));

describe('sessions', () => {
  const start = useScripts();

  it('come back to the same Ready', async () => {
    const t = await start({ files, replies: [READ] });
    await t.toReady();
    const before = [await t.session.status(), await t.session.nextRequest()];
    await t.reopen();
    assert.deepEqual([await t.session.status(), await t.session.nextRequest()], before);
  });

  it('mark a call with no result as interrupted, and do not run it again', async () => {
    const t = await start({ files, replies: [READ] });
    await t.ask();
    await t.reopen(() => crashAfter(t.log(), 'call.started'));
    await t.session.run();
    assert.match(t.sent(), /Interrupted/);
    assert.doesNotMatch(t.sent(), /alpha/);
  });

  it('lose only a torn last line, and can be written again', async () => {
    const t = await start();
    await t.ask();
    const { seq } = t.session.state;
    await t.reopen(() => fs.truncateSync(t.log(), fs.statSync(t.log()).size - 9));
    assert.equal(t.session.state.seq, seq - 1);
    await t.session.run();
    await t.reopen();
    assert.equal(t.session.phase, 'done');
  });

  it('open a log that an editor saved with a byte order mark, CRLF and no last newline', async () => {
    const t = await start();
    await t.ask();
    await t.reopen(() =>
      fs.writeFileSync(t.log(), `\uFEFF${fs.readFileSync(t.log(), 'utf8').trim().replaceAll('\n', '\r\n')}`),
    );
    await t.ask();
    await t.reopen();
    assert.equal(t.session.state.tasks.length, 2);
  });

  const DAMAGE: [string, (lines: string[]) => string[], RegExp][] = [
    ['a garbled line', (lines) => lines.with(3, 'garbage'), /damaged: line 4/],
    ['a missing line', (lines) => lines.toSpliced(3, 1), /damaged: line 4/],
    [
      'a newer format',
      (lines) => lines.with(0, '{"format":"reins-session","version":3}'),
      /version 3, newer/,
    ],
  ];
  for (const [name, spoil, message] of DAMAGE) {
    it(`report ${name} behind a snapshot, and leave the file as it is`, async () => {
      const t = await start();
      for (let turn = 0; turn < 25; turn++) await t.ask();
      await t.session.close();
      assert.ok(fs.existsSync(join(dirname(t.log()), 'snapshot.json')));
      const spoiled = spoil(fs.readFileSync(t.log(), 'utf8').split('\n')).join('\n');
      fs.writeFileSync(t.log(), spoiled);
      await assert.rejects(t.store.open(t.session.id), message);
      assert.equal(fs.readFileSync(t.log(), 'utf8'), spoiled);
    });
  }

  it('have the same state from a snapshot, without one, and with a damaged one', async () => {
    const t = await start({ files });
    for (let turn = 0; turn < 20; turn++) await (t.server.reply(READ), t.ask());
    const live = JSON.parse(JSON.stringify(t.session.state));
    const snapshot = join(dirname(t.log()), 'snapshot.json');
    for (const between of [
      () => fs.statSync(snapshot),
      () => fs.rmSync(snapshot),
      () => fs.writeFileSync(snapshot, '{'),
    ]) {
      await t.reopen(between);
      assert.deepEqual(JSON.parse(JSON.stringify(t.session.state)), live);
    }
  });

  it('write a snapshot of many items that holds them all', async () => {
    const t = await start();
    for (let n = 0; n < 250; n++)
      await t.session.send({ type: 'attach', attachment: { kind: 'text', label: `é${n}`, content: '' } });
    await t.session.close();
    const { state } = JSON.parse(fs.readFileSync(join(dirname(t.log()), 'snapshot.json'), 'utf8'));
    assert.deepEqual(state, JSON.parse(JSON.stringify(t.session.state)));
  });

  it('have one writer, and can be looked at by others', async () => {
    const t = await start();
    await t.ask();
    await assert.rejects(t.store.open(t.session.id), /open in another window/);
    await assert.rejects(t.store.delete(t.session.id), /open in another window/);
    const log = fs.readFileSync(t.log());
    const copy = await t.store.inspect(t.session.id);
    assert.ok((await copy.context()).total > 0);
    assert.deepEqual(fs.readFileSync(t.log()), log);
  });

  it('give back every past request, and fork just before one', async () => {
    const t = await start({ files, replies: [READ] });
    await t.ask();
    await t.session.send({ type: 'amend', op: 'elide', items: [t.item('tool_result').id] });
    await t.ask();
    const sent = (await t.session.timeline()).filter(({ isRequest }) => isRequest);
    assert.deepEqual(
      await Promise.all(sent.map(({ seq }) => t.session.requestAt(seq))),
      t.server.requests.map(({ raw }) => raw),
    );

    const fork = await t.store.open(await t.store.fork(t.session.id, sent[1].seq));
    assert.equal(await fork.nextRequest(), t.server.requests[1].raw);
    await fork.close();
  });

  it("take their prompts out of the terminal's history when they are deleted", async () => {
    const t = await start();
    const history = () => new History(t.environment.stateDir, t.environment.host.root);
    for (const entry of ['Of another session', 'Private words ', '/tidy Private words']) history().add(entry);
    await t.ask('Private words');
    await t.session.close();
    await t.store.delete(t.session.id);
    assert.deepEqual(history().entries, ['Of another session']);
  });

  it('are listed, renamed and deleted', async () => {
    const t = await start();
    await t.ask('First words');
    assert.deepEqual(
      (await t.store.list()).map(({ title }) => title),
      ['First words'],
    );
    await t.session.send({ type: 'rename', title: 'Other' });
    assert.deepEqual(
      (await t.store.list()).map(({ title }) => title),
      ['Other'],
    );
    await t.session.close();
    await t.store.delete(t.session.id);
    assert.deepEqual(await t.store.list(), []);
  });
});
