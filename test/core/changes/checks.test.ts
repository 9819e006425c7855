import assert from 'node:assert/strict';
import { checksFor, discoverChecks, findCheck, isTestFile } from '../../../core/changes/checks';
import { quote } from '../../../core/changes/checks/command-line';
import { createNodeHost } from '../../../core/workspace/node-host';
import type { Check } from '../../../core/workspace/ports';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

const RUN = { timeoutMs: 20_000, signal: new AbortController().signal };
const manifest = (scripts: object, more = {}) => JSON.stringify({ scripts, ...more });
const namesOf = (checks: readonly Check[]) => checks.map(({ name }) => name);

async function discover(files: Files, configured?: Record<string, string>) {
  return discoverChecks((await tempWorkspace(files)).host, configured);
}

async function commands(files: Files, configured?: Record<string, string>) {
  return Object.fromEntries((await discover(files, configured)).map(({ name, command }) => [name, command]));
}

describe('checks from package scripts', () => {
  it('have short names, and leave out what is no check', async () => {
    const scripts = {
      test: 'jest',
      'type-check': 'tsc',
      lint: 'eslint .',
      'test:e2e': 'playwright test',
      'test:watch': 'jest --watch',
      'lint:fix': 'eslint --fix .',
      deploy: 'x',
    };
    assert.deepEqual(await commands({ 'package.json': `\ufeff${manifest(scripts)}` }), {
      test: 'npm test',
      typecheck: 'npm run type-check',
      lint: 'npm run lint',
      'test:e2e': 'npm run test:e2e',
    });
  });

  it('are absent for the placeholder, a broken manifest and fixtures', async () => {
    const files = {
      'package.json': manifest({ test: 'echo "Error: no test specified" && exit 1' }),
      'a/package.json': '{"scripts": [',
      'b/package.json': 'null',
      'test/fixtures/package.json': manifest({ test: 'x' }),
    };
    assert.deepEqual(await commands(files), {});
  });

  it('are found past a slip in the manifest, however long it is', async () => {
    const start = '{ "scripts": { "test": "jest" } "files": [';
    for (const rest of [']}', '"a" '.repeat(200_000)])
      assert.deepEqual(await commands({ 'package.json': start + rest }), { test: 'npm test' });
    assert.deepEqual(await commands({ 'package.json': '['.repeat(200_000) }), {});
  });

  it('use the package manager of the repository', async () => {
    const api = { 'api/package.json': manifest({ test: 'jest' }) };
    assert.deepEqual(await commands({ ...api, 'pnpm-lock.yaml': '' }), { 'api:test': 'pnpm test' });
    assert.deepEqual(await commands({ ...api, 'yarn.lock': '' }), { 'api:test': 'yarn test' });
    const declared = {
      'package.json': manifest({}, { packageManager: 'yarn@4.1.0' }),
      'package-lock.json': '',
    };
    assert.deepEqual(await commands({ ...api, ...declared }), { 'api:test': 'yarn test' });
  });

  it('never watch', async () => {
    const cases = [
      [{ test: 'jest --watchAll', 'test:ci': 'jest' }, 'npm exec -c jest'],
      [{ test: 'vitest watch' }, "npm exec -c 'vitest run'"],
      [{ test: 'mocha -w spec' }, "npm exec -c 'mocha spec'"],
      [{ test: 'jest --watchAll=false -w 2' }, 'npm test'],
      [{ test: 'npm run dev', dev: 'jest --watch' }, undefined],
      [{ test: 'nodemon --exec mocha' }, undefined],
    ] as const;
    for (const [scripts, command] of cases)
      assert.equal((await commands({ 'package.json': manifest(scripts) })).test, command);
  });

  it('run once when all the project has is a watcher', async () => {
    const t = await tempWorkspace({
      'package.json': manifest({ test: 'node --test --watch' }),
      'a.test.js': 'process.exitCode = 1',
    });
    assert.equal(
      (await t.host.checks.run(findCheck(await discoverChecks(t.host), 'test'), RUN)).outcome,
      'failed',
    );
  });

  it('show every script that will run, and know the files that define them', async () => {
    const scripts = {
      pretest: 'npm run gen',
      gen: 'CI=1 node -r ./hook.js "tools/gen.js" src/in.js',
      test: './run.sh && node --test a.test.js && jest src/a.js',
      posttest: 'npm test',
    };
    const [check] = await discover({ 'api/package.json': manifest(scripts) });
    assert.deepEqual(
      check?.expansion?.split('\n').map((line) => line.split(':')[0]),
      ['pretest', 'gen', 'test', 'posttest'],
    );
    const defines = (path: string) => check.definedBy.includes(path);
    const defining = [
      'api/package.json',
      '.npmrc',
      'api/.npmrc',
      'api/hook.js',
      'api/tools/gen.js',
      'api/run.sh',
      'api/jest.config.js',
    ];
    assert.deepEqual(defining.filter(defines), defining);
    assert.deepEqual(['api/src/in.js', 'api/src/a.js', 'api/a.test.js'].filter(defines), []);
  });

  it('are defined by a script that runs the tests, but not by a test that is run directly', async () => {
    const runners = ['scripts/test.js', 'test/run.js', 'test.sh'];
    const tests = ['test.js', 'test/sum.js', 'sum.test.mjs'];
    const test = [...runners, ...tests]
      .map((path) => `${path.endsWith('sh') ? 'sh' : 'node'} ${path}`)
      .join(' && ');
    const [check] = await discover({ 'package.json': manifest({ test }) });
    assert.deepEqual(
      [...runners, ...tests].filter((path) => check.definedBy.includes(path)),
      runners,
    );
  });

  it('are also defined by the packages and scripts that they call', async () => {
    const files = {
      'package.json': manifest({ test: 'npm test --workspaces' }),
      'api/package.json': manifest({ test: 'node t.js' }),
      'web/package.json': manifest({ test: 'make test' }),
      'web/Makefile': 'test:\n\tsh go.sh\n',
    };
    const checks = await discover(files);
    assert.ok(findCheck(checks, 'test').definedBy.includes('api/t.js'));
    assert.ok(findCheck(checks, 'web:test').definedBy.includes('web/go.sh'));
  });
});

