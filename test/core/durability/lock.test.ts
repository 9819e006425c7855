import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { tryLock, waitForLock } from '../../../core/durability/lock';
import { thenDie } from '../../support/faults';
import { tempFolder } from '../../support/temp-workspace';

const HOLD = `require(process.argv[1]).tryLock(process.argv[2]).then(() => { console.log(String(process.pid)); setTimeout(() => {}, 30000) })`;
const holderArguments = (path: string) => [
  '-r',
  'tsx/cjs',
  '-e',
  HOLD,
  join(__dirname, '../../../core/durability/lock.ts'),
  path,
];

describe('a lock', () => {
  let folder: string, path: string;
  beforeEach(() => (path = join((folder = tempFolder()), 'lock')));

  it('has one holder within a process, and leaves nothing behind', async () => {
    const lock = await tryLock(path);
    assert.ok(lock);
    assert.equal(await tryLock(path), undefined);
    await lock.release();
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it('stays with the next holder when the last releases it twice', async () => {
    const first = await tryLock(path);
    await first?.release();
    assert.ok(await tryLock(path));
    await first?.release();
    assert.equal(await tryLock(path), undefined);
  });

  it('is waited for, up to a limit', async () => {
    const lock = await tryLock(path);
    assert.equal(await waitForLock(path, 30), undefined);
    const waiting = waitForLock(path, 20_000);
    await lock?.release();
    assert.ok(await waiting);
  });

  it('is respected while another process lives, and taken over once it is killed', async () => {
    const child = spawn(process.execPath, holderArguments(path));
    await once(child.stdout, 'data');
    const whileAlive = await tryLock(path);
    child.kill('SIGKILL');
    await once(child, 'exit');
    assert.deepEqual([whileAlive, !!(await tryLock(path))], [undefined, true]);
  });

  it('is taken over from a zombie (not on Windows, which has none)', async function () {
    if (process.platform === 'win32') this.skip();
    // `sleep` takes the shell's place, and never collects the child.
    const parent = spawn('sh', [
      '-c',
      '"$@" & exec sleep 30',
      'sh',
      process.execPath,
      ...holderArguments(path),
    ]);
    try {
      const pid = Number(String((await once(parent.stdout, 'data'))[0]));
      process.kill(pid, 'SIGKILL');
      assert.ok(await waitForLock(path, 10_000));
      assert.ok(process.kill(pid, 0));
    } finally {
      parent.kill();
    }
  });

  it('is taken over when its process id has gone to a later process', async () => {
    fs.mkdirSync(path);
    fs.writeFileSync(join(path, `${process.pid}-1-00000000`), '');
    fs.mkdirSync(`${path}.${process.pid}-1-00000001`);
    assert.ok(await tryLock(path));
    assert.deepEqual(fs.readdirSync(folder), ['lock']);
  });

  it('goes to exactly one of many who take it over at once', async () => {
    for (let round = 0; round < 20; round++) {
      await thenDie(() => tryLock(path));
      const winners = (await Promise.all(Array.from({ length: 8 }, () => tryLock(path)))).filter(Boolean);
      assert.equal(winners.length, 1);
      await winners[0]?.release();
    }
  });
});
