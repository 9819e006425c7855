/**
 * Checks on the real runners. Python's and npm's tools are installed into REINS_TOOLCHAINS, by default a folder
 * among the temporary ones; the others come from the PATH, or from conda-forge where there is micromamba.
 * With REINS_RECORD=1 each runner's first run is saved for test/core/changes/check-runs.test.ts.
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import {
  discoverChecks,
  findCheck,
  nearestTests,
  prepareRun,
  type Selection,
  verdictOf,
} from '../../core/changes/checks';
import { RUNNER_PROJECTS } from '../support/toolchain-projects';
import { recordingOf, reportFileOf } from '../support/recorded-runs';
import { type Files, tempFolder, tempWorkspace, type TempWorkspace } from '../support/temp-workspace';

const TOOLS = process.env.REINS_TOOLCHAINS ?? join(tmpdir(), 'reins-toolchains');
const TIMEOUT_MS = 600_000;
const PYTHON = join(TOOLS, 'py/bin/python');

const succeeds = (line: string) => spawnSync(line, { shell: true, cwd: TOOLS, stdio: 'ignore' }).status === 0;
const python = (tool: string) =>
  succeeds(`py/bin/${tool} --version || (python3 -m venv py && py/bin/pip install ${tool})`);
const npm = (tool: string, version: string) =>
  succeeds(`test -e js/node_modules/${tool} || npm install --prefix js --ignore-scripts ${tool}@${version}`);
function onPath(program: string, conda: string) {
  process.env.PATH += delimiter + join(TOOLS, program, 'bin');
  return succeeds(`command -v ${program} || micromamba create -y -p ./${program} -c conda-forge ${conda}`);
}

const SET_UP: Record<string, () => boolean> = {
  pytest: () => python('pytest'),
  mypy: () => python('mypy'),
  ruff: () => python('ruff'),
  black: () => python('black'),
  jest: () => npm('jest', '30'),
  vitest: () => npm('vitest', '3'),
  mocha: () => npm('mocha', '11'),
  prettier: () => npm('prettier', '3'),
  'node:test': () => true,
  cargo: () => onPath('cargo', 'rust'),
  go: () => onPath('go', 'go-nocgo'),
  deno: () => onPath('deno', 'deno'),
  maven: () => onPath('mvn', 'maven'),
  gradle: () => onPath('gradle', 'gradle'),
  micromamba: () => succeeds('command -v micromamba'),
};

function need(context: Mocha.Context, tool: string) {
  fs.mkdirSync(TOOLS, { recursive: true });
  if (process.platform !== 'win32' && SET_UP[tool]()) return;
  console.warn(`SKIPPED: ${tool} is not on the PATH and could not be installed in ${TOOLS}.`);
  context.skip();
}

async function project(files: Files) {
  const t = await tempWorkspace(files);
  if ('package.json' in files) t.link('node_modules', join(TOOLS, 'js/node_modules'));
  if (Object.keys(files).some((path) => path.endsWith('.py'))) t.link('.venv', join(TOOLS, 'py'));
  if (
    'pom.xml' in files &&
    fs.existsSync(join(homedir(), '.m2/repository/org/junit/jupiter/junit-jupiter/5.10.2'))
  )
    t.write('.mvn/maven.config', '--offline\n');
  return t;
}

async function run(
  { host }: Pick<TempWorkspace, 'host'>,
  name = 'test',
  selection?: Selection,
  record?: string,
) {
  const check = findCheck(await discoverChecks(host), name);
  const prepared = await prepareRun(host, check, selection);
  const ran = await host.checks.run(prepared.check, {
    timeoutMs: TIMEOUT_MS,
    signal: new AbortController().signal,
  });
  if (record !== undefined && process.env.REINS_RECORD) {
    const built = ['target/surefire-reports', 'build/test-results/test']
      .filter((folder) => fs.existsSync(join(host.root, folder)))
      .flatMap((folder) => fs.readdirSync(join(host.root, folder)).map((file) => `${folder}/${file}`))
      .filter((path) => path.endsWith('.xml'));
    const file = reportFileOf(prepared.check);
    const recording = JSON.stringify(
      {
        run: ran,
        report: file && fs.readFileSync(file, 'utf8'),
        built: Object.fromEntries(
          built.map((path) => [path, fs.readFileSync(join(host.root, path), 'utf8')]),
        ),
      },
      (_, value: unknown) =>
        typeof value === 'string'
          ? value
              .replace(/<properties>[^]*<\/properties>| hostname="[^"]*"/g, '')
              .replaceAll(host.root, '{root}')
              .replaceAll(TOOLS, '/tools')
          : value,
      2,
    );
    fs.writeFileSync(recordingOf(record), `${recording}\n`);
  }
  const { failures, isComplete } = await prepared.read(ran);
  return {
    ...verdictOf(check, ran),
    isComplete,
    isNarrowed: prepared.isNarrowed,
    failures,
    ids: failures.map(({ id }) => id).sort(),
    messages: Object.fromEntries(failures.map(({ id, message }) => [id, message])),
    command: check.command,
    output: `${prepared.check.command}\n${ran.output}`,
  };
}

for (const [title, { files, first, name, ids }] of Object.entries(RUNNER_PROJECTS)) {
  describe(`the real ${title}`, function () {
    this.timeout(TIMEOUT_MS);
    const source = files[first] as string;
    let t: TempWorkspace;
    let whole: Awaited<ReturnType<typeof run>>;

    before(async function () {
      need(this, title.split(' ')[0]);
      t = await project(files);
      whole = await run(t, 'test', undefined, title);
    });
    afterEach(() => t.write(first, source));

    it('names each failure, past the first red file', () => {
      assert.deepEqual(whole.ids, ids.toSorted(), whole.output);
      assert.ok(whole.isComplete, whole.output);
      assert.match(whole.messages[ids[0]], /caf/);
      assert.match(whole.failures.find(({ id }) => id === ids[0]).detail, /caf/);
    });

    it('runs one file, whose failure is the same though its lines have moved', async () => {
      t.write(first, `\n\n\n${source}`);
      const part = await run(t, 'test', { paths: [first] });
      assert.ok(part.isNarrowed && part.isComplete, part.output);
      assert.deepEqual(part.messages, { [ids[0]]: whole.messages[ids[0]] }, part.output);
    });

    it('runs one test by its name', async () => {
      const part = await run(t, 'test', { name });
      assert.deepEqual(part.messages, { [ids[1]]: whole.messages[ids[1]] }, part.output);
    });

    it('tells a test that fails in a new way', async () => {
      t.write(first, source.replace('cafe', 'coffee'));
      const { messages } = await run(t);
      assert.deepEqual(
        ids.map((id) => messages[id] === whole.messages[id]),
        [false, true],
      );
      assert.match(messages[ids[0]], /c.?offee/);
    });

    it('does not call a run complete in which a file could not be read', async () => {
      t.write(first, `${source}\n)(\n`);
      const broken = await run(t);
      assert.deepEqual([broken.outcome, broken.isComplete], ['failed', false], broken.output);
      assert.ok(
        broken.ids.some((id) => !ids.includes(id)),
        broken.output,
      );
    });

    it('never takes a name that matches nothing for a pass', async () => {
      const { outcome, output } = await run(t, 'test', { name: 'nothing_of_the_kind' });
      assert.equal(outcome, 'no_tests', output);
    });
  });
}

describe('the real linters and formatters', function () {
  this.timeout(TIMEOUT_MS);
  const cargo = RUNNER_PROJECTS.cargo.files['Cargo.toml'];
  const prettier =
    '{ "scripts": { "check:format": "prettier --check *.js", "format": "prettier --write ." } }';
  /** The tool, its check, the project's settings, a file's ending, and a clean and a faulty text. */
  const CASES: [string, string, Files, string, string, string][] = [
    ['mypy', 'typecheck', { 'mypy.ini': '[mypy]\n' }, '.py', 'a: int = 1\n', 'a: int = "1"\n'],
    ['ruff', 'lint', { 'ruff.toml': 'fix = true\n' }, '.py', 'a = 1\n', 'import os\n'],
    ['ruff', 'format', { 'pyproject.toml': '[tool.ruff.format]\n' }, '.py', 'a = 1\n', 'a=1\n'],
    ['black', 'format', { 'pyproject.toml': '[tool.black]\n' }, '.py', 'a = 1\n', 'a=1\n'],
    ['prettier', 'format', { 'package.json': prettier }, '.js', 'a = 1;\n', 'a=1\n'],
    ['deno', 'format', { 'deno.json': '{ "fmt": {} }\n' }, '.js', 'a = 1;\n', 'a=1\n'],
    ['deno', 'lint', { 'deno.json': '{ "lint": {} }\n' }, '.js', 'export {};\n', 'debugger;\n'],
    [
      'go',
      'format',
      { 'go.mod': 'module a\n', '.golangci.yml': 'formatters:\n  enable: [gofmt]\n' },
      '.go',
      'package a\n',
      'package  a\n',
    ],
    [
      'cargo',
      'format',
      {
        'Cargo.toml': `${cargo as string}[lib]\npath = "lib.rs"\n`,
        'lib.rs': 'mod new;\nmod old;\n',
        'rustfmt.toml': '',
      },
      '.rs',
      'fn a() {}\n',
      'fn  a(){}\n',
    ],
  ];
  for (const [tool, check, settings, ending, clean, faulty] of CASES) {
    it(`tell a new fault from an old one, and rewrite nothing: ${tool} ${check}`, async function () {
      need(this, tool);
      const t = await project({ ...settings, [`old${ending}`]: clean, [`new${ending}`]: clean });
      assert.equal((await run(t, check)).outcome, 'passed');
      t.write(`old${ending}`, faulty);
      const before = await run(t, check);
      t.write(`old${ending}`, `\n${faulty}`);
      t.write(`new${ending}`, faulty);
      const after = await run(t, check);
      assert.match(before.ids.join('\n'), /^old\.\w+.*$/, before.output);
      assert.deepEqual(after.ids, [before.ids[0].replace('old.', 'new.'), before.ids[0]], after.output);
      assert.ok(after.isComplete);
      assert.equal(t.read(`new${ending}`), faulty);
    });
  }

  it('give mypy no path where its settings name the files', async function () {
    need(this, 'mypy');
    const t = await project({
      'pyproject.toml': '[tool.mypy]\nfiles = ["src"]\n',
      'src/a.py': '',
      'b.py': 'a: int = ""\n',
    });
    assert.equal((await run(t, 'typecheck')).outcome, 'passed');
  });
});

