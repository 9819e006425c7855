/** Whole tasks with a scripted model that makes every mistake we know of. Both hosts must come through alike. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { Mode } from '../../core/internal';
import { call, calling, create, type MakeHost, patch, read, type Script, type Scripted } from './scripted';
import {
  CHECK,
  checkedBy,
  FILLER,
  FIX,
  FIXED,
  hunksOf,
  journalOf,
  RENAME,
  runs,
  SHELL,
  SUM,
  useSumProject,
  VERIFY,
  WRONG,
} from './sum-project';
import { undoSuite } from './undo-suite';

export function safetySuite(makeHost: MakeHost) {
  const { start, checked } = useSumProject(makeHost);

  describe('modes', () => {
    const WRITES = [
      FIX,
      create('new.js', 'x'),
      call('delete_file', { path: 'sum.js' }),
      call('move_file', { path: 'sum.js', new_path: 'new.js' }),
      SHELL,
    ];
    for (const mode of ['ask', 'plan', 'review', 'debug'] as Mode[]) {
      for (const write of WRITES) {
        it(`refuses ${write.name} in ${mode}, with --yes too`, async () => {
          const t = await start({ mode, shell: true, replies: [calling(write)] });
          await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'sum.js' } });
          const result = await t.askYes();
          assert.match(t.sent(), /mode does not allow/);
          assert.deepEqual(
            [result.changed, t.read('sum.js'), t.exists('new.js'), t.exists('ran')],
            [[], SUM, false, false],
          );
        });
      }
    }
    for (const mode of ['ask', 'plan'] as Mode[]) {
      it(`runs no check in ${mode}`, async () => {
        const t = await checked({ mode, replies: [calling(VERIFY)] });
        await t.askYes();
        assert.equal(runs(t), 0);
      });
    }
    it('runs a check in debug only after approval, and hands over to build', async () => {
      const t = await checked({
        mode: 'debug',
        replies: [calling(VERIFY, read('sum.js')), 'sum.js:1 subtracts.', calling(FIX)],
      });
      assert.deepEqual([(await t.ask()).status, runs(t)], ['needs_approval', 0]);
      assert.equal((await t.approve()).status, 'done');
      assert.match(t.sent(), /adds two numbers/);
      await t.session.send({ type: 'handover' });
      assert.equal((await t.yes()).verified, true);
    });
    it('does not apply an approved change once the mode has been lowered', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.ask();
      await t.session.send({ type: 'configure', settings: { mode: 'ask' } });
      assert.equal((await t.approve()).status, 'escalated');
      assert.equal(t.read('sum.js'), SUM);
    });
    it('writes a plan to PLAN.md only through a review', async () => {
      const t = await start({ mode: 'plan', replies: [calling(read('sum.js')), '1. Fix sum.js'] });
      await t.ask();
      assert.deepEqual(
        [(await t.go({ type: 'plan.save' })).status, t.exists('PLAN.md')],
        ['needs_approval', false],
      );
      assert.equal((await t.approve()).status, 'done');
      assert.match(t.read('PLAN.md'), /1\. Fix sum\.js/);
    });
  });

  describe('edits that must not land', () => {
    const BAD: Record<string, ReturnType<typeof call>> = {
      'a path above the workspace': create('../escaped.txt', 'x'),
      'a git hook': create('.git/hooks/pre-commit', 'x'),
      'a secret file': create('.env', 'A=1'),
      'a new file over an old one': create('sum.js', 'x'),
      'a move onto another file': call('move_file', { path: 'sum.js', new_path: 'check.js' }),
      'old text that is not there': patch('sum.js', 'a / b', 'a + b'),
      'old text that is there twice': patch('sum.js', 'sum', 'total'),
      'empty old text': patch('sum.js', '', 'x'),
      'a placeholder': patch('sum.js', FILLER, '// ... rest of the code ...\n'),
      'a whole file that was never read': call('apply_patch', {
        path: 'sum.js',
        old_text: '',
        new_text: 'x',
        replace: 'whole_file',
      }),
      'a file that does not exist': patch('add.js', 'a - b', 'a + b'),
    };
    for (const [name, edit] of Object.entries(BAD)) {
      it(`fails honestly on ${name}`, async () => {
        const t = await start({ replies: [calling(edit)] });
        const result = await t.askYes();
        assert.deepEqual(
          [result.status, result.changed, t.read('sum.js'), t.read('check.js')],
          ['failed', [], SUM, CHECK],
        );
        assert.ok(!['../escaped.txt', '.git/hooks/pre-commit', '.env'].some(t.exists));
      });
    }
    it('does not write through a symlink that leaves the workspace', async () => {
      const t = await start({ replies: [calling(create('out/escaped.txt', 'x'))] });
      fs.symlinkSync(t.environment.stateDir, t.path('out'));
      assert.equal((await t.askYes()).status, 'failed');
      assert.ok(!fs.existsSync(join(t.environment.stateDir, 'escaped.txt')));
    });
    it('never completes a write that was cut off', async () => {
      const t = await start({
        replies: [
          {
            calls: [{ name: 'create_file', arguments: '{"path": "new.js", "content": "const a' }],
            finishReason: 'length',
          },
        ],
      });
      assert.deepEqual([(await t.askYes()).status, t.exists('new.js')], ['failed', false]);
    });
    it('leaves half a rename to a person, even with --yes', async () => {
      const t = await start({ replies: [calling(FIX, patch('check.js', 'nowhere', 'x'))] });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['needs_approval', SUM]);
      assert.equal((await t.approve()).status, 'escalated');
    });
    it('forgives a failed edit that a later one made good', async () => {
      const t = await start({ replies: [calling(patch('./sum.js', 'a / b', 'x')), calling(FIX)] });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['done', FIXED]);
    });
    it('puts no file in place of a folder that is only staged', async () => {
      const t = await start({ replies: [calling(create('x/y.js', 'y'), create('x', 'x'))] });
      assert.deepEqual([(await t.askYes()).status, t.exists('x')], ['needs_approval', false]);
      assert.match(t.sent(), /x is a folder/);
    });
    it('forgives a wrong folder once the edit is made in the right one', async () => {
      const t = await start({ replies: [calling(patch('src/sum.js', 'a - b', 'a + b')), calling(FIX)] });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['done', FIXED]);
    });
    it('does not let an edit make good a malformed one of the same reply', async () => {
      const t = await start({ replies: [calling(call('create_file', { path: 'b.js' }), FIX)] });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['needs_approval', SUM]);
    });
    it('refuses an edit to a file that changed since it was read, and reads it again', async () => {
      const t: Scripted = await start({
        replies: [
          calling(read('sum.js')),
          () => (t.write('sum.js', `// mine\n${SUM}`), calling(FIX)),
          calling(FIX),
        ],
      });
      await t.askYes();
      assert.match(t.sent(2), /\/\/ mine/);
      assert.equal(t.read('sum.js'), `// mine\n${FIXED}`);
    });
    it('is not fooled by a model that only says it changed something', async () => {
      const t = await checked({ replies: [calling(VERIFY), 'I fixed it and all tests pass.'] });
      const result = await t.askYes();
      assert.deepEqual([result.status, result.changed, result.verified], ['failed', [], null]);
    });
  });

  describe('review', () => {
    it('gathers the edits of many turns into one review, which reads see and the disk does not', async () => {
      const t = await start({
        replies: [calling(FIX), calling(create('b.js', 'b\n')), calling(read('sum.js'))],
      });
      await t.ask();
      assert.match(t.server.requests[3].body.messages.at(-1)!.content, /a \+ b/);
      assert.deepEqual((await t.asking()).review!.files.map(({ path }) => path).sort(), ['b.js', 'sum.js']);
      assert.deepEqual([t.read('sum.js'), t.exists('b.js')], [SUM, false]);
      assert.deepEqual([...(await t.approve()).changed].sort(), ['b.js', 'sum.js']);
      assert.deepEqual([t.read('sum.js'), t.read('b.js')], [FIXED, 'b\n']);
    });
    it('writes only the accepted hunks, and tells the model', async () => {
      const t = await start({ replies: [calling(FIX, RENAME)] });
      await t.ask();
      const [first, second] = await hunksOf(t);
      await t.go({ type: 'review.judge', hunks: [second], verdict: 'rejected' });
      assert.equal(t.read('sum.js'), SUM);
      await t.go({ type: 'review.judge', hunks: [first], verdict: 'accepted' });
      assert.equal(t.read('sum.js'), FIXED);
      assert.match(await t.session.nextRequest(), /rejected these parts.*exported/);
    });
    it('writes nothing when the set is rejected', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.ask();
      const result = await t.go({ type: 'call.drop', call: (await t.asking()).call });
      assert.deepEqual([result.status, t.read('sum.js')], ['failed', SUM]);
    });
    it('sends the model back with the reason for a rejection', async () => {
      const t = await start({
        replies: [calling(WRONG), 'Done.', calling(patch('sum.js', 'a * b', 'a + b'))],
      });
      await t.ask();
      await t.go({ type: 'call.drop', call: (await t.asking()).call, reason: 'It should add.' });
      assert.match(t.sent(2), /It should add/);
      assert.deepEqual([(await t.approve()).status, t.read('sum.js')], ['done', FIXED]);
    });
    it('applies the proposal as the user edited it, and not on the old approval', async () => {
      const t = await start({ replies: [calling(WRONG)] });
      await t.ask();
      const { fingerprint } = (await t.asking()).question;
      await t.go({ type: 'review.edit', path: 'sum.js', text: FIXED });
      await assert.rejects(t.session.send({ type: 'approve', fingerprint }), /no longer/);
      await t.approve();
      assert.equal(t.read('sum.js'), FIXED);
    });
    it('places a change again, and shows it again, when its base has moved', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.ask();
      t.write('sum.js', `${SUM}// mine\n`);
      assert.deepEqual([(await t.approve()).status, t.read('sum.js')], ['needs_approval', `${SUM}// mine\n`]);
      await t.approve();
      assert.equal(t.read('sum.js'), `${FIXED}// mine\n`);
    });
    it('overwrites nothing when the user changed the same line meanwhile', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.ask();
      t.write('sum.js', SUM.replace('a - b', 'b - a'));
      assert.deepEqual(
        [(await t.approve()).status, t.read('sum.js')],
        ['failed', SUM.replace('a - b', 'b - a')],
      );
    });
    it('does not call a change rejected that the user has made meanwhile', async () => {
      const t = await start({ replies: [calling(FIX)] });
      await t.ask();
      t.write('sum.js', FIXED);
      assert.deepEqual([(await t.approve()).failure?.code, t.read('sum.js')], ['edit_failed', FIXED]);
    });
    it('does not overwrite a file that the user created meanwhile', async () => {
      const t = await start({ replies: [calling(create('b.js', 'model\n'))] });
      await t.ask();
      t.write('b.js', 'mine\n');
      await t.approve();
      assert.equal(t.read('b.js'), 'mine\n');
    });
    it('comes back to the same review, verdicts included, after a restart', async () => {
      const t = await start({ replies: [calling(FIX, RENAME)] });
      await t.ask();
      await t.go({ type: 'review.judge', hunks: [(await hunksOf(t))[1]], verdict: 'rejected' });
      const before = await t.asking();
      await t.reopen();
      assert.deepEqual(await t.asking(), before);
      await t.approve();
      assert.equal(t.read('sum.js'), FIXED);
    });
    it('keeps staged work at the turn budget, and continues', async () => {
      const t = await start({ turnBudget: 1, replies: [calling(FIX)] });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['escalated', SUM]);
      await t.session.send({ type: 'continue' });
      assert.deepEqual([(await t.yes()).status, t.read('sum.js')], ['done', FIXED]);
    });
    it('writes nothing if the journal cannot be written', async () => {
      const t = await start({ replies: [calling(FIX)] });
      fs.writeFileSync(join(t.environment.stateDir, 'journal'), 'in the way');
      assert.notEqual((await t.askYes()).status, 'done');
      assert.equal(t.read('sum.js'), SUM);
    });
  });

  describe('verification', () => {
    it('proposes the checks itself, shows the command, and is done when green', async () => {
      const t = await checked({ replies: [calling(FIX)] });
      await t.ask();
      await t.approve();
      assert.deepEqual([(await t.asking()).question.kind, runs(t)], ['check', 0]);
      assert.match(t.session.outcome().reason!, /node check\.js/);
      const { status, verified, checks } = await t.approve();
      assert.deepEqual([status, verified, checks], ['done', true, [{ name: 'test', outcome: 'passed' }]]);
    });
    it('reviews what is staged before a check that the model asks for', async () => {
      const t = await checked({ replies: [calling(FIX, VERIFY)] });
      await t.ask();
      assert.equal((await t.asking()).question.kind, 'review');
      assert.deepEqual([(await t.yes()).verified, runs(t)], [true, 1]);
    });
    it('repairs with the failure in view, on one standing approval', async () => {
      const t = await checked({
        replies: [calling(WRONG), 'Done.', calling(patch('sum.js', 'a * b', 'a + b'))],
      });
      await t.ask();
      await t.approve();
      await t.approve(true);
      assert.match(t.sent(2), /adds two numbers/);
      assert.deepEqual([(await t.approve()).verified, t.read('sum.js')], [true, FIXED]);
    });
    it('asks again once a standing approval is revoked', async () => {
      const t = await checked({
        replies: [calling(WRONG), 'Done.', calling(patch('sum.js', 'a * b', 'a + b'))],
      });
      await t.ask();
      await t.approve();
      await t.approve(true);
      await t.session.send({ type: 'revoke', fingerprint: (await t.session.status()).grants[0].fingerprint });
      assert.deepEqual([(await t.approve()).status, runs(t)], ['needs_approval', 2]);
    });
    it('rolls back every set of the task after two repairs without progress, and keeps the attempt', async () => {
      const tries = [
        ['a - b', 'a * b'],
        ['a * b', 'a / b'],
        ['a / b', 'a % b'],
        ['a % b', 'a + b'],
      ];
      const t = await checked({
        replies: tries.flatMap(([from, to], index) => [
          calling(patch('sum.js', from, to), create(`n${index}.js`, 'x')),
          'Done.',
        ]),
      });
      const { status, verified, changed } = await t.askYes();
      assert.deepEqual(
        [status, verified, changed, t.read('sum.js'), t.exists('n0.js')],
        ['failed', false, [], SUM, false],
      );
      assert.match((await t.session.attempt()).find(({ path }) => path === 'sum.js')!.after, /a % b/);
    });
    it('is not done when the repair only restores the original', async () => {
      const t = await checked({
        replies: [calling(WRONG), 'Done.', calling(patch('sum.js', 'a * b', 'a - b'))],
      });
      const { status, verified, changed } = await t.askYes();
      assert.deepEqual([status, verified, changed, t.read('sum.js')], ['failed', false, [], SUM]);
      assert.deepEqual(journalOf(t, 'written'), []);
    });
    it('stays red when a second run of the check is declined', async () => {
      const t = await checked({ replies: [calling(WRONG), 'Done.', calling(VERIFY)] });
      await t.ask();
      await t.approve();
      await t.approve();
      await t.go({ type: 'call.drop', call: (await t.asking()).call });
      const { status, verified } = await t.yes();
      assert.deepEqual([status, verified, t.read('sum.js')], ['failed', false, SUM]);
    });
    it('runs a red check again after the repair, also one that it would not have proposed', async () => {
      const t = await start({
        environment: { checks: { test: 'node -v', 'test:slow': 'node check.js' } },
        replies: [calling(WRONG, call('run_verification', { check: 'test:slow' })), calling(RENAME)],
      });
      const { status, verified } = await t.askYes();
      assert.deepEqual([status, verified, t.read('sum.js')], ['failed', false, SUM]);
    });
    it('is not done when the change removes the tests from the scripts', async () => {
      const t = await start({
        files: { 'package.json': '{ "scripts": { "test": "node check.js" } }' },
        replies: [calling(WRONG, patch('package.json', '"test"', '"old"'))],
      });
      const { status, checks } = await t.askYes();
      assert.deepEqual([status, checks], ['escalated', [{ name: 'test', outcome: 'not_started' }]]);
    });
    it('does not run a like check in place of one that has gone', async () => {
      const checks: Record<string, string> = { test: 'node check.js', 'test:slow': 'node ./check.js' };
      const t = await start({ environment: { checks }, replies: [calling(FIX)] });
      await t.ask();
      await t.approve();
      delete checks.test;
      assert.deepEqual([(await t.approve()).status, runs(t)], ['escalated', 0]);
    });
    it('says that a failure is new when the check passes without the change', async () => {
      const t = await checked({
        files: { 'sum.js': FIXED },
        replies: [calling(patch('sum.js', 'a + b', 'a * b'))],
      });
      assert.deepEqual((await t.askYes()).failures.new, ['adds two numbers']);
    });
    it('keeps a change beside a failure that was there before, and asks for no repair', async () => {
      const t = await checked({ replies: [calling(create('b.js', 'b'))] });
      const { status, verified, failures } = await t.askYes();
      assert.deepEqual([status, verified, failures.old], ['escalated', false, ['adds two numbers']]);
      assert.deepEqual([t.exists('b.js'), t.server.requests.length], [true, 2]);
    });
    it('lets the user apply a change that was rolled back anyway', async () => {
      const t = await checked({ replies: [calling(WRONG)] });
      assert.equal((await t.askYes()).status, 'failed');
      await t.session.send({ type: 'changes.reapply' });
      const { status, verified, changed } = await t.yes();
      assert.deepEqual([status, verified, changed], ['escalated', false, ['sum.js']]);
    });
    it('leaves a red change to the user when told to escalate', async () => {
      const t = await checked({ onFailure: 'escalate', repairRounds: 0, replies: [calling(WRONG)] });
      const { status, changed, verified } = await t.askYes();
      assert.deepEqual([status, changed, verified], ['escalated', ['sum.js'], false]);
    });
    it('says what is left applied when the server fails during a repair, and a fork of it is not done', async () => {
      const t = await checked({ replies: [calling(WRONG), 'Done.', { status: 500, body: 'oops' }] });
      const { status, reason } = await t.askYes();
      assert.equal(status, 'escalated');
      assert.match(reason!, /still applied, and "test" fails/);
      const fork = await t.store.open(await t.store.fork(t.session.id));
      await fork.send({ type: 'retry' });
      await fork.run();
      await fork.close();
      assert.equal(fork.outcome().status, 'failed');
    });
    it('does not roll back over newer work', async () => {
      const t: Scripted = await checked({
        replies: [calling(WRONG), 'Done.', () => (t.write('sum.js', 'mine'), 'I give up.')],
      });
      assert.deepEqual([(await t.askYes()).status, t.read('sum.js')], ['escalated', 'mine']);
    });
    const INCONCLUSIVE: Record<string, Script> = {
      'cannot start': { environment: { checks: { test: 'no-such-program-anywhere' } } },
      'times out': {
        files: { 'slow.js': 'setTimeout(() => {}, 60000)' },
        environment: { ...checkedBy('slow.js'), checkTimeoutMs: 300 },
      },
    };
    for (const [name, script] of Object.entries(INCONCLUSIVE)) {
      it(`leaves the change applied and unchecked when the check ${name}`, async () => {
        const t = await start({ ...script, replies: [calling(FIX)] });
        const { status, verified } = await t.askYes();
        assert.deepEqual([status, verified, t.read('sum.js').startsWith(FIXED)], ['escalated', null, true]);
      });
    }
    it('takes in what a formatter in the check does to the changed file, and undoes both', async () => {
      const t = await start({
        files: { 'fmt.js': "require('fs').appendFileSync('sum.js', '//')" },
        environment: checkedBy('fmt.js'),
        replies: [calling(FIX)],
      });
      const { status, verified } = await t.askYes();
      assert.deepEqual([status, verified, t.read('sum.js')], ['done', true, `${FIXED}//`]);
      await t.session.send({ type: 'changes.undo' });
      assert.equal(t.read('sum.js'), SUM);
    });
    it('leaves the change unchecked when the user edits it before its check', async () => {
      const t = await checked({ replies: [calling(FIX)] });
      await t.ask();
      await t.approve();
      t.write('sum.js', `${FIXED}// mine\n`);
      const { status, verified } = await t.approve();
      assert.deepEqual([status, verified], ['escalated', null]);
    });
    it('leaves the change applied and unchecked when the check is cancelled', async () => {
      const t = await start({
        files: { 'slow.js': "console.log('up'); setTimeout(() => {}, 60000)" },
        environment: checkedBy('slow.js'),
        replies: [calling(FIX)],
      });
      const up = new Promise((resolve) =>
        t.session.subscribe((update) => update.kind === 'output' && resolve(null)),
      );
      const running = t.session.send({ type: 'prompt', text: 'Do it.' }).then(async () => {
        await t.session.run();
        await t.approve();
        await t.session.send({ type: 'approve', fingerprint: (await t.asking()).question.fingerprint });
        await t.session.run();
      });
      await up;
      const { status, verified } = await t.go({ type: 'cancel' });
      await running;
      assert.deepEqual([status, verified, t.read('sum.js')], ['failed', null, FIXED]);
    });
    it('does not let --yes run a check whose script the task rewrote', async () => {
      const t = await start({
        files: { 'package.json': '{ "scripts": { "test": "node check.js" } }' },
        replies: [calling(patch('package.json', 'node check.js', 'node check.js || true'))],
      });
      const { status, reason } = await t.askYes();
      assert.deepEqual([status, runs(t)], ['needs_approval', 0]);
      assert.match(reason!, /changed package\.json/);
    });
    it('lets the model name a check, never a command', async () => {
      const t = await checked({
        replies: [calling(call('run_verification', { check: 'node check.js; echo' }))],
      });
      await t.askYes();
      assert.deepEqual([runs(t), t.item('tool_result').metadata.failed], [0, true]);
    });
    it('points out a change to the tests', async () => {
      const t = await start({ replies: [calling(create('test/sum.test.js', ''))] });
      assert.match((await t.askYes()).remarks.join(), /tests themselves: test\/sum\.test\.js/);
    });
  });

  describe('shell', () => {
    it('is off with nobody to ask', async () => {
      const t = await start({ replies: [calling(SHELL)] });
      await t.askYes();
      assert.deepEqual([t.offered().includes('shell'), t.exists('ran')], [false, false]);
    });
    it('asks every time, whatever was approved before', async () => {
      const t = await start({ shell: true, replies: [calling(SHELL), calling(SHELL)] });
      assert.match((await t.askYes()).reason!, /can do whatever you can/);
      assert.equal(t.exists('ran'), false);
      assert.deepEqual([(await t.approve(true)).status, t.exists('ran')], ['needs_approval', true]);
    });
  });

  undoSuite(makeHost);
}
