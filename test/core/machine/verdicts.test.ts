import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { drive } from '../../../core/internal';
import { projectFolder } from '../../../core/tools/project-settings';
import { call, calling, create, patch, type Script, type Scripted, useScripts } from '../../support/scripted';

const NAMES = ['a', 'b', 'c', 'd'];
/** Each file must export 1. Every test file that runs leaves its letter in `runs.log`. */
const testOf = (name: string) =>
  `require('fs').appendFileSync('runs.log', '${name}');\n` +
  `require('node:test')('${name} is one', () => require('assert').equal(require('../${name}.js'), 1));\n`;
const project = (values: number[]) => ({
  '.gitignore': 'runs.log\n',
  'note.js': '// old\n',
  ...Object.fromEntries(
    values.flatMap((value, at) => [
      [`${NAMES[at]}.js`, `module.exports = ${value};\n`],
      [`test/${NAMES[at]}.test.js`, testOf(NAMES[at])],
    ]),
  ),
});
const set = (name: string, from: number, to: number) => patch(`${name}.js`, `= ${from}`, `= ${to}`);
const note = (from: string, to: string) => calling(patch('note.js', from, to));
const verify = (args = {}) => call('run_verification', args);
const runsOf = (t: Scripted, name: string) => t.read('runs.log').split(name).length - 1;
const short = (failures: readonly string[]) => failures.map((failure) => /(\w) is one/.exec(failure)?.[1]);

