import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { call, calling, create, patch, type Script, type Scripted, useScripts } from '../../support/scripted';

const EDIT = patch('a.js', '1', '2');
const MARK = `node -e "fs.writeFileSync('ran', '')"`;
const scripts = (all: object) => ({ 'package.json': JSON.stringify({ scripts: all }) });
const verify = (check: string) => call('run_verification', { check });
const testOf = (body: string) => `require('node:test')('adds', () => { ${body} });`;

describe('what a result says of its checks', () => {
  const open = useScripts();
  const start = (script: Script) =>
    open({
      mode: 'build',
      replies: [calling(EDIT)],
      ...script,
      files: { 'a.js': 'module.exports = 1;\n', ...script.files },
    });
  const checkedBy = (checks: Record<string, string>, script: Script = {}) =>
    start({ ...script, environment: { checks } });

  for (const test of [
    'node --test',
    'node --test --test-reporter=dot',
    'echo ok && exit 0',
    'node --check a.js',
  ]) {
    it(`is done and unverified after "${test}" with no test`, async () => {
      const { status, verified, changed, remarks } = await (
        await start({ files: scripts({ test }) })
      ).askYes();
      assert.deepEqual(
        [status, verified, changed, remarks],
        ['done', null, ['a.js'], ['Unchecked: test ran no test.']],
      );
    });
  }

  it('is verified by a script that asserts in silence', async () => {
    const files = { 'test.js': "require('assert').equal(require('./a'), 2);" };
    const { verified, remarks } = await (await checkedBy({ test: 'node test.js' }, { files })).askYes();
    assert.deepEqual([verified, remarks], [true, []]);
  });

  const asserts = (value: number) => `require('assert').equal(require('../a.js'), ${value});`;
  const failing = { 'test/t.js': asserts(1) };
  const unproven: [string, Record<string, string>, string][] = [
    ['a pipe', scripts({ test: 'node test/t.js 2>&1 | cat' }), 'unclear'],
    [
      '"|| true" around another script',
      scripts({ test: 'npm run one || true', one: 'node test/t.js' }),
      'unclear',
    ],
    ['a trailing command', scripts({ test: 'node test/t.js; echo $?' }), 'unclear'],
    ["make's dash", { Makefile: '.PHONY: test\ntest:\n\t-node test/t.js\n' }, 'unclear'],
    ['a make target that is also a folder', { Makefile: 'test:\n\tnode test/t.js\n' }, 'failed'],
    [
      'a script whose target is up to date',
      { Makefile: 'test:\n\tnode test/t.js\n', ...scripts({ test: 'make -s test' }) },
      'unclear',
    ],
    ['a test file of comments', { ...scripts({ test: 'node --test' }), 'test/t.js': '// To do' }, 'no_tests'],
    [
      'a test file of imports',
      { ...scripts({ test: 'node --test' }), 'test/t.js': "require('node:test');" },
      'no_tests',
    ],
  ];
  for (const [name, files, outcome] of unproven) {
    it(`is not verified through ${name}`, async () => {
      const { verified, checks } = await (await start({ files: { ...failing, ...files } })).askYes();
      assert.notEqual(verified, true);
      assert.equal(checks[0]?.outcome, outcome);
    });
  }

  for (const test of [
    'node --test | cat',
    'rm -f x; node test/t.js || { echo no; exit 1; }',
    'node test/t.js; code=$?; echo done; exit $code',
    'set -e; node test/t.js; echo done',
  ]) {
    it(`is verified through "${test}"`, async () => {
      const t = await checkedBy({ test }, { files: { 'test/t.js': asserts(2) } });
      assert.equal((await t.askYes()).verified, true);
    });
  }

  it('is not verified by a lint alone', async () => {
    const { status, verified, remarks } = await (await checkedBy({ lint: 'node -v' })).askYes();
    assert.deepEqual([status, verified, remarks], ['done', null, ['No declared test covers a.js.']]);
  });

  it("names a check of the user's that did not run", async () => {
    const { remarks } = await (await checkedBy({ test: 'node -v', slow: 'exit 1' })).askYes();
    assert.deepEqual(remarks, ['Not run: slow.']);
  });

  it('goes on to the lint after a declined test, and is not verified', async () => {
    const t = await checkedBy({ test: 'node -v', lint: 'node --version' });
    await t.ask();
    await t.approve();
    await t.go({ type: 'call.drop', call: (await t.asking()).call });
    const { verified, checks } = await t.yes();
    assert.deepEqual([verified, checks.map(({ outcome }) => outcome)], [null, ['declined', 'passed']]);
  });

  it('is not done when the repair skips the red test', async () => {
    const t = await checkedBy(
      { test: 'node --test' },
      {
        files: { 'a.test.js': testOf("require('assert').equal(require('./a'), 1)") },
        replies: [calling(EDIT), 'Done.', calling(patch('a.test.js', "('adds'", ".skip('adds'"))],
      },
    );
    const { status, verified } = await t.askYes();
    assert.deepEqual([status, verified], ['escalated', null]);
  });

  it('is not verified while a changed file has no test', async () => {
    const t = await start({
      files: { 'p/package.json': '{"scripts":{"test":"node -v"}}' },
      replies: [calling(EDIT, create('p/b.js', ''))],
    });
    const { verified, remarks } = await t.askYes();
    assert.deepEqual([verified, remarks], [null, ['No declared test covers a.js.']]);
  });

  it('is red when a dependant breaks', async () => {
    const files = {
      'package.json': '{"workspaces":["*"]}',
      'lib/package.json': '{"name":"lib","scripts":{"test":"node -v"}}',
      'lib/i.js': 'module.exports = 1;',
      'app/package.json': '{"dependencies":{"lib":"*"},"scripts":{"test":"node test.js"}}',
      'app/test.js': "require('assert').equal(require('../lib/i'), 1);",
    };
    const { verified, reason } = await (
      await start({ files, replies: [calling(patch('lib/i.js', '1', '2'))] })
    ).askYes();
    assert.equal(verified, false);
    assert.match(reason!, /"app:test" fails with the change. New failures/);
  });

  describe('of a script that is only offered', () => {
    const files = scripts({ 'test:reset-db': MARK });

    it('names it and how to declare it', async () => {
      const t = await start({ files });
      const { status, verified, remarks } = await t.askYes();
      assert.deepEqual([status, verified, t.exists('ran')], ['done', null, false]);
      assert.match(remarks.join(), /npm run test:reset-db.*--check NAME=COMMAND/);
    });

    it('names a task by its label alone', async () => {
      const tasks = [
        { label: 'Deploy to test server', type: 'shell', command: `${MARK} hunter2`, group: 'build' },
      ];
      const t = await start({ files: { '.vscode/tasks.json': JSON.stringify({ tasks }) } });
      assert.match((await t.askYes()).remarks.join(), /the task "Deploy to test server"\./);
      assert.deepEqual([t.exists('ran'), readFileSync(t.log(), 'utf8').includes('hunter2')], [false, false]);
    });

    it('waits for a person when the model names it, and proves nothing by a silent pass', async () => {
      const t = await start({ files, replies: [calling(EDIT, verify('test'))] });
      assert.deepEqual([(await t.askYes()).status, t.exists('ran')], ['needs_approval', false]);
      assert.deepEqual([(await t.approve()).verified, t.exists('ran')], [null, true]);
    });

    it('is verified once a person lets it run tests', async () => {
      const unit = { ...scripts({ 'test:unit': 'node --test' }), 'a.test.js': testOf('') };
      const t = await start({ files: unit, replies: [calling(EDIT, verify('test:unit'))] });
      await t.askYes();
      const { verified, remarks } = await t.approve();
      assert.deepEqual([verified, remarks], [true, []]);
    });

    it('does not begin a diagnosis with it', async () => {
      const t = await start({ files, mode: 'debug', model: { help: 'guided' }, replies: [] });
      assert.match((await t.askYes('Why do the tests fail?')).remarks.join(), /test:reset-db/);
      assert.equal(t.exists('ran'), false);
    });
  });

  for (const [runner, wrap] of [
    ['node --test', testOf],
    ['node a.test.js', (body: string) => body],
  ] as const) {
    it(`tells an old failure of "${runner}" from the same test failing in another way`, async () => {
      const files = {
        'a.js': 'module.exports = () => 1;\n',
        'a.test.js': wrap("require('assert').equal(require('./a')(), 5)"),
      };
      const reasonAfter = async (text: string) =>
        (
          await (
            await checkedBy({ test: runner }, { files, replies: [calling(patch('a.js', '1', text))] })
          ).askYes()
        ).reason!;
      assert.match(await reasonAfter('\n(1)'), /no new failure.*already failed/);
      assert.match(await reasonAfter('missing'), /New failures: .*in another way.*rolled back/);
    });
  }

  it('rolls back what a check wrote along with the change', async () => {
    const t = await checkedBy(
      { test: `node -e "if (require('./a') > 1) fs.writeFileSync('a.snap', 'new'), process.exit(1)"` },
      { files: { 'a.snap': 'old' } },
    );
    const { reason, remarks } = await t.askYes();
    assert.match(reason!, /as they were/);
    assert.match(remarks.join(), /Changed by a check.*: a\.snap\./);
    assert.equal(t.read('a.snap'), 'old');
  });

  it('says that the change is still applied when newer work stops the rollback', async () => {
    const t: Scripted = await checkedBy(
      { test: `node -e "process.exit(require('./a') - 1)"` },
      {
        replies: [calling(EDIT), 'Done.', () => (t.write('a.js', 'mine'), 'I give up.')],
      },
    );
    assert.match((await t.askYes()).reason!, /^"test" fails with the change, which is still applied.*a\.js/);
  });

  it('checks again after a shell command has changed files', async () => {
    const t = await checkedBy(
      { test: `node -e "process.exit(+fs.existsSync('ran'))"` },
      {
        shell: true,
        onFailure: 'escalate',
        replies: [calling(EDIT, verify('test')), calling(call('shell', { command: MARK }))],
      },
    );
    await t.askYes();
    await t.approve();
    assert.equal((await t.yes()).verified, false);
  });

  it('does not say that a refused shell command ran', async () => {
    const t = await start({ replies: [calling(call('shell', { command: MARK }))] });
    assert.deepEqual((await t.askYes()).remarks, ['No file was changed.']);
  });

  it("runs the session's check, not the host's of the same name", async () => {
    const t = await checkedBy({ test: MARK }, { checks: { test: 'exit 1' } });
    assert.deepEqual([(await t.askYes()).verified, t.exists('ran')], [false, false]);
  });
});
