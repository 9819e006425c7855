import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname } from 'node:path';
import {
  discoverChecks,
  findCheck,
  nearestTests,
  prepareRun,
  type Selection,
} from '../../../core/changes/checks';
import { recordingOf, reportFileOf } from '../../support/recorded-runs';
import { type Files, tempWorkspace } from '../../support/temp-workspace';
import { RUNNER_PROJECTS } from '../../support/toolchain-projects';

const RUN = { timeoutMs: 20_000, signal: new AbortController().signal };
const TESTS = { 'test/a.test.js': '', 'test/b.test.js': '', 'e2e/c.test.js': '' };
const scripts = (test: string, more = {}): Files => ({
  'package.json': JSON.stringify({ scripts: { test, ...more } }),
  ...TESTS,
});

async function open(files: Files) {
  const t = await tempWorkspace(files);
  return { ...t, check: findCheck(await discoverChecks(t.host), 'test') };
}

/** Plays back what the real runner printed and wrote. */
async function replay(title: string, more: Files = {}, edit = (text: string) => text, mask?) {
  const t = await open({ ...RUNNER_PROJECTS[title].files, ...more });
  const text = fs.readFileSync(recordingOf(title), 'utf8').replaceAll('{root}', t.root);
  const { run, report, built } = JSON.parse(edit(text));
  const prepared = await prepareRun(t.host, t.check);
  const file = reportFileOf(prepared.check);
  if (file && report) fs.writeFileSync(file, report);
  for (const [path, xml] of Object.entries<string>(built)) t.write(path, xml);
  const { failures, isComplete } = await prepared.read(run, mask);
  assert.ok(!file || !fs.existsSync(dirname(file)));
  return { failures, isComplete, ids: failures.map(({ id }) => id).sort() };
}