describe('checks of other toolchains', () => {
  it("run pytest in the project's own environment", async () => {
    const tests = { 'svc/pyproject.toml': '', 'svc/tests/test_a.py': '' };
    assert.deepEqual(await commands(tests), { 'svc:test': 'python3 -m pytest' });
    assert.deepEqual(await commands({ ...tests, 'svc/uv.lock': '' }), {
      'svc:test': 'uv run python -m pytest',
    });
    const [check] = await discover({ ...tests, '.venv/bin/python': '', '.venv/lib/test_x.py': '' });
    assert.equal(check?.command, '../.venv/bin/python -m pytest');
    assert.ok(check.definedBy.includes('svc/tests/conftest.py'));
  });

  it("take the chosen interpreter before the root environment, and after a package's own", async () => {
    const t = await tempWorkspace({
      ...{ 'test_a.py': '', '.venv/bin/python': '', 'my env/python': '' },
      ...{ 'svc/pytest.ini': '[pytest]', 'svc/.venv/bin/python': '' },
    });
    const python = async () => t.path('my env/python');
    const checks = await discoverChecks({ ...t.host, checks: { ...t.host.checks, python } });
    assert.deepEqual(
      checks.map(({ command }) => command),
      [`'${t.path('my env/python')}' -m pytest`, '.venv/bin/python -m pytest'],
    );
  });

  it('give mypy a path only where its settings name none', async () => {
    const cases = [
      ['pyproject.toml', '[tool.mypy]\nstrict = true\nfiles = ["src"]\n', ''],
      ['setup.cfg', '[mypy]\npackages = app\n', ''],
      ['pyproject.toml', '[tool.mypy]\nstrict = true\n[tool.other]\nfiles = ["src"]\n', ' .'],
    ];
    for (const [file, text, args] of cases) {
      const found = await commands({ [file]: text, '.venv/bin/python': '', '.venv/bin/mypy': '' });
      assert.deepEqual(found, { typecheck: `.venv/bin/mypy${args}` });
    }
  });

  it('cover Maven, Gradle, dotnet and deno, wrappers first', async () => {
    const files = {
      ...{ 'm/pom.xml': '', 'm/core/pom.xml': '', 'w/pom.xml': '', 'w/mvnw': '' },
      ...{ 'g/settings.gradle.kts': '', 'g/app/build.gradle.kts': '', 'g/gradlew': '' },
      ...{ 'n/My App.sln': '', 'n/t/T.csproj': 'Microsoft.NET.Test.Sdk' },
      'd/deno.jsonc': '{ "tasks": { "test": "deno test -A" }, "lint": {} }',
    };
    assert.deepEqual(await commands(files), {
      'm:test': 'mvn -B test',
      'w:test': './mvnw -B test',
      'g:test': './gradlew test',
      'n:test': "dotnet test './My App.sln'",
      'd:test': 'deno task test',
      'd:lint': 'deno lint',
    });
    const { definedBy } = findCheck(await discover(files), 'g:test');
    assert.ok(['g/gradlew', 'g/app/build.gradle.kts'].every((path) => definedBy.includes(path)));
  });

  it('check the format only where the project declares it, and never in a form that rewrites', async () => {
    const python = { 'a.py': '', '.venv/bin/python': '', '.venv/bin/ruff': '', '.venv/bin/black': '' };
    const cases: [Files, string?][] = [
      [{ 'package.json': manifest({ 'check:format': 'biome format', format: 'x' }) }, 'npm run check:format'],
      [{ 'package.json': manifest({ style: 'prettier -c .' }) }, 'npm run style'],
      [{ 'package.json': manifest({ format: 'prettier --write .' }) }],
      [{ 'package.json': manifest({ 'format:check': 'prettier --write .' }) }],
      [{ Makefile: 'fmt:\n\tgofmt -w .\nfmt-check:\n\t./x\n' }, 'make fmt-check'],
      [
        { ...python, '.pre-commit-config.yaml': 'repos: [{ hooks: [{ id: ruff-format }] }]' },
        '.venv/bin/ruff format --check',
      ],
      [{ ...python, 'pyproject.toml': '[tool.ruff]', 'Cargo.toml': '', 'go.mod': '', 'deno.json': '{}' }],
    ];
    for (const [files, command] of cases) {
      const due = checksFor(await discover(files), ['a.js', 'a.py', 'a.rs', 'a.go']);
      assert.equal(due.find(({ kind }) => kind === 'format')?.command, command);
    }
  });

  it('cover cargo, go and make', async () => {
    const makefile = 'lint := no\n.PHONY: check\nbuild:\r\n\t@cc a.c\r\ncheck: build\n\t./run.sh\n';
    const files = { 'rs/Cargo.toml': '', 'go/go.mod': '', Makefile: makefile };
    assert.deepEqual(await commands(files), {
      test: 'make check',
      'rs:test': 'cargo test',
      'go:test': 'go test -v ./...',
      'go:lint': 'go vet ./...',
    });
    assert.equal((await discover(files))[0]?.expansion, 'cc a.c\n./run.sh');
  });

  it("read the workspace's setting in any host, below what the host gives", async () => {
    const files = { '.vscode/settings.json': '{ "reins.checks": { "test": "a", "lint": "b" }, }' };
    assert.deepEqual(await commands(files, { lint: 'c' }), { test: 'a', lint: 'c' });
  });

  it('put the setting first', async () => {
    const found = await commands({ 'package.json': manifest({ test: 'jest' }) }, { test: './mine.sh' });
    assert.deepEqual(found, { test: './mine.sh', 'test:npm': 'npm test' });
  });
});

