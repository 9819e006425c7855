import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { calling, create } from '../support/scripted';
import { CLI, useCli } from './support';

/** The limit on a file's size stands in for a full disk. Windows has none. */
(process.platform === 'win32' ? describe.skip : describe)('reins with no room to write', () => {
  const start = useCli();
  /** `script` runs `"$@"`, which is Reins. `ulimit -f` counts in blocks of 512 bytes. */
  async function inShell(t: Awaited<ReturnType<typeof start>>, script: string, ...args: string[]) {
    const child = spawn('sh', ['-c', script, 'sh', process.execPath, CLI, ...args, ...t.places], {
      env: t.env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'exit'),
      text(child.stdout),
      text(child.stderr),
    ]);
    return { code, stderr, last: () => JSON.parse(stdout.trim().split('\n').at(-1)!) };
  }

  it('names the session and what is written when the log fills after the write', async () => {
    const t = await start();
    const content = 'a line of the file\n'.repeat(200);
    // The check's events come after the write, and take more than a block.
    const check = ['--check', `test=echo ${'long '.repeat(200)}`];
    const build = ['run', 'Make it.', '--json', '--mode', 'build', '--yes', ...check, ...t.model];
    t.server.reply(calling(create('a.txt', content)), 'Done.', calling(create('b.txt', content)));
    const { session: measured } = (await t.reins(...build)).last;
    const log = fs.readFileSync(join(t.stateDir, 'sessions', measured, 'log.jsonl'));
    const limit = `ulimit -f ${Math.ceil(log.indexOf('"kind":"applied"') / 512)}; exec "$@"`;

    const full = await inShell(t, limit, ...build);
    const { session, changed, failure } = full.last();
    assert.deepEqual([full.code, changed, failure.code], [1, ['b.txt'], 'log_unwritable']);
    assert.equal(t.read('b.txt'), content);

    const again = await inShell(t, 'ulimit -f 1; exec "$@"', 'resume', session, '--json');
    assert.deepEqual([again.code, again.last().session, again.last().changed], [1, session, ['b.txt']]);
    assert.deepEqual((await t.reins('undo', session, '--json')).last.undone, ['b.txt']);
    assert.equal(t.exists('b.txt'), false);
  });

  it('fails with the cause when its output is cut short, though in a single write', async () => {
    const t = await start();
    t.server.reply('A long answer. '.repeat(3) + [...Array(600).keys()].join(' '));
    const { session } = (await t.run()).last;
    for (const args of [
      ['export', session],
      ['export', session, '--json'],
      ['request', session],
      ['--help'],
    ]) {
      const { code, stderr } = await inShell(t, `ulimit -f 1; exec "$@" > '${t.path('../out')}'`, ...args);
      assert.equal(code, 1, args.join(' '));
      assert.match(stderr, /output is incomplete: EFBIG|cannot be written: EFBIG/);
    }
  });

  (fs.existsSync('/dev/full') ? it : it.skip)(
    'finishes a change whose report is lost, and fails',
    async () => {
      const t = await start();
      t.server.reply(calling(create('a.txt', 'a')));
      const build = ['run', 'Make it.', '--json', '--mode', 'build', '--yes', ...t.model];
      const { code, stderr } = await inShell(t, 'exec "$@" > /dev/full', ...build);
      assert.deepEqual([code, t.read('a.txt'), stderr.match(/no space left/g)?.length], [1, 'a', 1]);
    },
  );

  it('says why a state folder cannot be used', async () => {
    const t = await start({ '../file': '' });
    t.places[1] = t.path('../file/state');
    const { code, last } = await t.run();
    assert.deepEqual([code, last.failure.code], [1, 'log_unwritable']);
    assert.match(last.reason, /not a directory.*another state folder/);
  });
});
