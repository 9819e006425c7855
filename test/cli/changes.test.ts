import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { BEFORE, halfApplied, treeOf } from '../support/ledger';
import { calling, patch } from '../support/scripted';
import { useCli } from './support';

const FILLER = '\n'.repeat(12);
const files = {
  '.gitignore': 'checked\n',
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

  it('undoes, redoes and deletes a session whose workspace was renamed', async () => {
    const t = await start({ 'a.js': 'one\n' });
    t.server.reply(calling(patch('a.js', 'one', 'uno')));
    const { session } = (await t.run('--mode', 'build', '--yes')).last;
    const moved = `${t.root}-renamed`;
    const reins = (...args: string[]) => t.launch(...args, '--json', '--state-dir', t.stateDir).ended;
    fs.renameSync(t.root, moved);
    // Another folder takes its name.
    fs.mkdirSync(t.root);
    assert.equal((await reins('sessions', '--cwd', moved)).last.sessions[0].id, session);
    const undone = (await reins('undo', session)).last;
    assert.deepEqual([undone.undone, undone.task, treeOf(moved)], [['a.js'], 1, { 'a.js': 'one\n' }]);
    assert.deepEqual(
      [(await reins('redo', session)).last.redone, treeOf(moved)],
      [['a.js'], { 'a.js': 'uno\n' }],
    );

    fs.rmSync(moved, { recursive: true });
    assert.equal((await reins('delete', session)).code, 0);
    const left = Object.entries(treeOf(t.stateDir)).filter(
      ([path, text]) => /^(contents|journal|sessions)/.test(path) && text !== '/',
    );
    assert.deepEqual(left, []);
  });

  it('undoes and redoes files with /undo and /redo', async () => {
    const t = await start({ 'a.js': 'one\n' });
    t.server.reply(calling(patch('a.js', 'one', 'uno')));
    const { stdout } = await t.piped('Translate it.\n/undo\n/redo\n/redo\n/undo', '--mode', 'build', '--yes');
    assert.match(stdout, /Undone: a.js, of task 1 \("Translate it."\)[^]*Redone: a.js[^]*no changes to redo/);
    assert.equal(t.read('a.js'), 'one\n');
  });

  it('keeps the checks and the time limit that a task was started with', async () => {
    const t = await start({ ...files, 'slow.js': 'setTimeout(() => {}, 60000)' });
    t.server.reply(calling(patch('a.js', 'one', 'uno')));
    const waiting = await t.run('--mode', 'build', '--check', 'test=node slow.js', '--check-timeout', '1');
    const { last } = await t.reins('resume', waiting.last.session, '--yes', '--json', '--check', 'lint=true');
    assert.deepEqual(
      [last.checks.map(({ name, outcome }) => `${name} ${outcome}`), last.verified, t.exists('checked')],
      [['test timed_out', 'lint passed'], null, false],
    );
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

  for (const [flag, text] of [
    ['--keep', 'mine'],
    ['--restore', BEFORE['a.txt']],
  ]) {
    it(`leaves newer work in a half-applied change to a person, who says ${flag}`, async () => {
      const [{ launch }, t] = [await start(), await halfApplied()];
      const recover = (...args: string[]) =>
        launch('recover', '--json', '--cwd', t.root, '--state-dir', t.stateDir, ...args).ended;
      t.write('a.txt', 'mine');
      const { code, last } = await recover();
      assert.deepEqual([code, t.read('a.txt')], [3, 'mine']);
      assert.deepEqual([(await recover(flag, last.recovered[0].id)).code, t.read('a.txt')], [0, text]);
    });
  }

  it('reviews in colour at a real terminal, lends it to an editor, and asks about the check', async () => {
    const t = await start({
      ...files,
      '../edit.js': "require('fs').writeFileSync(process.argv[2], 'by hand\\n');",
    });
    t.env.VISUAL = `node "${t.path('../edit.js')}"`;
    t.server.reply(calling(patch('a.js', 'one', 'uno')));
    const terminal = t.inTerminal('run', 'Go', '--mode', 'build');
    await terminal.sees('later: ');
    assert.ok(terminal.raw.includes('\x1b[32m+uno'));
    await terminal.enter('p', 'later: ');
    await terminal.enter('e', /\+by hand[^]*later: /);
    await terminal.enter('y', /\$ npm test[^]*later: /);
    terminal.press('y\r');
    assert.deepEqual([await terminal.exited, t.read('a.js'), t.exists('checked')], [0, 'by hand\n', true]);
  });
});