describe('checks from tasks.json', () => {
  const tasks = `{ // A comment
    "tasks": [
      { "label": "prepare", "type": "shell", "command": "echo ready" },
      { "label": "Run it", "type": "shell", "group": { "kind": "test" }, "dependsOn": "prepare",
        "command": "node \\"\${workspaceFolder}/t.js\\"", "args": ["it's; $HOME"], "options": { "env": { "WHO": "a b" } }, },
      { "label": "test this file", "type": "shell", "command": "jest \${file}" },
      { "label": "test forever", "type": "shell", "command": "x", "isBackground": true },
      { "label": "test outside", "type": "shell", "command": "x", "options": { "cwd": ".." } },
      { "type": "npm", "script": "test" }, /* and another */
    ] }`;

  it('run with their arguments intact, wherever the workspace is', async () => {
    const folder = "a $b's (c)";
    const t = await tempWorkspace({
      [`${folder}/.vscode/tasks.json`]: tasks,
      [`${folder}/t.js`]: 'console.log(process.argv[2], process.env.WHO)',
    });
    const host = await createNodeHost(t.path(folder));
    const checks = await discoverChecks(host);
    assert.deepEqual(namesOf(checks), ['Run it']);
    assert.equal((await host.checks.run(findCheck(checks, 'test'), RUN)).output, "ready\nit's; $HOME a b\n");
    assert.ok(checks[0]?.definedBy.includes('t.js'));
  });

  it('run under the shell that the editor would use', async () => {
    const shell = { executable: 'bash', args: ['-o', 'noglob', '-c'] };
    const cases = [
      [{ command: 'source env.sh && echo $WHO' }, 'me\n'],
      [{ command: 'echo *.sh', args: ["it's"], options: { shell } }, "*.sh it's\n"],
    ] as const;
    for (const [task, output] of cases) {
      const { host } = await tempWorkspace({
        'env.sh': 'WHO=me',
        '.vscode/tasks.json': JSON.stringify({ tasks: [{ label: 'test', type: 'shell', ...task }] }),
      });
      assert.equal(
        (await host.checks.run(findCheck(await discoverChecks(host), 'test'), RUN)).output,
        output,
      );
    }
  });

  it("give way to the editor's own", async () => {
    const { host } = await tempWorkspace({ '.vscode/tasks.json': tasks });
    const own: Check = {
      name: 'Run it',
      kind: 'test',
      command: 'x',
      cwd: '.',
      definedBy: [],
      task: 'Run it',
    };
    const checks = await discoverChecks({ ...host, checks: { ...host.checks, own: async () => [own] } });
    assert.deepEqual(
      checks.map(({ task }) => task),
      ['Run it'],
    );
  });

  it('are quoted for cmd.exe too', () => {
    assert.equal(quote('a "b" & %PATH%', 'win32'), '"a ""b"" & "^%"PATH"^%""');
    assert.equal(quote('C:\\a b\\', 'win32'), '"C:\\a b\\\\"');
  });
});

