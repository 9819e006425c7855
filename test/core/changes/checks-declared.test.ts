import assert from 'node:assert/strict';
import { checksFor, coverageOf, discoverChecks, findCheck } from '../../../core/changes/checks';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

const manifest = (scripts: object, more = {}) => JSON.stringify({ scripts, ...more });
const scripts = (all: object): Files => ({ 'package.json': manifest(all) });
const tasks = (...list: object[]): Files => ({
  '.vscode/tasks.json': JSON.stringify({
    tasks: list.map((task) => ({ type: 'shell', command: 'x', ...task })),
  }),
});

async function coverage(files: Files, paths = ['a.js'], configured?: Record<string, string>) {
  const { host } = await tempWorkspace(files);
  const { due, gaps } = await coverageOf(host, await discoverChecks(host, configured), paths);
  return { ...gaps, due: due.map(({ name }) => name), offered: gaps.offered.map(({ name }) => name) };
}

describe('a change to documents alone', () => {
  it('calls for no check', async () => {
    const { due, offered, passedOver } = await coverage(scripts({ test: 'x', check: 'x' }), ['PLAN.md'], {
      lint: 'x',
    });
    assert.deepEqual([due, offered, passedOver], [[], [], []]);
  });
});

describe('what Reins runs by itself', () => {
  const DEFAULT = { kind: 'test', isDefault: true };
  const CASES: [string, Files, string[], string[]][] = [
    [
      'no script on the strength of its name',
      scripts({ 'test:reset-db': 'x', 'test:unit': 'x', 'lint:db': 'x', check: 'x' }),
      [],
      ['test:reset-db', 'test:unit', 'lint:db', 'check'],
    ],
    ['the test script, and not its variants', scripts({ 'test:reset-db': 'x', test: 'x' }), ['test'], []],
    [
      'the default test task',
      tasks(
        { label: 'Deploy to test server', group: 'build' },
        { label: 'Seed', group: 'test' },
        { label: 'Lint and more', group: DEFAULT },
      ),
      ['Lint and more'],
      [],
    ],
    ['the only test task', tasks({ label: 'Run tests' }, { label: 'Go', group: 'test' }), ['Go'], []],
    [
      'no task on the strength of its label',
      tasks({ label: 'test', group: 'build' }, { label: 'Upload lint report' }),
      [],
      ['test', 'Upload lint report'],
    ],
    [
      'none of several test tasks without a default',
      tasks({ label: 'Seed', group: 'test' }, { label: 'Unit', group: 'test' }),
      [],
      ['Seed', 'Unit'],
    ],
    [
      'no other task where the default cannot run here',
      tasks({ label: 'Seed', group: 'test' }, { type: 'gradle', group: DEFAULT }),
      [],
      ['Seed'],
    ],
    [
      'the script that the default test task names',
      { ...scripts({ 'test:unit': 'x' }), ...tasks({ type: 'npm', script: 'test:unit', group: DEFAULT }) },
      ['npm: test:unit'],
      [],
    ],
  ];
  for (const [name, files, due, offered] of CASES) {
    it(`is ${name}`, async () => {
      const found = await coverage(files);
      assert.deepEqual([found.due, found.offered], [due, offered]);
    });
  }

  it('takes "test" for none of several scripts that only sound like it', async () => {
    const checks = await discoverChecks(
      (await tempWorkspace(scripts({ 'test:reset-db': 'x', 'test:e2e': 'x' }))).host,
    );
    assert.throws(() => findCheck(checks, 'test'), /Use one of/);
  });
});

describe('a check that rewrites files', () => {
  const FIXERS = [
    'eslint --fix .',
    'npx prettier -w .',
    'jest -u',
    'vitest run --update',
    'node --test --test-update-snapshots',
    'UPDATE_SNAPSHOTS=1 mocha',
    'biome check --write=true',
    'uv run ruff format .',
    'python3 -m black .',
    'cargo fmt',
    'gofmt -l -w .',
    'sh -c "ruff check --fix-only"',
    'vue-cli-service lint',
    'pytest --snapshot-update',
  ];
  const REPORTERS = [
    'eslint --fix-dry-run .',
    'prettier --check .',
    'jest -w 2',
    'mocha -u tdd',
    'python -u t.py',
    'black --check .',
    'cargo fmt --all -- --check',
    'ruff format --diff',
    'eslint . || echo "try eslint --fix"',
    'vue-cli-service lint --no-fix',
  ];
  it('is told from one that reports', async () => {
    const lines = [...FIXERS, ...REPORTERS];
    const { host } = await tempWorkspace({});
    const checks = await discoverChecks(host, Object.fromEntries(lines.map((line) => [line, line])));
    assert.deepEqual(
      checks.flatMap(({ name, fixes }) => (fixes ? name : [])),
      FIXERS,
    );
  });

  const RUFF = { 'pyproject.toml': '[tool.ruff]\nfix = true\n' };
  const INDIRECT: Record<string, Files> = {
    'a pre script': scripts({ pretest: 'npm run format', format: 'prettier --write .', test: 'jest' }),
    'a post script of a script that it calls': scripts({
      test: 'run-s "t:*"',
      't:a': 'jest',
      'postt:a': 'eslint --fix .',
    }),
    'arguments that it passes on': scripts({ test: 'npm run test:unit -- -u', 'test:unit': 'jest' }),
    'a package of the workspace': {
      ...scripts({ test: 'npm test --workspaces' }),
      'p/package.json': manifest({ test: 'jest -u' }),
    },
    'a make target': {
      ...scripts({ test: 'make -C sub all' }),
      'sub/Makefile': 'all: fmt\nfmt:\n\t@go fmt ./...\n',
    },
    'a make variable of an included file': {
      Makefile: 'include a.mk\ntest:\n\t$(MAKE) style\n',
      'a.mk': 'FLAGS := --fix\nstyle:\n\teslint $(FLAGS) .\n',
    },
    'a shell script': { ...scripts({ test: './ci' }), ci: '#!/bin/sh\nset -e\nisort .\n' },
    "ruff's configuration": { ...RUFF, Makefile: 'test:\n\truff check .\n' },
    'a configuration that ruff extends': {
      'ruff.toml': 'extend = "base.toml"',
      'base.toml': 'fix-only = true',
      Makefile: 'test:\n\truff check --no-fix\n',
    },
    "pytest's configuration": { 'pytest.ini': '[pytest]\naddopts = -q\n  --snapshot-update\n' },
  };
  for (const [name, files] of Object.entries(INDIRECT)) {
    it(`through ${name} is only offered`, async () => {
      const { due, offered } = await coverage(files, ['data.txt']);
      assert.deepEqual([due, offered[0]], [[], 'test']);
    });
  }

  it('is never one that Reins composes', async () => {
    const { host } = await tempWorkspace({ ...RUFF, '.venv/bin/python': '', '.venv/bin/ruff': '' });
    assert.deepEqual(
      checksFor(await discoverChecks(host), ['a.py']).map(({ command }) => command),
      ['.venv/bin/ruff check --no-fix --no-fix-only'],
    );
  });
});

