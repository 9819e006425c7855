import assert from 'node:assert/strict';
import {
  call,
  calling,
  create,
  patch,
  read,
  type Script,
  type Scripted,
  useScripts,
} from '../../support/scripted';

const A = `const add = 1;\n${'//\n'.repeat(12)}const end = 1;\n`;
const hunksOf = async (t: Scripted) =>
  (await t.asking()).review!.files.flatMap(({ hunks }) => hunks.map(({ id }) => id));
const TOUCH = call('shell', { command: 'true' });

describe('a long task', () => {
  const open = useScripts();
  const start = (script: Script) => open({ mode: 'build', ...script, files: { 'a.js': A, ...script.files } });

  it('has 50 turns, and hears once when three are left', async () => {
    const t = await start({
      replies: Array.from({ length: 60 }, (_, n) => calling(create(`f${n}.js`, ''))),
      model: { window: 32_000 },
    });
    const { failure, turns } = await t.askYes();
    assert.deepEqual([failure?.code, turns], ['turn_budget', 50]);
    assert.deepEqual(
      [46, 47, 49].map((n) => t.sent(n).split('3 turns left').length - 1),
      [0, 1, 1],
    );
  });

  for (const how of ['message', 'reason'] as const) {
    it(`revises what is staged on a ${how} during the review, less what was rejected`, async () => {
      const t = await start({
        environment: { checks: { test: 'true' } },
        replies: [
          calling(
            patch('a.js', 'add = 1', 'add = 2'),
            patch('a.js', 'end = 1', 'end = 2'),
            create('b.js', 'b\n'),
            call('run_verification', {}),
          ),
          calling(patch('a.js', 'add = 2', 'plus = 2')),
        ],
      });
      await t.ask();
      await t.go({ type: 'review.judge', hunks: [(await hunksOf(t))[1]], verdict: 'rejected' });
      const text = 'Call it plus instead.';
      await t.go(
        how === 'message'
          ? { type: 'prompt', text }
          : { type: 'call.drop', call: (await t.asking()).call, reason: text },
      );
      assert.deepEqual([t.sent(1).includes(text), t.read('a.js')], [true, A]);
      assert.equal((await t.yes()).status, 'done');
      assert.deepEqual([t.read('a.js'), t.read('b.js')], [A.replace('add = 1', 'plus = 2'), 'b\n']);
    });
  }

  describe('whose edits are accepted in advance', () => {
    async function atLastReview() {
      let wasWritten = false;
      const t: Scripted = await start({
        shell: true,
        environment: { allow: ['true'] },
        replies: [
          calling(patch('a.js', 'add = 1', 'add = 2'), TOUCH),
          calling(patch('a.js', 'end = 1', 'end = 2')),
          () => ((wasWritten = t.read('a.js').includes('end = 2')), calling(create('b.js', 'b\n'))),
        ],
      });
      await t.ask();
      const { status, changed } = await t.approve(true);
      assert.deepEqual(
        [wasWritten, status, changed, (await hunksOf(t)).length],
        [true, 'needs_approval', ['a.js', 'b.js'], 3],
      );
      return t;
    }

    it('writes as it goes, and is reviewed once at the end', async () => {
      const t = await atLastReview();
      const { status, remarks } = await t.approve();
      assert.deepEqual([status, remarks.join().includes('not reviewed')], ['done', false]);
    });

    it("takes back what is rejected then, and writes the user's own edit", async () => {
      const t = await atLastReview();
      await t.go({ type: 'review.edit', path: 'b.js', text: 'mine\n' });
      await t.go({ type: 'review.judge', hunks: [(await hunksOf(t))[1]], verdict: 'rejected' });
      assert.equal((await t.approve()).status, 'done');
      assert.deepEqual([t.read('a.js'), t.read('b.js')], [A.replace('add = 1', 'add = 2'), 'mine\n']);
      await t.session.send({ type: 'changes.undo' });
      assert.deepEqual([t.read('a.js'), t.exists('b.js')], [A, false]);
    });

    it('is taken back whole when it is rejected whole', async () => {
      const t = await atLastReview();
      const { failure, changed } = await t.go({ type: 'call.drop', call: (await t.asking()).call });
      assert.deepEqual(
        [failure?.code, changed, t.read('a.js'), t.exists('b.js')],
        ['rejected', [], A, false],
      );
    });

    it('goes on after a message, and is reviewed again', async () => {
      const t = await atLastReview();
      t.server.reply(calling(create('c.js', 'c\n')));
      await t.go({ type: 'prompt', text: 'Add c too.' });
      assert.equal((await hunksOf(t)).length, 4);
    });

    it('still asks before it writes what does not parse, and in the next task', async () => {
      const t = await atLastReview();
      t.server.reply(calling(create('c.json', '{')));
      await t.go({ type: 'prompt', text: 'Add c too.' });
      assert.deepEqual([(await t.asking()).question.cautions.length, t.exists('c.json')], [1, false]);
      await t.go({ type: 'call.drop', call: (await t.asking()).call });
      await t.yes();
      t.server.reply(calling(create('d.js', '')));
      assert.deepEqual([(await t.ask()).status, t.exists('d.js')], ['needs_approval', false]);
    });
  });

  describe('handed over to BUILD', () => {
    it('carries the findings of a review', async () => {
      const t = await start({
        mode: 'review',
        replies: [
          calling(call('report_finding', { path: 'a.js', line: 1, problem: 'It never adds.' })),
          'One bug.',
        ],
      });
      await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'a.js' } });
      assert.deepEqual(await t.ask().then(({ reason, findings }) => [reason, findings.length]), [
        undefined,
        1,
      ]);
      await t.go({ type: 'handover' });
      assert.match(t.session.state.tasks[1].prompt, /findings.*\n- a\.js:1: It never adds\./);
    });

    it('follows an answer in ASK, and a plan that was saved, which calls for no test', async () => {
      for (const mode of ['ask', 'plan'] as const) {
        const t = await start({
          mode,
          environment: { checks: { test: 'exit 1' } },
          replies: [calling(read('a.js')), 'Change a.js:1.'],
        });
        await t.ask('Fix add');
        if (mode === 'plan') {
          await t.go({ type: 'plan.save' });
          assert.equal((await t.approve()).status, 'done');
        }
        t.server.reply(calling(patch('a.js', 'add = 1', 'add = 2')));
        assert.equal((await t.go({ type: 'handover' })).status, 'needs_approval');
        assert.match(t.session.state.tasks.at(-1)!.prompt, /: Fix add$/);
      }
    });
  });
});