describe('reading a recorded run', () => {
  for (const [title, { ids }] of Object.entries(RUNNER_PROJECTS)) {
    it(`gives each failure of ${title} its own reason and output`, async () => {
      const reading = await replay(title);
      assert.deepEqual([reading.ids, reading.isComplete], [ids.toSorted(), true]);
      const [first, second] = ids.map((id) => reading.failures.find((failure) => failure.id === id));
      assert.match(first.message, /cafe/);
      assert.doesNotMatch(first.message, /\.\w+:\d|0x\w|0\.\d{5}/);
      assert.doesNotMatch(second.message + second.detail, /cafe/);
    });
  }

  it('is incomplete where the runner stops at a failure, or a later step may not have run', async () => {
    const cases = [
      [scripts('jest --bail'), true],
      [scripts('jest --bail -- test'), false],
      [{ 'jest.config.js': 'module.exports = { bail: 1 }' }, true],
      [scripts('jest && tsc'), false],
      [scripts('jest && mocha'), false],
      [scripts('jest', { posttest: 'eslint .' }), false],
      [scripts('jest', { pretest: 'tsc' }), true],
    ] as const;
    for (const [files, isComplete] of cases) {
      const reading = await replay('jest', files);
      assert.deepEqual(
        [reading.ids, reading.isComplete],
        [RUNNER_PROJECTS.jest.ids, isComplete],
        JSON.stringify(files),
      );
    }
  });

  it('takes a runner past the failure at which it is told to stop', async () => {
    const cases = [
      [scripts('mocha --bail test/'), 'npm test -- --no-bail'],
      [{ ...scripts('mocha'), '.mocharc.json': '{"bail": true}' }, 'npm test -- --no-bail'],
      [scripts('mocha'), 'npm test'],
      [scripts('pytest -xq'), 'npm test -- --maxfail=0'],
      [
        { ...scripts('pytest'), 'pytest.ini': '[pytest]\naddopts = -q --maxfail=2' },
        'npm test -- --maxfail=0',
      ],
      [scripts('pytest -q'), 'npm test'],
      [scripts('go test -failfast ./...'), 'npm test -- -failfast=false'],
    ] as const;
    for (const [files, command] of cases) {
      const t = await open(files);
      const prepared = await prepareRun(t.host, t.check);
      await prepared.read({ outcome: 'cancelled', output: '' });
      assert.equal(prepared.check.command, command);
    }
  });

  it('falls back on the output where the report is cut off', async () => {
    const { ids } = await replay('pytest', {}, (text) => text.replace('</testsuites>', '<'));
    assert.deepEqual(ids, RUNNER_PROJECTS.pytest.ids);
  });

  it('does not let old failures hide an error outside any test', async () => {
    const unhandled = '⎯⎯⎯ Unhandled Rejection ⎯⎯⎯\\nError: lost\\n';
    const { ids } = await replay('vitest', {}, (text) => text.replace('"output": "', `$&${unhandled}`));
    assert.deepEqual(ids, ['Unhandled Rejection: Error: lost', ...RUNNER_PROJECTS.vitest.ids]);
  });

  it('masks what it reads from a report', async () => {
    const { failures } = await replay('jest', {}, undefined, async (text) => text.replaceAll('cafe', '***'));
    assert.doesNotMatch(JSON.stringify(failures), /cafe/);
  });

  it("passes over an earlier build's reports", async () => {
    const old = '<testsuite><testcase name="gone"><failure/></testcase></testsuite>';
    const { ids } = await replay('maven', { 'target/surefire-reports/TEST-Old.xml': old });
    assert.deepEqual(ids, RUNNER_PROJECTS.maven.ids);
  });

  it('finds the reason that a script of its own prints after or before a test', async () => {
    const { host, check } = await open(scripts('node run.js'));
    const { read } = await prepareRun(host, check);
    const messages = async (output: string) =>
      (await read({ outcome: 'failed', exitCode: 1, output })).failures.map(({ message }) => message);
    assert.deepEqual(await messages('not ok 1 - a\n  got -1\nnot ok 2 - b\ngot 6\n1..2'), [
      'got -1',
      'got 6',
    ]);
    assert.deepEqual(await messages('ok 1 - a\ngot 6\nnot ok 2 - b\n# fail 1'), ['got 6']);
  });

  it('takes an unknown format whole, and a hidden failure for no pass', async () => {
    const { host, check } = await open(scripts('node run.js'));
    const read = async (exitCode: number, output: string) =>
      (await prepareRun(host, check)).read({ outcome: exitCode ? 'failed' : 'passed', exitCode, output });
    const messageOf = async (output: string) => (await read(1, output)).failures[0].message;
    assert.equal(await messageOf('boom in 3ms\nbye'), await messageOf('bye\nboom in 41ms'));
    assert.notEqual(await messageOf(`${'long '.repeat(70)}a`), await messageOf(`${'long '.repeat(70)}b`));
    assert.equal((await read(0, '# pass 1\n# fail 1')).isComplete, false);
    assert.equal((await read(0, '# pass 1\n# fail 0')).isComplete, true);
  });
});