describe('the dependants of a changed package', () => {
  const member = (name: string, dependencies = {}, own: object = { test: 'x' }) => ({
    [`p/${name}/package.json`]: manifest(own, { name, dependencies }),
  });
  const members = { ...member('a'), ...member('b', { a: '*' }), ...member('c', { b: '*' }), ...member('d') };
  const crate = (name: string, rest = '') => ({
    [`p/${name}/Cargo.toml`]: `[package]\nname = "${name}"\n${rest}`,
  });
  const WORKSPACES: Record<string, [Files, string]> = {
    npm: [{ 'package.json': '{"workspaces":["p/*"]}', ...members }, 'x.js'],
    yarn: [{ 'package.json': '{"workspaces":{"packages":["./p/**"]}}', ...members }, 'x.js'],
    pnpm: [{ 'pnpm-workspace.yaml': 'packages:\n  - p/*\n', ...members }, 'x.js'],
    'linked folders': [
      { ...members, ...member('b', { z: 'file:../a' }), ...member('c', { y: 'workspace:b@*' }) },
      'x.js',
    ],
    cargo: [
      {
        ...crate('a'),
        ...crate('b', '[dependencies]\na.workspace = true'),
        ...crate('c', '[target.x.dev-dependencies]\nz = { path = "../b" }'),
        ...crate('d', '[dependencies]\nserde = "1"'),
      },
      'x.rs',
    ],
    go: [
      {
        'p/a/go.mod': 'module x/a\n',
        'p/b/go.mod': 'module x/b\nreplace x/a => ../a\n',
        'p/c/go.mod': 'module x/c\nreplace (\n\tx/b => ../b\n)\n',
        'p/d/go.mod': 'module x/d\n',
      },
      'x.go',
    ],
  };
  for (const [name, [files, file]] of Object.entries(WORKSPACES)) {
    it(`are tested with ${name}, however far away`, async () => {
      const { due, dependants } = await coverage(files, [`p/a/${file}`]);
      assert.deepEqual(
        [due.filter((check) => check.endsWith('test')), dependants],
        [['p/a:test', 'p/b:test', 'p/c:test'], []],
      );
    });
  }

  const root = {
    'package.json': manifest({ test: 'npm test --workspaces --if-present' }, { workspaces: ['p/*'] }),
  };
  it('are named where they have no test, or may use another copy', async () => {
    const example = { 'example/package.json': manifest({ test: 'x' }, { dependencies: { a: '1' } }) };
    const files = { ...root, ...member('a'), ...member('b', { a: '*' }, {}), ...example };
    const { due, dependants } = await coverage(files, ['p/a/x.js']);
    assert.deepEqual([due, dependants], [['p/a:test'], ['example', 'p/b']]);
  });

  it('are left alone after a change to tests and documents', async () => {
    assert.deepEqual((await coverage({ ...root, ...members }, ['p/a/x.test.js', 'p/a/README.md'])).due, [
      'p/a:test',
    ]);
  });

  it('are not replaced by a root script that does not run them', async () => {
    const paths = ['a', 'b', 'c', 'd'].map((name) => `p/${name}/x.js`);
    assert.equal((await coverage({ ...scripts({ test: 'node t.js' }), ...members }, paths)).due.length, 4);
  });
});

describe('a changed file that no test covers', () => {
  it('is one outside every package, in another language, or in a package that the root only delegates to', async () => {
    const own = { 'a/package.json': manifest({ test: 'jest' }) };
    const { untested, prose } = await coverage(own, ['a/x.js', 'a/x.py', 'b/x.js', 'README.md']);
    assert.deepEqual([untested, prose], [['a/x.py', 'b/x.js'], ['README.md']]);
    const delegating = { ...own, ...scripts({ test: 'pnpm -r test' }), 'b/package.json': '{}' };
    assert.deepEqual((await coverage(delegating, ['a/x.js', 'b/x.js'])).untested, ['b/x.js']);
  });
});