describe('choosing checks', () => {
  const monorepo = {
    'package.json': manifest({ test: 'npm test --workspaces', lint: 'eslint .', 'test:e2e': 'x' }),
    ...Object.fromEntries(
      ['a', 'b', 'c', 'd'].map((name) => [`packages/${name}/package.json`, manifest({ test: 'jest' })]),
    ),
  };

  it("proposes the affected package's first, and the root's when many are", async () => {
    const checks = await discover(monorepo);
    const proposed = (...paths: string[]) => namesOf(checksFor(checks, paths));
    assert.deepEqual(proposed('packages/a/x.js', 'packages/a/y.js'), ['packages/a:test', 'lint']);
    assert.deepEqual(proposed('x.js', 'packages/b/x.js'), ['packages/b:test', 'test', 'lint']);
    assert.deepEqual(proposed(...['a', 'b', 'c', 'd'].map((name) => `packages/${name}/x.js`)), [
      'test',
      'lint',
    ]);
    assert.deepEqual(proposed(), []);
  });

  it('goes by language where a folder has several', async () => {
    const checks = await discover({
      'package.json': manifest({ test: 'jest', lint: 'eslint .' }),
      'test_a.py': '',
    });
    assert.deepEqual(namesOf(checksFor(checks, ['a.py'])), ['test:pytest']);
    const native = await discover({ Makefile: 'test:\n\t./run\n', 'tools/test_a.py': '' });
    assert.deepEqual(namesOf(checksFor(native, ['src/a.c'])), ['test:make']);
  });

  it('proposes nothing twice, and nothing that rewrites files', async () => {
    const scripts = { test: 'npm run typecheck && jest', typecheck: 'tsc', lint: 'eslint --fix .' };
    assert.deepEqual(namesOf(checksFor(await discover({ 'package.json': manifest(scripts) }), ['a.ts'])), [
      'test',
    ]);
  });

  it('finds the check that a model means, and never takes a command', async () => {
    const checks = await discover(monorepo);
    const meant = {
      'npm test': 'test',
      'npm run test': 'test',
      Tests: 'test',
      'run the tests': 'test',
      eslint: 'lint',
      e2e: 'test:e2e',
      'b:test': 'packages/b:test',
    };
    for (const [written, name] of Object.entries(meant))
      assert.equal(findCheck(checks, written).name, name, written);
    for (const written of ['npm test && rm x', 'test; id', 'typecheck', 'deploy']) {
      assert.throws(() => findCheck(checks, written), /Use one of: test, lint/);
    }
    assert.throws(() => findCheck([], 'test'), /defines no checks/);
  });

  it('knows test files by their names', () => {
    const tests = [
      'test/a.js',
      'a/__tests__/b.ts',
      'a.spec.tsx',
      'test_a.py',
      'a_test.go',
      'test.js',
      'UserTest.java',
    ];
    assert.deepEqual(tests.filter(isTestFile), tests);
    assert.deepEqual(
      ['src/latest.ts', 'contest/a.js', 'testimonial.js', 'Contest.java'].filter(isTestFile),
      [],
    );
  });
});
