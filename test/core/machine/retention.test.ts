import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pruneSessions } from '../../../core/session/storage/retention';
import { calling, create, type Scripted, useScripts } from '../../support/scripted';
import { tempWorkspace } from '../../support/temp-workspace';

describe('the state folder', () => {
  const start = useScripts();
  const building = () => start({ mode: 'build', replies: [calling(create('a.txt', 'a\n'))] });
  const filesIn = (folder: string) =>
    fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, String(name)));
  const entries = (s: Scripted) =>
    filesIn(join(s.environment.stateDir, 'journal')).filter((name) => name.endsWith('.json'));

  function age(s: Scripted, days: number) {
    const then = new Date(Date.now() - days * 86_400_000);
    fs.utimesSync(s.log(), then, then);
  }

  it('loses an old session and its journal, from any workspace, and only when asked', async () => {
    const s = await building();
    await s.askYes();
    await s.session.close();
    age(s, 31);
    assert.deepEqual(await pruneSessions(s.environment, 0), []);
    assert.deepEqual(await pruneSessions(s.environment, 32), []);
    assert.equal(entries(s).length, 1);

    const { host } = await tempWorkspace();
    assert.deepEqual(await pruneSessions({ ...s.environment, host }, 30), [s.session.id]);
    assert.deepEqual([await s.store.list(), entries(s), s.read('a.txt')], [[], [], 'a\n']);
  });

  for (const stage of ['writing', 'written']) {
    it(`keeps a session with a change set in ${stage}/`, async () => {
      const s = await building();
      await s.askYes();
      await s.session.close();
      const [entry = ''] = entries(s);
      fs.renameSync(entry, entry.replace('applied', stage));
      age(s, 400);
      assert.deepEqual(await pruneSessions(s.environment, 1), []);
      assert.equal(entries(s).length, 1);
    });
  }

  it('keeps a session whose change waits for review', async () => {
    const s = await building();
    await s.ask();
    await s.session.close();
    age(s, 400);
    assert.deepEqual(await pruneSessions(s.environment, 1), []);
  });

  it('keeps a session that is open, or that cannot be read', async () => {
    const s = await start();
    age(s, 400);
    assert.deepEqual(await pruneSessions(s.environment, 1), []);
    await s.session.close();
    fs.writeFileSync(s.log(), '{"format":"reins-session","version":3}\n');
    age(s, 400);
    assert.deepEqual(await pruneSessions(s.environment, 1), []);
    assert.ok(fs.existsSync(s.log()));
  });

  it('holds nothing that another user can read', async function () {
    if (process.platform === 'win32') this.skip();
    const mask = process.umask(0);
    try {
      const s = await building();
      await s.askYes();
      await s.store.fork(s.session.id);
      const all = filesIn(s.environment.stateDir);
      assert.ok(all.length > 10);
      assert.deepEqual(
        all.filter((name) => fs.statSync(name).mode & 0o077),
        [],
      );
    } finally {
      process.umask(mask);
    }
  });
});