describe('a change, judged against how things were', () => {
  const open = useScripts();
  const start = (values: number[], script: Script) =>
    open({
      mode: 'build',
      environment: { checks: { test: 'node --test' } },
      ...script,
      files: { ...project(values), ...script.files },
    });

  it('is kept beside an old failure, with what is old and what is fixed, and no order to mend it', async () => {
    const t = await start([0, 7], { replies: [calling(set('a', 0, 1))] });
    const { status, failure, changed, failures } = await t.askYes();
    assert.deepEqual([status, failure?.code, changed], ['escalated', 'old_failures', ['a.js']]);
    assert.deepEqual([failures.new, short(failures.old), short(failures.fixed)], [[], ['b'], ['a']]);
    assert.deepEqual([t.server.requests.length, t.read('a.js')], [2, 'module.exports = 1;\n']);
  });

  it('costs no run without it when it is green', async () => {
    const t = await start([1], { replies: [note('old', 'new')] });
    assert.deepEqual([(await t.askYes()).verified, runsOf(t, 'a')], [true, 1]);
  });

  it('is compared with the last task, until something else changes', async () => {
    const t = await start([7], {
      replies: [note('old', 'one'), 'Done.', note('one', 'two'), 'Done.', note('two', 'x')],
    });
    const runs = [];
    for (const between of [() => {}, () => {}, () => t.write('a.js', 'module.exports = 8;\n')]) {
      between();
      assert.equal((await t.askYes()).failure?.code, 'old_failures');
      runs.push(runsOf(t, 'a'));
    }
    assert.deepEqual(runs, [2, 3, 5]);
  });

  it('gives the model only the new failure in full', async () => {
    const t = await start([1, 777], {
      replies: [calling(set('a', 1, 555)), 'Done.', calling(set('a', 555, 1), patch('note.js', 'old', 'x'))],
    });
    assert.equal((await t.askYes()).failure?.code, 'old_failures');
    assert.match(t.sent(2), /555 == 1/);
    assert.doesNotMatch(t.sent(2), /777/);
  });

  it('is done once the old failure is marked as known, until that test fails in another way', async () => {
    const t = await start([7], {
      replies: [note('old', 'one'), 'Done.', note('one', 'two'), 'Done.', calling(set('a', 7, 8))],
    });
    await t.askYes();
    const marked = await t.go({ type: 'failures.mark' });
    assert.deepEqual(
      [marked.status, short(marked.failures.known), t.server.requests.length],
      ['done', ['a'], 2],
    );
    const next = await t.askYes();
    assert.deepEqual([next.status, next.verified], ['done', false]);
    assert.deepEqual([(await t.askYes()).status, t.read('a.js')], ['failed', 'module.exports = 7;\n']);

    await t.session.revokeStanding((await t.session.standing()).map(({ id }) => id));
    t.server.reply(note('two', 'three'));
    assert.equal((await t.askYes()).failure?.code, 'old_failures');
  });

  it("counts none of the model's own runs against it", async () => {
    const t = await start([1], {
      replies: [
        ...[1, 2, 3, 4].map((n) => calling(set('a', n, n + 1), verify())),
        calling(set('a', 5, 1), patch('note.js', 'old', 'x')),
      ],
    });
    assert.equal((await t.askYes()).verified, true);
  });

  it('is repaired for as long as each repair mends something', async () => {
    const t = await start([1, 1, 1, 1], {
      repairRounds: 1,
      replies: [
        calling(patch('note.js', 'old', 'x'), ...NAMES.map((name) => set(name, 1, 2))),
        ...NAMES.flatMap((name) => ['Done.', calling(set(name, 2, 1))]),
      ],
    });
    const { verified, changed } = await t.askYes();
    assert.deepEqual([verified, changed], [true, ['note.js']]);
  });

  it('ends a repair that only swaps one failure for another and back', async () => {
    const swap = (from: string, to: string) => ['Done.', calling(set(from, 2, 1), set(to, 1, 2))];
    const t = await start([1, 1], {
      repairRounds: 1,
      replies: [calling(set('a', 1, 2)), ...swap('a', 'b'), ...swap('b', 'a'), ...swap('a', 'b')],
    });
    assert.deepEqual([(await t.askYes()).status, t.server.requests.length], ['failed', 6]);
  });

  it('keeps a new test that fails, with nobody to ask', async () => {
    const failing = "require('node:test')('x is one', () => require('assert').equal(2, 1));\n";
    const t = await start([1], { replies: [calling(create('test/x.test.js', failing))] });
    const { status, changed, failures } = await t.askYes();
    assert.deepEqual([status, changed, short(failures.new)], ['escalated', ['test/x.test.js'], ['x']]);
  });

  it('is left to a person who is there, who can have the repair go on', async () => {
    const t = await start([1], {
      attended: true,
      replies: [calling(set('a', 1, 2), patch('note.js', 'old', 'x')), 'Done.', 'I give up.'],
    });
    assert.equal((await t.askYes()).failure?.code, 'check_failed');
    assert.deepEqual((await t.session.status()).actions.slice(0, 2), ['continue', 'undo_changes']);
    t.server.reply(calling(set('a', 2, 1)));
    await t.session.send({ type: 'continue' });
    assert.equal((await t.yes()).verified, true);
  });

  it('is unchecked where an old failure keeps later tests from running', async () => {
    const checks = { test: 'node --test test/a.test.js && node test/b.test.js' };
    const t = await start([7, 1], { environment: { checks }, replies: [calling(set('b', 1, 2))] });
    assert.equal((await t.askYes()).failure?.code, 'unchecked');
    await assert.rejects(t.session.send({ type: 'failures.mark' }));
  });

  it('is not rolled back for an old failure that its fix uncovers', async () => {
    const checks = { test: 'node --test test/a.test.js && node --test test/b.test.js' };
    const t = await start([7, 7], { environment: { checks }, replies: [calling(set('a', 7, 1))] });
    const { status, changed } = await t.askYes();
    assert.deepEqual([status, changed], ['escalated', ['a.js']]);
    assert.doesNotMatch(t.sent(), /new failures/i);
  });

  it('is not blamed for a dependency that went since the last task', async () => {
    const t = await start([1], {
      files: {
        '.gitignore': 'runs.log\ndep.js\n',
        'dep.js': 'module.exports = 1;',
        'a.js': "module.exports = require('./dep');",
      },
      replies: [note('old', 'one'), 'Done.', note('one', 'two')],
    });
    assert.equal((await t.askYes()).verified, true);
    t.write('dep.js', 'module.exports = 0;');
    assert.equal((await t.askYes()).failure?.code, 'old_failures');
  });

  it('is not blamed for an old failure that prints the time', async () => {
    const t = await start([1], {
      files: { 'a.js': 'module.exports = Date.now();' },
      replies: [note('old', 'x')],
    });
    assert.equal((await t.askYes()).failure?.code, 'old_failures');
  });

  it('is tested again when a later check rewrites it', async () => {
    const checks = { test: 'node --test', lint: `node -e "fs.writeFileSync('a.js', 'module.exports = 9;')"` };
    const t = await start([1], { environment: { checks }, replies: [calling(patch('a.js', ';', '; //'))] });
    assert.equal((await t.askYes()).verified, false);
  });

  it('is compared again when the task goes on after a stop in the run without it', async () => {
    const t = await start([7], { replies: [note('old', 'x')] });
    let stopping;
    const stop = t.session.subscribe((update) => {
      if (update.kind !== 'output' || !update.text.includes('without the change')) return;
      stop();
      stopping = t.session.send({ type: 'cancel' });
    });
    await t.session.send({ type: 'prompt', text: 'Do it.' });
    await drive(t.session, { yes: true });
    await stopping;
    assert.deepEqual([t.session.outcome().failure?.code, t.read('note.js')], ['cancelled', '// x\n']);
    await t.session.send({ type: 'continue' });
    assert.equal((await t.yes()).failure?.code, 'old_failures');
  });

  it('leaves a copy of what the user wrote during its check, when it is rolled back', async () => {
    const t = await start([1], { repairRounds: 0, replies: [calling(set('a', 1, 2))] });
    const stop = t.session.subscribe(({ kind }) => kind === 'output' && (stop(), t.write('mine.md', 'mine')));
    const { status, remarks } = await t.askYes();
    const [, folder] = /Copies are in (.*?)\.$/m.exec(remarks.join('\n'))!;
    assert.deepEqual([status, fs.readFileSync(join(folder, 'mine.md'), 'utf8')], ['failed', 'mine']);
  });

  it('goes on to the lint after a test that was red before', async () => {
    const checks = { test: 'node --test', lint: `node -e "process.exit(+fs.existsSync('new.js'))"` };
    const t = await start([7], { environment: { checks }, replies: [calling(create('new.js', ''))] });
    const { status, failures } = await t.askYes();
    assert.deepEqual([status, failures.new], ['failed', ['the check lint']]);
  });

  it('runs the nearest tests first, and the others once those pass', async () => {
    const t = await start([1, 1, 1, 1], {
      replies: [
        calling(verify()),
        calling(set('a', 1, 2)),
        'Done.',
        calling(set('a', 2, 1.0), patch('a.js', ';', '; //')),
      ],
    });
    assert.equal((await t.askYes()).verified, true);
    assert.deepEqual([runsOf(t, 'a'), runsOf(t, 'd')], [4, 2]);
  });

  it('runs only the file that the model names, which verifies nothing', async () => {
    const t = await start([1, 7, 1], {
      mode: 'debug',
      replies: [calling(verify({ path: 'test/b.test.js' }))],
    });
    const { checks } = await t.askYes();
    assert.deepEqual([t.read('runs.log'), checks], ['b', []]);
    assert.match(t.sent(1), /7 == 1/);
  });

  it("takes a check's name, given as a test's, for that check", async () => {
    const t = await start([1], { mode: 'debug', replies: [calling(verify({ name: 'test' }))] });
    assert.deepEqual((await t.askYes()).checks, [{ name: 'test', outcome: 'passed' }]);
  });

  for (const args of [{ check: 'typecheck' }, { path: 'test/none.test.js' }]) {
    it(`starts no review for ${JSON.stringify(args)}, which does not exist`, async () => {
      const t = await start([1], { turnBudget: 1, replies: [calling(set('a', 1, 2), verify(args))] });
      assert.deepEqual(
        [(await t.askYes()).failure?.code, t.read('a.js')],
        ['turn_budget', 'module.exports = 1;\n'],
      );
    });
  }

  it('does not run, without the change, a check that only the change defines', async () => {
    const t = await open({
      mode: 'build',
      repairRounds: 0,
      replies: [
        calling(
          create('package.json', '{"scripts":{"test":"node t.js"}}'),
          create('t.js', "require('fs').appendFileSync('runs.log', 'a'); throw 1"),
        ),
      ],
    });
    await t.askYes();
    await t.approve();
    assert.match(t.session.outcome().reason!, /not known.*still applied/);
    assert.equal(t.read('runs.log'), 'a');
  });

  it('reads the project settings of version 1', async () => {
    const t = await start([1], {});
    fs.cpSync(
      join(__dirname, '../../fixtures/project-v1.json'),
      join(projectFolder(t.environment), 'settings.json'),
    );
    assert.deepEqual(
      (await t.session.standing()).map(({ label }) => label),
      ['npm test', 'pytest …', 'git log -3', 'test: test/dates.test.js > parses a leap day'],
    );
  });
});
