/** Undo and crashes, in whole tasks. Both hosts must come through alike. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { ConflictError, Ledger } from '../../core/internal';
import { call, calling, crashAfter, create, type MakeHost, type Scripted } from './scripted';
import { CHECK, FIX, FIXED, journalOf, runs, SUM, useSumProject, VERIFY } from './sum-project';

export function undoSuite(makeHost: MakeHost) {
  const { start, checked } = useSumProject(makeHost);

  describe('undo and crashes', () => {
    const MANY = calling(
      FIX,
      create('lib/b.js', 'b'),
      call('move_file', { path: 'check.js', new_path: 'moved.js' }),
    );
    it('undoes an edit, a new file and a move after a restart', async () => {
      const t = await start({ replies: [MANY] });
      await t.askYes();
      await t.reopen();
      await t.session.send({ type: 'changes.undo' });
      assert.deepEqual(
        [t.read('sum.js'), t.read('check.js'), t.exists('lib/b.js'), t.exists('moved.js')],
        [SUM, CHECK, false, false],
      );
      assert.deepEqual(t.session.outcome().changed, []);
    });
    it('undoes nothing where newer work is in the way', async () => {
      const t = await start({ replies: [MANY] });
      await t.askYes();
      t.write('lib/b.js', 'mine');
      await assert.rejects(t.session.send({ type: 'changes.undo' }), ConflictError);
      assert.deepEqual([t.read('sum.js'), t.read('lib/b.js')], [FIXED, 'mine']);
    });
    it('takes back one task at a time, and redoes it', async () => {
      const t = await start({ replies: [calling(FIX), 'Done.', calling(create('b.js', 'b'))] });
      await t.askYes();
      await t.askYes();
      await t.session.send({ type: 'changes.undo' });
      assert.deepEqual([t.read('sum.js'), t.exists('b.js')], [FIXED, false]);
      await t.session.send({ type: 'changes.undo' });
      assert.equal(t.read('sum.js'), SUM);
      await assert.rejects(t.session.send({ type: 'changes.undo' }), /no changes to undo/);
      await t.session.send({ type: 'changes.redo' });
      assert.deepEqual([t.read('sum.js'), t.exists('b.js')], [FIXED, false]);
    });
    it('does not claim an undo for which the journal is gone', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.askYes();
      await t.reopen(() => fs.rmSync(journalOf(t, 'applied')[0]));
      await assert.rejects(t.session.send({ type: 'changes.undo' }), /no longer has the old bytes/);
    });
    it('learns from the journal that an undo went through before a crash', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.askYes();
      await t.session.send({ type: 'changes.undo' });
      await t.reopen(() => crashAfter(t.log(), 'task.ended'));
      assert.deepEqual([t.session.outcome().changed, t.session.undoablePaths()], [[], []]);
    });
    /** Puts the task's set back to where a crash in its write would have left it, and recovers. */
    const recoverAsCutOff = (t: Scripted) => {
      const [entry] = journalOf(t, 'applied');
      fs.renameSync(entry, join(entry, '../../writing', basename(entry)));
      return new Ledger(t.environment.host, t.environment.stateDir).recover();
    };
    it('fails a task whose change recovery has rolled back', async () => {
      const t = await checked({ replies: [calling(FIX, create('b.js', 'b'))] });
      await t.ask();
      await t.approve();
      await t.reopen(() => (fs.rmSync(t.path('b.js')), recoverAsCutOff(t)));
      const { status, changed } = await t.yes();
      assert.deepEqual([status, changed, t.read('sum.js'), runs(t)], ['failed', [], SUM, 0]);
    });
    it('writes no more for a task while its cut-off write waits for a decision', async () => {
      const t = await start({ replies: [calling(FIX, create('b.js', 'b'))] });
      await t.askYes();
      await t.reopen(() => {
        crashAfter(t.log(), 'call.started');
        t.write('sum.js', `${SUM}// mine\n`);
        return recoverAsCutOff(t);
      });
      const { status, reason } = await t.yes();
      assert.deepEqual([status, t.read('sum.js')], ['escalated', `${SUM}// mine\n`]);
      assert.match(reason!, /reins recover/);
    });
    it('counts an edit that a crash cut off as failed', async () => {
      const t = await start({ turnBudget: 1, replies: [calling(FIX, create('b.js', 'b'))] });
      await t.ask();
      await t.reopen(() => crashAfter(t.log(), 'call.started'));
      await t.session.run();
      await t.session.send({ type: 'continue' });
      assert.deepEqual([(await t.yes()).status, t.read('sum.js')], ['needs_approval', SUM]);
    });
    it("proposes the model's interrupted check again, without asking the model", async () => {
      const t = await checked({ replies: [calling(FIX, VERIFY)] });
      await t.askYes();
      await t.reopen(() => crashAfter(t.log(), 'call.started'));
      await t.session.settle();
      assert.equal((await t.asking()).question.kind, 'check');
    });
    it('learns from the journal that a write went through before a crash', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.askYes();
      await t.reopen(() => crashAfter(t.log(), 'call.started'));
      await t.session.run();
      assert.deepEqual([t.session.outcome().changed, t.read('sum.js')], [['sum.js'], FIXED]);
    });
    it('does not run an interrupted check again without asking, even under a standing approval', async () => {
      const t = await checked({ replies: [calling(FIX)] });
      await t.ask();
      await t.approve();
      await t.approve(true);
      await t.reopen(() => crashAfter(t.log(), 'call.started'));
      await t.session.run();
      assert.deepEqual([t.session.outcome().status, runs(t)], ['needs_approval', 1]);
    });
  });
}
