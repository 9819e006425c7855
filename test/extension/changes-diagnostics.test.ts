/** Real language servers, and a scripted model. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { call, calling, create, patch, read } from '../support/scripted';
import { configure, reins, root, until, useModel, writeFiles } from './support';

const LIBRARIES = path.join(__dirname, '..', 'node_modules');
const PROJECT = {
  'tsconfig.json': '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
  'tsconfig.app.json':
    '{ "compilerOptions": { "strict": true, "lib": ["es5"], "module": "preserve", "paths": { "@/*": ["./src/*"] } }, "include": ["src"] }',
  'src/sum.ts':
    "export const old: number = '';\nexport function sum(a: number, b: number) {\n  return a + b;\n}\n",
  'src/use.ts': "import { sum } from './sum';\nsum(1, 2);\n",
};

function install(library: string) {
  fs.mkdirSync(path.join(root, 'node_modules'), { recursive: true });
  fs.symlinkSync(path.join(LIBRARIES, library), path.join(root, 'node_modules', library), 'junction');
}

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe('language servers before a review', function () {
  this.timeout(120_000);
  const model = useModel();

  async function review(...replies: Parameters<typeof model.server.reply>) {
    model.server.reply(...replies).always('Done.');
    await reins('setMode', 'build');
    await reins('prompt', 'Do it.');
    const { question } = await until(async () => (await reins('status')).asking);
    const problems = question.problems?.map(({ path, line, message }) => `${path}:${line}: ${message}`) ?? [];
    return { problems: problems.join('\n'), unchecked: question.unchecked?.join('\n') };
  }
  const told = () =>
    model.server.requests
      .at(-1)!
      .body.messages.map(({ content }) => content)
      .join('\n');

  it("sends a type error back by the editor's own TypeScript, and leaves no trace", async () => {
    await writeFiles(PROJECT);
    const found = await review(
      calling(
        patch('src/sum.ts', 'export const old', '// Sums.\nexport const old'),
        patch('src/sum.ts', 'a + b', 'a + c'),
      ),
      'Done.',
      calling(patch('src/sum.ts', 'a + c', 'b + a')),
    );
    assert.match(told(), /1 new error\.\nsrc\/sum\.ts:4: Cannot find name 'c'/);
    assert.deepEqual(found, { problems: '', unchecked: undefined });
    assert.deepEqual(
      vscode.languages.getDiagnostics().filter(([, all]) => all.length > 0),
      [],
    );
    assert.deepEqual(
      vscode.workspace.textDocuments.filter(
        ({ isDirty, uri }) => isDirty || (uri.scheme === 'file' && uri.path.includes('/src/')),
      ),
      [],
    );
    assert.deepEqual(fs.readdirSync(root).sort(), ['src', 'tsconfig.app.json', 'tsconfig.json']);
    assert.equal(fs.readFileSync(path.join(root, 'src/sum.ts'), 'utf8'), PROJECT['src/sum.ts']);
  });

  it("judges new files as part of their project, by the project's TypeScript, and finds broken importers", async () => {
    await writeFiles(PROJECT);
    install('typescript');
    const { problems } = await review(
      calling(
        create(
          'src/deep/one.ts',
          "import { old } from '@/sum';\nexport const one = old;\nexport const f = (a) => a;\n",
        ),
        patch(
          'src/sum.ts',
          'export function sum(a: number,',
          "export { one } from './deep/one';\nexport function sum(a: string,",
        ),
      ),
    );
    assert.match(
      problems,
      /^src\/deep\/one\.ts:3: .*implicitly.*\nsrc\/use\.ts:2: Argument of type 'number'[^\n]*$/,
    );
  });

  it('finds the import that a move breaks, with no configuration and no types installed', async () => {
    await writeFiles({ 'a.ts': 'export const a = 1;\n', 'b.ts': "export { a } from './a';\n" });
    const { problems } = await review(
      calling(read('a.ts')),
      calling(
        call('move_file', { path: 'a.ts', new_path: 'c.ts' }),
        create(
          'd.ts',
          "import 'node:fs';\nexport { default } from './d.vue';\nimport { join } from 'node:path';\ndescribe(join(process.cwd()));\n",
        ),
      ),
    );
    assert.match(problems, /^b\.ts:1: Cannot find module '\.\/a'[^\n]*$/);
  });

  it('finds Pyright in the workspace, and does not miss a module that the change creates', async () => {
    await writeFiles({ 'app.py': 'old()\n\ndef f():\n    return 1\n' });
    install('pyright');
    const found = await review(
      calling(
        create('helper.py', 'one = 1\n'),
        patch('app.py', 'old()', 'from helper import one\nold()'),
        patch('app.py', 'return 1', 'return two'),
      ),
    );
    assert.deepEqual(found, { problems: 'app.py:5: "two" is not defined', unchecked: undefined });
  });

  it('takes a server from the settings, and one that only publishes', async () => {
    await writeFiles(PROJECT);
    install('typescript');
    const command = [
      process.execPath,
      path.join(LIBRARIES, 'typescript-language-server/lib/cli.mjs'),
      '--stdio',
    ];
    const initializationOptions = { disableAutomaticTypingAcquisition: true };
    await configure({
      repairRounds: 0,
      languageServers: { typescript: { command, extensions: ['ts'], initializationOptions } },
    });
    const found = await review(calling(patch('src/sum.ts', 'a + b', 'a + c')));
    assert.deepEqual(found, { problems: "src/sum.ts:3: Cannot find name 'c'.", unchecked: undefined });
    assert.deepEqual(
      vscode.languages.getDiagnostics().filter(([, all]) => all.length > 0),
      [],
    );
  });

  it('says that a server is missing or has crashed, and rests one that keeps failing', async () => {
    await configure({
      languageServers: {
        missing: { command: [path.join(root, 'no-such-server')], extensions: ['.x'] },
        crashing: { command: [process.execPath, '-e', 'process.exit(3)'], extensions: ['.y'] },
        typescript: false,
      },
    });
    const { problems, unchecked } = await review(
      calling(create('a.x', 'a'), create('a.y', 'a'), create('a.ts', 'unknown();')),
    );
    assert.equal(problems, '');
    assert.match(
      unchecked,
      /missing language server: it could not be started.*\n.*crashing language server: it ended with exit code 3/,
    );
    await reins('changes.reject', '');
    assert.match((await review(calling(create('b.y', 'b')))).unchecked, /exit code 3/);
    await reins('changes.reject', '');
    assert.match((await review(calling(create('c.y', 'c')))).unchecked, /failed twice/);
  });

  it("keeps the model server's key from a language server", async () => {
    const tell = "fs.writeFileSync('env.json', JSON.stringify(process.env))";
    await configure({
      languageServers: { telling: { command: [process.execPath, '-e', tell], extensions: ['.x'] } },
    });
    Object.assign(process.env, { REINS_API_KEY: 'key', REINS_OTHER: 'passed on' });
    try {
      await review(calling(create('a.x', 'a')));
    } finally {
      delete process.env.REINS_API_KEY;
      delete process.env.REINS_OTHER;
    }
    const { REINS_API_KEY, REINS_OTHER } = JSON.parse(fs.readFileSync(path.join(root, 'env.json'), 'utf8'));
    assert.deepEqual([REINS_API_KEY, REINS_OTHER], [undefined, 'passed on']);
  });

  it('stops waiting for a server that hangs on Stop, and ends it when it is no longer wanted', async () => {
    const hang = "fs.writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000)";
    await configure({
      languageServers: { hanging: { command: [process.execPath, '-e', hang], extensions: ['.x'] } },
    });
    model.server.reply(calling(create('a.x', 'a')), 'Done.');
    await reins('setMode', 'build');
    const prompted = reins('prompt', 'Do it.');
    const file = path.join(root, 'pid');
    const pid = await until(() => fs.existsSync(file) && Number(fs.readFileSync(file, 'utf8')));
    await reins('stop');
    await prompted;
    assert.equal((await reins('status')).asking, undefined);
    await configure({ languageServers: undefined });
    await until(() => !isRunning(pid));
  });
});