describe('the real Python', function () {
  this.timeout(TIMEOUT_MS);
  const { files, ids } = RUNNER_PROJECTS.pytest;
  const chosen = ({ host }: TempWorkspace, path: string) => ({
    host: { ...host, checks: { ...host.checks, python: () => Promise.resolve(path) } },
  });
  before(function () {
    need(this, 'pytest');
  });

  it('is the interpreter that the host names', async () => {
    assert.deepEqual((await run(chosen(await tempWorkspace(files), PYTHON))).ids, ids);
  });

  it('has not started where pytest is missing, under a path with a space', async () => {
    const bare = join(tempFolder(), 'my env');
    spawnSync('python3', ['-m', 'venv', '--without-pip', bare]);
    const { outcome } = await run(chosen(await tempWorkspace(files), join(bare, 'bin/python')));
    assert.equal(outcome, 'not_started');
  });

  it('ran no test where there is none yet', async () => {
    assert.equal((await run(await project({ 'pytest.ini': '[pytest]\n', 'a.py': '' }))).outcome, 'no_tests');
  });

  it('is incomplete under -x', async () => {
    const stopped = await run(
      await project({ ...files, 'pyproject.toml': '[tool.pytest.ini_options]\naddopts = "-x"\n' }),
    );
    assert.deepEqual([stopped.ids, stopped.isComplete], [[ids[0]], false]);
  });

  it('runs the tests nearest a change', async () => {
    const t = await project({ ...files, 'slug.py': '' });
    const paths = await nearestTests(t.host, findCheck(await discoverChecks(t.host), 'test'), ['slug.py']);
    assert.deepEqual((await run(t, 'test', { paths })).ids, [ids[0]]);
  });

  it('runs in the conda environment that the project names', async function () {
    need(this, 'micromamba');
    assert.ok(
      succeeds(
        'test -e reins-conda/bin/pytest || micromamba create -y -p ./reins-conda -c conda-forge pytest',
      ),
    );
    const ran = await run(await tempWorkspace({ ...files, 'environment.yml': 'name: reins-conda\n' }));
    assert.match(ran.command, /(?:conda|mamba) run .*reins-conda python -m pytest/);
    assert.deepEqual([ran.ids, ran.isComplete], [ids, true], ran.output);
  });
});
