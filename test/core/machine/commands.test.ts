import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { projectFolder } from '../../../core/tools/project-settings';
import { call, calling, create, patch, type Script, type Scripted, useScripts } from '../../support/scripted';

const shell = (command: string) => call('shell', { command });
const EDIT = patch('a.js', '1', '2');
const always = async (t: Scripted) =>
  t.go({ type: 'approve', fingerprint: (await t.asking()).question.fingerprint, always: true });

describe('commands', () => {
  const open = useScripts();
  const start = (script: Script) =>
    open({
      mode: 'build',
      attended: true,
      ...script,
      files: { 'a.js': 'console.log(1);\n', ...script.files },
    });

  it('are offered where a person can be asked, unless switched off', async () => {
    const offered = [];
    for (const settings of [{}, { attended: false }, { shell: false }, { attended: false, shell: true }]) {
      const t = await start(settings);
      await t.session.send({ type: 'prompt', text: 'Do it.' });
      offered.push((await t.session.nextRequest()).includes('"shell"'));
    }
    assert.deepEqual(offered, [true, false, false, true]);
  });

  it("see the model's edits, which are reviewed first", async () => {
    const t = await start({
      replies: [calling(create('b.js', "console.log('from' + 'b');\n"), shell('node b.js'))],
    });
    await t.ask();
    assert.equal((await t.asking()).question.kind, 'review');
    await t.approve();
    await t.approve();
    assert.match(t.sent(1), /fromb/);
  });

  it('run unasked under --allow, unless the line does more', async () => {
    const t = await start({
      environment: { allow: ['node a.js'] },
      replies: [calling(shell('node a.js x')), calling(shell('node a.js > out'))],
    });
    assert.deepEqual(
      [(await t.askYes()).status, t.server.requests.length, t.exists('out')],
      ['needs_approval', 2, false],
    );
  });

  it('can be allowed for good, in a file outside the workspace, and asked about again once revoked', async () => {
    const line = calling(shell('node a.js'));
    const t = await start({
      replies: [line, calling(EDIT), 'Done.', line, calling(patch('a.js', '2', '3')), 'Done.', line],
    });
    await t.ask();
    await always(t);
    await t.yes();
    await t.reopen();
    assert.equal((await t.askYes()).status, 'done');
    assert.deepEqual(fs.readdirSync(t.path('.')), ['a.js']);
    const [rule] = await t.session.standing();
    await t.session.revokeStanding([rule.id]);
    assert.deepEqual([rule.label, (await t.askYes()).status], ['node a.js', 'needs_approval']);
  });

  it('leave one question for a change in a known project, unless it redefines the check', async () => {
    const t = await start({
      files: {
        'package.json': '{"scripts":{"test":"node a.test.js"}}',
        'a.test.js': "require('assert')(true);",
      },
      replies: [
        calling(EDIT),
        'Done.',
        calling(patch('a.js', '2', '3')),
        'Done.',
        calling(patch('package.json', '.js', '.js x')),
      ],
    });
    await t.ask();
    await t.approve();
    await always(t);
    assert.equal((await t.ask()).status, 'needs_approval');
    assert.deepEqual((await t.approve()).checks, [{ name: 'test', outcome: 'passed' }]);
    await t.ask();
    assert.equal((await t.approve()).status, 'needs_approval');
  });

  it('name a damaged file of rules, and run nothing', async () => {
    const t = await start({ replies: [calling(shell('touch ran'))] });
    fs.mkdirSync(projectFolder(t.environment), { recursive: true });
    fs.writeFileSync(join(projectFolder(t.environment), 'settings.json'), '{');
    await t.askYes();
    await assert.rejects(t.session.standing(), /damaged/);
    assert.equal(t.exists('ran'), false);
  });

  it('have what they change checked', async () => {
    const t = await start({
      environment: { allow: ['touch'], checks: { test: `node -e "process.exit(+fs.existsSync('b.js'))"` } },
      replies: [calling(shell('touch b.js'))],
    });
    const { failure, changed } = await t.askYes();
    assert.deepEqual([failure?.code, changed], ['check_failed', ['b.js']]);
  });

  it('do not make the model a reader of what they wrote', async () => {
    const t = await start({
      environment: { allow: ['cp'] },
      replies: [
        calling(shell('cp a.js b.js')),
        calling(call('apply_patch', { path: 'b.js', old_text: '', new_text: 'x' })),
      ],
    });
    await t.askYes();
    assert.equal(t.read('b.js'), 'console.log(1);\n');
  });

  it("of the user's own run in any mode, and their output is attached", async () => {
    const t = await start({ mode: 'ask' });
    await t.session.runCommand('node -p 6*7', new AbortController().signal);
    assert.match(await t.session.nextRequest(), /\$ node -p 6\*7.*42/);
  });

  it('and checks change nothing that is not reported, or that undo does not take back', async () => {
    const files = { 'a.js': '1\n', 'b.js': 'b\n', 'lib/c.js': 'c\n' };
    const path = fc.constantFrom('a.js', 'b.js', 'lib/c.js', 'new.js');
    const step = fc.oneof(
      path.map((each) => `echo x >> ${each}`),
      path.map((each) => `rm -f ${each}`),
      fc.tuple(path, path).map(([from, to]) => `mv ${from} ${to} 2>/dev/null`),
    );
    const line = fc.array(step, { maxLength: 3 }).map((steps) => [...steps, 'true'].join('; '));
    const tree = (t: Scripted) =>
      ['a.js', 'b.js', 'lib/c.js', 'new.js'].map((each) => [each, t.exists(each) && t.read(each)]);
    const property = fc.asyncProperty(line, line, async (command, check) => {
      const t = await start({
        files: { ...files, 'check.sh': check },
        environment: { checks: { test: 'sh check.sh' } },
        replies: [calling(EDIT, shell(command))],
      });
      const before = tree(t);
      await t.askYes();
      await t.approve();
      const { changed } = await t.yes();
      const differing = tree(t).filter(([, text], at) => text !== before[at][1]);
      assert.deepEqual([...changed].sort(), differing.map(([each]) => each).sort());
      if (changed.length > 0) await t.session.send({ type: 'changes.undo' });
      assert.deepEqual(tree(t), before);
    });
    await fc.assert(property, { seed: 15, numRuns: 15 });
  });
});
