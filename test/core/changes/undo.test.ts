import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { ConflictError } from '../../../core/changes/ledger';
import { undoOrRedo } from '../../../core/session/handlers/undo';
import { treeOf } from '../../support/ledger';
import { call, calling, crashAfter, create, patch, type Scripted, useScripts } from '../../support/scripted';
import { type TempWorkspace, tempWorkspace } from '../../support/temp-workspace';

const FILES = { 'a.txt': 'one\n', 'b.txt': 'two\n' };
const EDIT_A = calling(patch('a.txt', 'one', 'uno'));
const EDIT_B = calling(patch('b.txt', 'two', 'dos'));

describe('undo and redo', () => {
  let disk: TempWorkspace;
  const open = useScripts(async (files) => (disk = await tempWorkspace(files)));
  const undo = (t: Scripted) => undoOrRedo(t.session, 'undo');
  const redo = (t: Scripted) => undoOrRedo(t.session, 'redo');
  const both = (t: Scripted) => t.read('a.txt') + t.read('b.txt');

  /** The first `count` of these have run as a task each, in a repository. */
  async function after(tasks: ReturnType<typeof calling>[], count = tasks.length) {
    const t = await open({ mode: 'build', files: FILES, replies: tasks.flatMap((task) => [task, 'Done.']) });
    for (const args of ['init', 'add -A', 'commit -m first']) disk.git(...args.split(' '));
    for (let n = 1; n <= count; n++) await t.askYes(`Job ${n}`);
    return t;
  }

  it('go back and forth a task at a time, across restarts, and name it', async () => {
    const t = await after([EDIT_A, EDIT_B]);
    const seen = [];
    for (const step of [undo, undo, undo, redo, redo, redo, undo]) {
      seen.push([(await step(t)).message, both(t)]);
      await t.reopen();
    }
    assert.deepEqual(seen, [
      ['Undone: b.txt, of task 2 ("Job 2").', 'uno\ntwo\n'],
      ['Undone: a.txt, of task 1 ("Job 1").', 'one\ntwo\n'],
      ['There are no changes to undo.', 'one\ntwo\n'],
      ['Redone: a.txt, of task 1 ("Job 1").', 'uno\ntwo\n'],
      ['Redone: b.txt, of task 2 ("Job 2").', 'uno\ndos\n'],
      ['There are no changes to redo.', 'uno\ndos\n'],
      ['Undone: b.txt, of task 2 ("Job 2").', 'uno\ntwo\n'],
    ]);
  });

  it('redo what was undone last, and nothing from before newer work', async () => {
    const t = await after([EDIT_A, EDIT_B], 1);
    await undo(t);
    await t.askYes();
    await undo(t);
    assert.deepEqual([(await redo(t)).task, (await redo(t)).task, both(t)], [2, undefined, 'one\ndos\n']);
  });

  it('redo a move and a new file, with its mode', async () => {
    const t = await after([
      calling(call('move_file', { path: 'a.txt', new_path: 'x/a.txt' }), create('y/c.sh', 'c')),
    ]);
    fs.chmodSync(disk.path('y/c.sh'), 0o750);
    const tree = treeOf(disk.root);
    await undo(t);
    assert.equal(t.exists('y'), false);
    await redo(t);
    assert.deepEqual([treeOf(disk.root), fs.statSync(disk.path('y/c.sh')).mode & 0o777], [tree, 0o750]);
  });

  it('redo nothing over newer work', async () => {
    const t = await after([EDIT_A]);
    await undo(t);
    t.write('a.txt', 'mine');
    await assert.rejects(redo(t), ConflictError);
    assert.equal(t.read('a.txt'), 'mine');
  });

  it('learn from the journal that a redo went through before a crash', async () => {
    const t = await after([EDIT_A]);
    await undo(t);
    const log = fs.readFileSync(t.log());
    await redo(t);
    await t.reopen(() => fs.writeFileSync(t.log(), log));
    assert.deepEqual([(await undo(t)).task, t.read('a.txt')], [1, 'one\n']);
    await t.reopen(() => crashAfter(t.log(), 'task.ended'));
    assert.deepEqual([(await redo(t)).task, t.read('a.txt')], [1, 'uno\n']);
  });

  it('say which older task goes after a rollback', async () => {
    const t = await open({
      mode: 'build',
      files: { ...FILES, 'check.js': "process.exit(+/dos/.test(require('fs').readFileSync('b.txt')))" },
      environment: { checks: { test: 'node check.js' } },
      repairRounds: 0,
      onFailure: 'roll_back',
      replies: [EDIT_A, 'Done.', EDIT_B, 'Done.'],
    });
    await t.askYes('Good');
    await t.askYes('Bad');
    assert.match((await undo(t)).message, /a\.txt, of task 1 \("Good"\)\. Task 2 had been rolled back/);
  });

  describe('around a stash', () => {
    it('write nothing, say so, and take the change back once it returns', async () => {
      const t = await after([EDIT_A]);
      disk.git('stash');
      const { paths, message } = await undo(t);
      assert.deepEqual([paths, message.startsWith('Nothing was written')], [[], true]);
      disk.git('stash', 'pop');
      assert.deepEqual([(await undo(t)).paths, t.read('a.txt')], [['a.txt'], 'one\n']);
    });

    it('take back the half that the stash had hidden', async () => {
      const t = await after([calling(patch('a.txt', 'one', 'uno'), create('c.txt', 'c'))]);
      disk.git('stash');
      await undo(t);
      disk.git('stash', 'pop');
      assert.deepEqual([(await undo(t)).task, t.read('a.txt'), t.exists('c.txt')], [1, 'one\n', false]);
      await redo(t);
      assert.deepEqual([t.read('a.txt'), t.exists('c.txt')], ['uno\n', true]);
    });

    it('keep the order of two tasks', async () => {
      const t = await after([EDIT_A, EDIT_B]);
      disk.git('stash');
      assert.match((await undo(t)).message, /^Nothing was written.*next undo takes back task 1/);
      disk.git('stash', 'pop');
      assert.deepEqual([(await undo(t)).task, (await undo(t)).task, both(t)], [2, 1, 'one\ntwo\n']);
    });

    it('get past a task that the user took back by hand', async () => {
      const t = await after([EDIT_A, EDIT_B]);
      disk.git('checkout', 'b.txt');
      assert.deepEqual([(await undo(t)).task, (await undo(t)).task, both(t)], [undefined, 1, 'one\ntwo\n']);
    });
  });
});
