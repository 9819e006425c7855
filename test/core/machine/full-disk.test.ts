import assert from 'node:assert/strict';
import { failureOf } from '../../../core/base/errors';
import { SessionFolder } from '../../../core/session/storage/session-folder';
import { useFullLog } from '../../support/full-log';
import { calling, create, type Scripted, useScripts } from '../../support/scripted';

describe('a log whose disk fills', () => {
  const disk = useFullLog();
  const start = useScripts();
  const building = () =>
    start({
      mode: 'build',
      replies: [calling(create('a.txt', 'a\n'))],
      environment: { checks: { test: 'exit 0' } },
    });
  /** As a host without an editor drives a task. */
  async function drive(t: Scripted) {
    await t.yes().catch((error: unknown) => t.session.fail(error));
    return t.session.outcome();
  }
  const onDisk = (t: Scripted) => (t.exists('a.txt') ? ['a.txt'] : []);
  const stored = (t: Scripted) => new SessionFolder(t.environment.stateDir, t.session.id).load().state;

  it('reports what is written, and can be undone later, at whichever event it fills', async function () {
    this.timeout(120_000);
    const seen = new Set<number>();
    for (let room = 0; ; room++) {
      const t = await building();
      await t.session.send({ type: 'prompt', text: 'Make it.' });
      disk.fillAfter(room);
      const result = await drive(t);
      if (!disk.hasRefused()) break;
      assert.deepEqual(
        [result.status, result.failure?.code, result.session, result.changed],
        ['failed', 'log_unwritable', t.session.id, onDisk(t)],
        `with room for ${room}`,
      );
      assert.match(result.reason!, /no space left.*Free some space/);
      seen.add(result.changed.length);

      await t.reopen(() => disk.free());
      assert.deepEqual(t.session.undoablePaths(), result.changed);
      if (t.exists('a.txt')) await t.session.send({ type: 'changes.undo' });
      assert.deepEqual(onDisk(t), []);
    }
    assert.deepEqual([...seen], [0, 1]);
  });

  it('catches up and goes on in the same session once there is room', async () => {
    const t = await building();
    await t.session.send({ type: 'prompt', text: 'Make it.' });
    disk.fillWhen(() => t.exists('a.txt'));
    assert.deepEqual((await drive(t)).changed, ['a.txt']);
    const row = t.session.transcript().at(-1)!;
    assert.deepEqual(row.kind === 'result' && row.result.changed, ['a.txt']);
    assert.ok((await t.session.status()).actions.includes('undo_changes'));

    const before = t.session.state;
    const refusal = await t.session.send({ type: 'continue' }).catch(failureOf);
    assert.deepEqual([refusal?.code, t.session.state], ['log_unwritable', before]);

    disk.free();
    await t.session.send({ type: 'continue' });
    const { status, changed, checks } = await drive(t);
    assert.deepEqual([status, changed, checks[0].outcome], ['done', ['a.txt'], 'no_tests']);
    assert.deepEqual(stored(t), t.session.state);
  });

  it('does not deny an undo that the log had no room for', async () => {
    const t = await building();
    await t.askYes();
    disk.fillAfter(0);
    await t.session.send({ type: 'changes.undo' });
    assert.deepEqual([onDisk(t), t.session.outcome().changed], [[], []]);
    await t.reopen(() => disk.free());
    assert.deepEqual(t.session.undoablePaths(), []);
  });

  it('leaves no damaged session behind if it is full from the start', async () => {
    const t = await start();
    disk.fillAfter(0);
    await assert.rejects(t.store.create(t.session.settings), /no space left/);
    assert.deepEqual(
      (await t.store.list()).map(({ id }) => id),
      [t.session.id],
    );
  });
});
