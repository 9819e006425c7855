/** Real language servers, as the terminal and the library have them. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { contentOf } from '../../../../core/changes/content';
import { diagnose } from '../../../../core/changes/diagnostics';
import { LanguageServerPool, type PoolOptions } from '../../../../core/changes/diagnostics/pool';
import { describeProblem } from '../../../../core/changes/diagnostics/problem';
import { ROOT } from '../../../../scripts/build';
import { built } from '../../../support/built';
import { until } from '../../../support/mcp';
import { type Files, tempWorkspace } from '../../../support/temp-workspace';
import { isRunning } from '../../../support/processes';

const PROJECT = {
  'tsconfig.json': '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
  'tsconfig.app.json':
    '{ "compilerOptions": { "strict": true, "lib": ["es5"], "module": "preserve", "paths": { "@/*": ["./src/*"] } }, "include": ["src"] }',
  'src/sum.ts':
    "export const old: number = '';\nexport function sum(a: number, b: number) {\n  return a + b;\n}\n",
  'src/use.ts': "import { sum } from './sum';\nsum(1, 2);\n",
};

const HANG = "fs.writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)";

/** A server for `.x` files that is this Node script. */
const scripted = (script: string) => ({
  configured: () => ({ x: { command: [process.execPath, '-e', script], extensions: ['.x'] } }),
});

