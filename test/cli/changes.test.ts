import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { calling, patch } from '../support/scripted';
import { CLI, useCli } from './support';

const FILLER = '\n'.repeat(12);
const files = {
  'a.js': `one${FILLER}two\n`,
  'package.json': '{"scripts":{"test":"node check.js"}}',
  'check.js': "require('fs').writeFileSync('checked', '');",
};

describe('changes in the terminal', () => {
  const start = useCli();

  it('waits for approval, applies on resume --yes, verifies and undoes', async () => {
    const t = await start(files);
    t.server.reply(calling(patch('a.js', 'one', 'uno')));
    const waiting = await t.reins('run', 'Do it.', '--mode', 'build', ...t.model);
    assert.deepEqual([waiting.code, t.read('a.js')], [3, files['a.js']]);
    assert.match(waiting.stderr, /-one\n\+uno/);

    const id = /Session (\w+)/.exec(waiting.stderr)![1];
    const { code, last } = await t.reins('resume', id, '--yes', '--json');
    assert.deepEqual([code, last.changed, last.verified], [0, ['a.js'], true]);

    t.write('a.js', 'mine');
    assert.deepEqual([(await t.reins('undo', id)).code, t.read('a.js')], [3, 'mine']);
    t.write('a.js', `uno${FILLER}two\n`);
    assert.deepEqual([(await t.reins('undo', id)).code, t.read('a.js')], [0, files['a.js']]);
  });

  it('verifies again after being killed during the check', async () => {
    const t = await start({
      ...files,
      'check.js':
        "const fs = require('fs'); if (!fs.existsSync('pid')) fs.writeFileSync('checked', ''); else process.kill(+fs.readFileSync('pid'), 'SIGKILL');",
    });
    t.server.reply(() => (t.write('pid', String(child.pid)), calling(patch('a.js', 'one', 'uno'))));
    const { child, ended } = t.launch('run', 'Do it.', '--mode', 'build', '--yes', ...t.model, ...t.places);
    assert.equal((await ended).code, null);

    t.write('check.js', files['check.js']);
    const { code, last } = await t.reins('recover', '--yes', '--json');
    assert.deepEqual(
      [code, last.recovered[0].verified, t.exists('checked'), t.server.requests.length],
      [0, true, true, 2],
    );
    assert.equal((await t.reins('recover')).stdout, 'Nothing to recover.\n');
  });

  it('reviews hunk by hunk in colour at a real terminal', async function () {
    if (process.platform !== 'linux') {
      console.warn('SKIPPED: this test makes its terminal with the `script` of util-linux.');
      this.skip();
    }
    const t = await start(files);
    t.server.reply(calling(patch('a.js', 'one', 'uno'), patch('a.js', 'two', 'dos')));
    const line = [process.execPath, CLI, 'run', 'Go', '--mode', 'build', ...t.model, ...t.places]
      .map((word) => `'${word}'`)
      .join(' ');
    const terminal = spawn('script', ['-qec', line, '/dev/null'], { env: { ...t.env, NO_COLOR: '' } });
    const keys = ['p', 'y', 'n', '', 'y'];
    let screen = '';
    terminal.stdout.on('data', (data) => {
      screen += data;
      if (screen.split(/later: |\(optional\): /).length - 1 > 5 - keys.length)
        terminal.stdin.write(`${keys.shift()}\r`);
    });
    assert.deepEqual(await once(terminal, 'exit'), [0, null]);
    assert.ok(screen.includes('\x1b[32m+uno'));
    assert.deepEqual([t.read('a.js'), t.exists('checked')], [`uno${FILLER}two\n`, true]);
  });
});