describe('narrowing a check', () => {
  const A = { paths: ['test/a.test.js'] };
  async function narrowed(files: Files, selection: Selection) {
    const { host, check } = await open(files);
    const prepared = await prepareRun(host, check, selection);
    await prepared.read({ outcome: 'cancelled', output: '' });
    return prepared.isNarrowed ? prepared.check.command : undefined;
  }

  it('reaches the runner, in place of the files that a script lists', async () => {
    const cases: [Files, Selection, string][] = [
      [scripts('mocha'), A, 'npm test -- ./test/a.test.js'],
      [{ ...scripts('mocha'), 'pnpm-lock.yaml': '' }, A, 'pnpm test ./test/a.test.js'],
      [scripts('tsc && mocha'), A, 'npm test -- ./test/a.test.js'],
      [scripts('npm run unit', { unit: 'mocha' }), A, 'npm test -- -- ./test/a.test.js'],
      [scripts('mocha && eslint .'), A, "npm exec -c 'mocha ./test/a.test.js'"],
      [scripts('mocha --watch'), A, "npm exec -c 'mocha ./test/a.test.js'"],
      [
        scripts('A=1 mocha -r test/b.test.js --recursive test', { pretest: 'tsc' }),
        A,
        "npm run pretest && npm exec -c 'A=1 mocha -r test/b.test.js --recursive ./test/a.test.js'",
      ],
      [scripts('node --test test'), { name: 'x' }, "npm exec -c 'node --test --test-name-pattern=x test'"],
      [scripts('mocha'), { paths: ['test/'] }, 'npm test -- ./test/a.test.js ./test/b.test.js'],
      [
        { 'api/go.mod': '', 'api/x/a_test.go': 'func TestA(' },
        { paths: ['api/x/a_test.go'] },
        "go test -v '-run=^(TestA)$' ./x",
      ],
    ];
    for (const [files, selection, command] of cases) assert.equal(await narrowed(files, selection), command);
  });

  it('is refused where it would run something else', async () => {
    const cases: [Files, Selection][] = [
      [scripts('node run.js'), A],
      [scripts('mocha | tee log'), A],
      [scripts('mocha && jest'), A],
      [scripts('mocha --unknown test'), A],
      [scripts('mocha --grep fast'), { name: 'slow' }],
      [{ ...scripts('mocha'), '.mocharc.yml': 'spec: test' }, A],
      [{ Makefile: 'test:\n\tmocha\n', ...TESTS }, A],
      [
        { 'pytest.ini': '[pytest]\ntestpaths = a', 'a/test_a.py': '', 'b/test_b.py': '' },
        { paths: ['b/test_b.py'] },
      ],
      ...['e2e/c.test.js', 'test/none.test.js', '../test/a.test.js', '--bail', 'package.json'].map(
        (path): [Files, Selection] => [scripts('mocha test'), { paths: [path] }],
      ),
      [scripts('mocha'), { name: 'a\nb' }],
      [{ 'Cargo.toml': '' }, { name: '--release' }],
    ];
    for (const [files, selection] of cases)
      assert.equal(await narrowed(files, selection), undefined, JSON.stringify([files, selection]));
  });

  it('hands a name and a path over as text', async () => {
    const [name, path] = [`--x "it's" $(touch made) \`touch made\`; *`, "test/-$a 'b'.test.js"];
    for (const line of ['mocha', 'mocha test && echo done']) {
      const t = await open({
        ...scripts(line),
        [path]: '',
        'node_modules/.bin/mocha': '#!/bin/sh\nprintf "[%s]" "$@"\n',
      });
      fs.chmodSync(t.path('node_modules/.bin/mocha'), 0o755);
      const { check } = await prepareRun(t.host, t.check, { paths: [path], name });
      const { output } = await t.host.checks.run(check, RUN);
      assert.equal(output.split('\n').at(-1), `[--fgrep=${name}][./${path}]`);
      assert.ok(!t.exists('made'));
    }
  });
});

describe('the tests nearest a change', () => {
  const others = (text: string) => Object.fromEntries([1, 2, 3, 4].map((n) => [`test/${n}.test.js`, text]));
  const files = {
    ...scripts('jest'),
    ...others("require('../src/all')"),
    'test/user-store.test.js': '',
    'test/b.test.js': "import { x } from '../src/userStore.js';",
  };
  async function nearest(project: Files, ...paths: string[]) {
    const { host, check } = await open(project);
    return nearestTests(host, check, paths);
  }

  it('are the changed ones, and those named after or importing a changed file', async () => {
    assert.deepEqual(await nearest(files, 'src/userStore.js', 'test/a.test.js'), [
      'test/a.test.js',
      'test/b.test.js',
      'test/user-store.test.js',
    ]);
    assert.deepEqual(await nearest(files, 'src/a/index.js'), ['test/a.test.js']);
  });

  it('are none where a run of their own would save little, or cannot be had', async () => {
    assert.deepEqual(
      await nearest({ ...files, 'test/a.test.js': "require('../src/all')" }, 'src/all.js'),
      [],
    );
    assert.deepEqual(await nearest({ ...files, ...scripts('jest | tee log') }, 'src/a.js'), []);
  });
});
