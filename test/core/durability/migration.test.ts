import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pathsOf } from '../../../core/changes/change-set';
import { tryLock } from '../../../core/durability/lock';
import type { Session } from '../../../core/session/session';
import { pruneSessions } from '../../../core/session/storage/retention';
import { hashOf } from '../../../core/workspace/text';
import { failsWith } from '../../support/edits';
import { withFault } from '../../support/faults';
import { useFullLog } from '../../support/full-log';
import { treeOf } from '../../support/ledger';
import { useScripts } from '../../support/scripted';

/** Sessions as the last release with format 1 wrote them. `NAME.json` has the files at the start and the end. */
const FIXTURES = join(__dirname, '../../fixtures/format-1');
const NAMES = fs.readdirSync(FIXTURES).flatMap((file) => /(.*)\.jsonl$/.exec(file)?.[1] ?? []);
const LONG_AGO = new Date('2020-01-01');

const filesIn = (root: string) =>
  Object.fromEntries(Object.entries(treeOf(root)).filter(([, text]) => text !== '/'));

describe('a session of format 1', () => {
  const start = useScripts();
  const disk = useFullLog();
  const opened: Session[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((session) => session.close())));

  async function old(name: string) {
    const { id, result, first, last, journal } = JSON.parse(
      fs.readFileSync(join(FIXTURES, `${name}.json`), 'utf8'),
    );
    const t = await start({ files: last });
    const { host, stateDir } = t.environment;
    const place = (path: string, text: string) => {
      fs.mkdirSync(dirname(join(stateDir, path)), { recursive: true });
      fs.writeFileSync(join(stateDir, path), text);
      return join(stateDir, path);
    };
    const lines = fs.readFileSync(join(FIXTURES, `${name}.jsonl`), 'utf8');
    const original = lines.replace('"/project"', () => JSON.stringify(host.root));
    const log = place(`sessions/${id}/log.jsonl`, original);
    fs.utimesSync(log, LONG_AGO, LONG_AGO);
    const entries = Object.entries(journal).map(([path, entry]) =>
      place(`journal/${hashOf(Buffer.from(host.root)).slice(0, 16)}/${path}`, JSON.stringify(entry)),
    );
    const open = async (which: string = id) => opened[opened.push(await t.store.open(which)) - 1];
    const isUntouched = () => fs.readFileSync(log, 'utf8') === original;
    const files = () => filesIn(host.root);
    return { ...t, id, result, first, last, original, log, entries, place, open, isUntouched, files };
  }

  async function approve(session: Session) {
    const { fingerprint } = (await session.status()).asking.question;
    await session.send({ type: 'approve', fingerprint, standing: false });
    await session.run();
  }

  for (const name of NAMES) {
    it(`opens whole, and goes on: ${name}`, async () => {
      const t = await old(name);
      const session = await t.open();
      const { status, answer, changed } = session.outcome();
      assert.deepEqual({ status, answer, changed }, t.result);
      assert.equal(session.state.seq, t.original.trimEnd().split('\n').length - 1);
      assert.match(fs.readFileSync(t.log, 'utf8'), /^{"format":"reins-session","version":2}\n/);

      if (status === 'needs_approval') await approve(session);
      await session.send({ type: 'configure', settings: { mode: 'ask' } });
      await session.send({ type: 'prompt', text: 'Thank you.' });
      await session.run();
      assert.match(t.sent(), /Thank you\./);
      await session.close();
      assert.equal(JSON.stringify((await t.open()).state), JSON.stringify(session.state));
    });
  }

  it('undoes, with no file left in its log, its snapshot or its journal', async () => {
    const t = await old('build-applied');
    const base64 = Buffer.from(t.first['sum.js']).toString('base64');
    const snapshot = t.place(`sessions/${t.id}/snapshot.json`, `{"version":1,"state":"${base64}"}`);
    const session = await t.open();
    assert.ok(!fs.existsSync(snapshot));
    for (const file of [t.log, ...t.entries])
      assert.ok(!fs.readFileSync(file, 'utf8').includes(base64), file);
    assert.deepEqual(fs.statSync(t.log).mtime, LONG_AGO);
    await session.send({ type: 'changes.undo' });
    assert.deepEqual(t.files(), t.first);
  });

  it('keeps the verdicts of an open review, which one approval ends', async () => {
    const t = await old('build-in-review');
    await approve(await t.open());
    assert.deepEqual(t.files(), {
      ...t.first,
      'sum.js': t.first['sum.js'].replace('-', '+'),
      'empty.txt': '',
    });
  });

  it('keeps the findings of a review in parts', async () => {
    const { findings } = (await (await old('review')).open()).outcome();
    assert.deepEqual(
      findings.map(({ path, line }) => `${path}:${line}`),
      ['b.js:1', 'b.js:2', 'b.js:3', 'b.js:4'],
    );
  });

  it('keeps what a stopped task had staged', async () => {
    const session = await (await old('guided-stopped')).open();
    assert.deepEqual(pathsOf(session.state.tasks[0].attempt.staged), ['sum.js']);
  });

  it('keeps amendments and elisions', async () => {
    const request = await (await (await old('amended')).open()).nextRequest();
    assert.match(request, /SECOND WORDING/);
    assert.doesNotMatch(request, /FIRST WORDING|LEFT OUT|Old notes|alpha30/);
  });

  it('is left as it is by a list, a fork, retention, and a look while another process holds it', async () => {
    const t = await old('build-in-review');
    assert.ok((await t.store.list()).some(({ id, title }) => id === t.id && title.startsWith('Make sum')));
    assert.deepEqual(await pruneSessions(t.environment, 1), []);
    const lock = await tryLock(join(dirname(t.log), 'lock'));
    const { asking } = await (await t.store.inspect(t.id)).status();
    await lock.release();
    assert.equal(asking.review.files[0].before, t.first['sum.js']);
    await approve(await t.open(await t.store.fork(t.id)));
    assert.match(t.read('sum.js'), /a \+ b/);
    assert.ok(t.isUntouched());
  });

  it('is left as it is when it is damaged', async () => {
    const t = await old('build-applied');
    const spoiled = t.original.split('\n').with(-3, 'garbage').join('\n');
    fs.writeFileSync(t.log, spoiled);
    await assert.rejects(t.open(), failsWith('damaged_log'));
    assert.deepEqual(filesIn(dirname(t.log)), { 'log.jsonl': spoiled });
  });

  it('is read in pieces, however long its lines are', async () => {
    const t = await old('build-in-review');
    const [small, large] = [t.first['old.txt'], 'Long notes.\n'.repeat(100_000)];
    const base64 = (text: string) => `"${Buffer.from(text).toString('base64')}"`;
    fs.writeFileSync(t.log, t.original.replaceAll(base64(small), base64(large)));
    const { readFileSync } = fs;
    fs.readFileSync = ((path: string, options: never) => {
      assert.notEqual(path, t.log, 'A log may be longer than the longest string.');
      return readFileSync(path, options);
    }) as typeof readFileSync;
    const session = await t.open().finally(() => (fs.readFileSync = readFileSync));
    const { files } = (await session.status()).asking.review;
    assert.ok(files.some(({ before }) => before === large));
    assert.ok(fs.statSync(t.log).size < t.original.length + 2000);
  });

  it('keeps its log until there is room for all of the new one', async () => {
    const t = await old('build-applied');
    for (const writes of [0, 1, 15]) {
      disk.fillAfter(writes);
      await assert.rejects(t.open(), failsWith('log_unwritable'));
      disk.free();
      assert.deepEqual(filesIn(dirname(t.log)), { 'log.jsonl': t.original });
    }
    await (await t.open()).send({ type: 'changes.undo' });
    assert.deepEqual(t.files(), t.first);
  });

  it('opens and undoes after a crash at any step of its migration', async function () {
    this.timeout(180_000);
    for (let at = 0; ; at++) {
      const t = await old('build-applied');
      const { steps } = await withFault('crash', at, async () => (await t.open()).close());
      const { error } = await withFault('error', Infinity, async () => {
        await (await t.open()).send({ type: 'changes.undo' });
        assert.deepEqual(t.files(), t.first);
      });
      if (error) throw new Error(`At ${steps[at]}: ${error.message}`, { cause: error });
      if (steps[at - 1]?.startsWith(`rename ${t.log}`)) return;
    }
  });
});
