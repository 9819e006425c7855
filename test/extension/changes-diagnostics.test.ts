/** What the editor adds to the language servers: its TypeScript, its setting and its watchers. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { calling, create, patch } from '../support/scripted';
import { configure, reins, root, until, useModel, writeFiles } from './support';
import { isRunning } from '../support/processes';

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
  /** On a busy machine a cold start outlasts the first review. The server goes on starting, and answers the next. */
  async function reviewOnceStarted(reply: Parameters<typeof review>[0]) {
    const found = await review(reply);
    if (!found.unchecked?.includes('gave no answer')) return found;
    await reins('changes.reject', '');
    return review(reply);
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

  it('keeps Pyright running, and tells it of a file that changes on disk', async () => {
    await writeFiles({ 'lib.py': 'one = 1\n' });
    install('pyright');
    await configure({ repairRounds: 0 });
    const problems = async () => {
      const found = await reviewOnceStarted(calling(create('app.py', 'from lib import two\n')));
      await reins('changes.reject', '');
      assert.equal(found.unchecked, undefined);
      return found.problems;
    };
    assert.match(await problems(), /^app\.py:1: "two" is unknown import symbol/);
    await writeFiles({ 'lib.py': 'two = 2\n' });
    await until(async () => (await problems()) === '');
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
    const found = await reviewOnceStarted(calling(patch('src/sum.ts', 'a + b', 'a + c')));
    assert.deepEqual(found, { problems: "src/sum.ts:3: Cannot find name 'c'.", unchecked: undefined });
    assert.deepEqual(
      vscode.languages.getDiagnostics().filter(([, all]) => all.length > 0),
      [],
    );
  });

  it('says that a server has crashed, and starts none that is turned off', async () => {
    const crashing = { command: [process.execPath, '-e', 'process.exit(3)'], extensions: ['.y'] };
    await configure({ languageServers: { crashing, typescript: false } });
    assert.deepEqual(await review(calling(create('a.y', 'a'), create('a.ts', 'unknown();'))), {
      problems: '',
      unchecked: 'Not checked by the crashing language server: it ended with exit code 3.',
    });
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