describe('language servers', function () {
  this.timeout(120_000);
  const pools: LanguageServerPool[] = [];
  before(() => built('typescript'));
  afterEach(() => pools.splice(0).forEach((pool) => pool.stop()));

  async function start(files: Files, options?: Partial<PoolOptions>) {
    const t = await tempWorkspace(files);
    const servers = new LanguageServerPool({ root: t.root, ...options });
    pools.push(servers);
    return {
      ...t,
      servers,
      install: (library: string, above = '.') =>
        t.link(`${above}/node_modules/${library}`, join(ROOT, 'node_modules', library)),
      async pid() {
        await until(() => t.exists('pid') && t.read('pid'));
        return Number(t.read('pid'));
      },
      /** What is said of a change to these texts. `null` deletes. */
      async check(texts: Record<string, string | null>, timeoutMs = 100_000) {
        const changes = Object.entries(texts).map(([path, text]) => ({
          path,
          before: contentOf(t.exists(path) ? t.bytes(path) : null),
          after: contentOf(text === null ? null : Buffer.from(text)),
        }));
        const { signal } = new AbortController();
        const found = await diagnose(changes, { workspace: t.open(), servers, signal, timeoutMs });
        return [...found.problems.map(describeProblem), ...found.unchecked].join('\n');
      },
    };
  }

  it("judges new files as part of their project, by the project's TypeScript, and finds broken importers", async () => {
    const t = await start(PROJECT, { compiler: 'no-such-compiler' });
    t.install('typescript', '..');
    assert.match(
      await t.check({
        'src/deep/one.ts':
          "import { old } from '@/sum';\nexport const one = old;\nexport const f = (a) => a;\n",
        'src/sum.ts': `export { one } from './deep/one';\n${PROJECT['src/sum.ts'].replace('a: number', 'a: string')}`,
      }),
      /^src\/deep\/one\.ts:3: .*implicitly.*\nsrc\/use\.ts:2: Argument of type 'number'[^\n]*$/,
    );
  });

  it('finds the import that a move breaks, with no configuration, types or compiler installed', async () => {
    const t = await start({ 'a.ts': 'export const a = 1;\n', 'b.ts': "export { a } from './a';\n" });
    assert.match(
      await t.check({
        'a.ts': null,
        'c.ts': t.read('a.ts'),
        'd.ts':
          "import 'node:fs';\nexport { default } from './d.vue';\nimport { join } from 'node:path';\ndescribe(join(process.cwd()));\n",
      }),
      /^b\.ts:1: Cannot find module '\.\/a'[^\n]*$/,
    );
  });

  it('has no server for JavaScript without types, nor any in an untrusted folder', async () => {
    const t = await start({});
    assert.equal(t.servers.serverFor('a.js'), undefined);
    t.write('jsconfig.json', '{}');
    assert.equal(t.servers.serverFor('a.js')?.name, 'TypeScript');
    assert.equal((await start(PROJECT, { isTrusted: () => false })).servers.serverFor('a.ts'), undefined);
  });

  it('finds Pyright in the workspace, and misses no module that the change creates or the disk has gained', async () => {
    const t = await start({ 'app é#1.py': 'old()\n', 'lib.py': 'one = 1\n' });
    t.install('pyright');
    const texts = {
      'helper.py': 'it = 1\n',
      'app é#1.py': 'from helper import it\nfrom lib import two\nold()\n',
    };
    assert.equal(await t.check(texts), 'app é#1.py:2: "two" is unknown import symbol');
    t.write('lib.py', 'two = 2\n');
    assert.equal(await t.check(texts), '');
  });

  it('takes a server that the host names, and one that only publishes', async () => {
    const typescript = {
      command: [
        process.execPath,
        join(ROOT, 'node_modules/typescript-language-server/lib/cli.mjs'),
        '--stdio',
      ],
      extensions: ['.ts'],
      initializationOptions: { disableAutomaticTypingAcquisition: true },
    };
    const t = await start(PROJECT, { configured: () => ({ typescript }) });
    t.install('typescript');
    const sum = PROJECT['src/sum.ts'].replace('a + b', 'a + c');
    assert.equal(await t.check({ 'src/sum.ts': sum }), "src/sum.ts:3: Cannot find name 'c'.");
  });

  it('says that a server is missing or has crashed, and rests one that keeps failing', async () => {
    const missing = { command: [join(ROOT, 'no-such-server')], extensions: ['.y'] };
    const { x } = scripted('process.exit(3)').configured();
    const t = await start({}, { configured: () => ({ missing, x, typescript: false }) });
    assert.match(
      await t.check({ 'a.y': 'a', 'a.x': 'a', 'a.ts': 'unknown();' }),
      /^.*missing language server: it could not be started.*\n.*x language server: it ended with exit code 3\.$/,
    );
    assert.match(await t.check({ 'a.x': 'a' }), /exit code 3/);
    assert.match(await t.check({ 'a.x': 'a' }), /failed twice/);
  });

  it('gives up on a server that does not speak the protocol', async () => {
    const t = await start({}, scripted(`console.log('Usage: x\\r\\n\\r\\n'); ${HANG}`));
    assert.match(
      await t.check({ 'a.x': 'a' }, 1500),
      /^Not checked by the x language server: it gave no answer/,
    );
  });

  it('ends a server that hangs when the pool stops, and starts none that was about to', async () => {
    const t = await start({}, scripted(HANG));
    const checked = t.check({ 'a.x': 'a' });
    const pid = await t.pid();
    t.servers.stop();
    assert.match(await checked, /^Not checked by the x language server/);
    await until(() => !isRunning(pid));

    const asked = t.servers.serverFor('a.x')!.errorsIn([], new AbortController().signal);
    t.servers.stop();
    await assert.rejects(asked, /it was stopped/);
  });

  it("keeps the model server's key from a language server", async () => {
    const t = await start({}, scripted("fs.writeFileSync('env.json', JSON.stringify(process.env))"));
    Object.assign(process.env, { REINS_API_KEY: 'key', REINS_OTHER: 'passed on' });
    try {
      await t.check({ 'a.x': 'a' });
    } finally {
      delete process.env.REINS_API_KEY;
      delete process.env.REINS_OTHER;
    }
    const { REINS_API_KEY, REINS_OTHER } = JSON.parse(t.read('env.json'));
    assert.deepEqual([REINS_API_KEY, REINS_OTHER], [undefined, 'passed on']);
  });
});
