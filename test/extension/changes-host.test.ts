/** The editor's ports: the contract and the safety suite that the terminal's pass, and what only an editor has. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { discoverChecks } from '../../core/changes/checks';
import { createNodeHost } from '../../core/workspace/node-host';
import { openWorkspace } from '../../core/workspace/workspace';
import { editorChecks, editorFiles } from '../../extension/changes';
import { change, failsWith } from '../support/edits';
import {
  assertCancelEndsTree,
  checksContract,
  filesContract,
  type HostUnderTest,
  nodeCheck,
  runOptions,
  stageOn,
  STUBBORN_TREE,
} from '../support/host-contract';
import { safetySuite } from '../support/safety-suite';
import { tempFolder } from '../support/temp-workspace';
import { root, until, writeFiles } from './support';

const [workspaceFolder] = vscode.workspace.workspaceFolders!;

async function hostIn(folder: string) {
  const host = await createNodeHost(folder);
  const checks = editorChecks({ ...workspaceFolder, uri: vscode.Uri.file(folder) });
  return { host: { ...host, files: editorFiles(host.root), checks }, stateDir: tempFolder() };
}

// A folder for each test, as the editor keeps the buffers of earlier ones.
const subject: HostUnderTest = {
  checkout: vscode.extensions.getExtension('reins.reins')!.extensionPath,
  open: () => hostIn(fs.mkdtempSync(path.join(root, 'case-'))),
};

const TIDYING = {
  'editor.formatOnSave': true,
  'files.trimTrailingWhitespace': true,
  'files.insertFinalNewline': true,
  'files.trimFinalNewlines': true,
};

/** The settings hold for the suite. With them comes a formatter that nobody could overlook. */
function withSettings(settings: Record<string, unknown>) {
  let formatter: vscode.Disposable;
  const configuration = () => vscode.workspace.getConfiguration();
  const earlier = Object.keys(settings).map(
    (name) => [name, configuration().inspect(name)?.globalValue] as const,
  );
  const set = async (entries: (readonly [string, unknown])[]) => {
    for (const [name, value] of entries) await configuration().update(name, value, true);
  };
  before(async () => {
    formatter = vscode.languages.registerDocumentFormattingEditProvider('plaintext', {
      provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(0, 0), 'FORMATTED')],
    });
    await set(Object.entries(settings));
  });
  after(async () => {
    formatter.dispose();
    await set(earlier);
  });
}

async function type(file: string, text: string) {
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), text));
  await until(() => vscode.window.tabGroups.activeTabGroup.activeTab?.isDirty);
  return editor.document;
}

const show = (file: string) => vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
const tabs = () =>
  vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .map((tab) => `${tab.isActive ? '>' : ''}${tab.label}`);

describe("the editor's host", () => {
  afterEach(async () => {
    for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
      await vscode.window.showTextDocument(document);
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    }
    if (tabs().length > 0) await vscode.commands.executeCommand('workbench.action.closeAllEditors');
  });
  after(() => {
    for (const terminal of vscode.window.terminals) terminal.dispose();
    for (const name of fs.readdirSync(root))
      fs.rmSync(path.join(root, name), { recursive: true, force: true });
  });

  describe('files, with every tidying on save', () => {
    withSettings(TIDYING);
    filesContract(subject);

    it('is tested where an ordinary save does tidy', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a  ' });
      await (await type(t.path('a.txt'), 'b')).save();
      assert.equal(t.read('a.txt'), 'FORMATTEDba\n');
    });

    it('edits the buffers of a set as one step, which one Undo takes back', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n' });
      const editors = [await show(t.path('a.txt')), await show(t.path('b.txt'))];
      await t.apply(change('a.txt', 'a\n', 'A\n'), change('b.txt', 'b\n', 'B\n'));
      const texts = () => editors.map(({ document }) => document.getText()).join('');
      assert.equal(texts(), 'A\nB\n');
      await show(t.path('a.txt'));
      await vscode.commands.executeCommand('undo');
      await until(() => texts() === 'a\nb\n');
    });

    it('leaves the tabs and the cursor as they were', async () => {
      const t = await stageOn(subject, {
        'a.txt': '1\n2\n3\n',
        'b.txt': 'b\n',
        'c.txt': 'c\n',
        'mine.txt': '',
      });
      (await show(t.path('a.txt'))).selection = new vscode.Selection(1, 1, 1, 1);
      await show(t.path('mine.txt'));
      await t.apply(
        change('a.txt', '1\n2\n3\n', 'x\n2\ny\n'),
        change('b.txt', 'b\n', 'B\n'),
        change('c.txt', 'c\n', 'C\n'),
      );
      await until(() => String(tabs()) === 'a.txt,>mine.txt');
      const { active } = (await show(t.path('a.txt'))).selection;
      assert.deepEqual([active.line, active.character], [1, 1]);
    });

    it('edits the buffer of a file that was opened through a link', async () => {
      const t = await stageOn(subject, { 'real/a.txt': 'a\n' });
      fs.symlinkSync(t.path('real'), t.path('link'), 'junction');
      const { document } = await show(t.path('link/a.txt'));
      await t.apply(change('real/a.txt', 'a\n', 'A\n'));
      assert.deepEqual([t.read('real/a.txt'), document.getText(), tabs()], ['A\n', 'A\n', ['>a.txt']]);
    });

    it('switches no tab under somebody who is typing, and saves none of their work', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'mine.txt': 'mine\n' });
      const mine = await type(t.path('mine.txt'), 'unsaved ');
      const switches: unknown[] = [];
      const listener = vscode.window.onDidChangeActiveTextEditor((editor) => switches.push(editor));
      await t.apply(change('a.txt', 'a\n', 'A\n')).finally(() => listener.dispose());
      assert.deepEqual(
        [t.read('a.txt'), t.read('mine.txt'), mine.isDirty, switches],
        ['A\n', 'mine\n', true, []],
      );
    });

    it('neither overwrites nor saves a target with unsaved edits', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n' });
      const document = await type(t.path('b.txt'), 'mine ');
      for (const bytes of [Buffer.from('B\n'), null]) {
        const writes = [
          { path: 'a.txt', bytes: Buffer.from('A\n') },
          { path: 'b.txt', bytes },
        ];
        await assert.rejects(t.host.files.write(writes), failsWith('conflict'));
      }
      assert.deepEqual([t.read('a.txt'), t.read('b.txt'), document.getText()], ['a\n', 'b\n', 'mine b\n']);
    });

    it('keeps what the user types into a target during the write, and rolls the rest back', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n' });
      const b = await vscode.workspace.openTextDocument(t.path('b.txt'));
      const listener = vscode.workspace.onDidSaveTextDocument(() => {
        listener.dispose();
        const typing = new vscode.WorkspaceEdit();
        typing.insert(b.uri, new vscode.Position(0, 0), 'mine ');
        void vscode.workspace.applyEdit(typing);
      });
      await assert.rejects(
        t.apply(change('a.txt', 'a\n', 'A\n'), change('b.txt', 'b\n', 'B\n')),
        failsWith('apply_failed'),
      );
      assert.deepEqual([t.read('a.txt'), t.read('b.txt'), b.getText()], ['a\n', 'b\n', 'mine B\n']);
    });

    it('leaves no dirty buffer when a save fails part-way', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
      const listener = vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.fsPath !== t.path('b.txt')) return;
        listener.dispose();
        t.write('b.txt', 'a newer file, which the editor will not save over\n');
      });
      const set = ['a', 'b', 'c'].map((name) => change(`${name}.txt`, `${name}\n`, 'new\n'));
      await assert.rejects(t.apply(...set), failsWith('apply_failed'));
      assert.deepEqual(t.listing().map(t.read), ['a\n', 'b\n', 'c\n']);
      assert.deepEqual([[...t.host.files.unsaved()], tabs()], [[], []]);
    });

    for (const [what, content] of Object.entries({
      'untidy text': Buffer.from('a  \n\n\n'),
      'mixed line ends': Buffer.from('a\r\nb\nc\r\n'),
      'UTF-8 with a mark': Buffer.from('\ufeffa'),
      'UTF-16 without a mark': Buffer.from('one two three\n', 'utf16le'),
    })) {
      it(`saves a buffer as the workspace read it: ${what}`, async () => {
        const t = await stageOn(subject, { 'a.txt': content, 'other.txt': 'other' });
        await type(t.path('a.txt'), 'é ');
        await type(t.path('other.txt'), 'mine ');
        const { bytes, origin } = (await openWorkspace(t.host).read('a.txt'))!;
        await t.host.files.save(['a.txt']);
        assert.deepEqual([t.bytes('a.txt'), origin], [Buffer.from(bytes), 'buffer']);
        assert.deepEqual([...t.host.files.unsaved().keys()], ['other.txt']);
      });
    }

    it('does not save a buffer that was opened in the wrong encoding', async () => {
      const content = Buffer.from('Preço = 1\n', 'latin1');
      const t = await stageOn(subject, { 'a.txt': content });
      await type(t.path('a.txt'), '// ');
      await assert.rejects(t.host.files.save(['a.txt']), /wrong encoding/);
      assert.deepEqual(t.bytes('a.txt'), content);
    });

    it('does not save a buffer over a file that changed under it', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n' });
      const document = await type(t.path('a.txt'), 'mine ');
      t.write('a.txt', 'newer on disk\n');
      await assert.rejects(t.host.files.save(['a.txt']), failsWith('conflict'));
      assert.deepEqual([t.read('a.txt'), document.getText()], ['newer on disk\n', 'mine a\n']);
    });
  });

  for (const autoSave of ['afterDelay', 'onFocusChange']) {
    describe(`files, with auto-save ${autoSave}`, () => {
      withSettings({ ...TIDYING, 'files.autoSave': autoSave, 'files.autoSaveDelay': 1 });

      it('writes exactly the bytes given, and the open buffer follows', async () => {
        const t = await stageOn(subject, { 'a.txt': 'a  ', 'b.txt': 'b  ' });
        const { document } = await show(t.path('a.txt'));
        await t.apply(change('a.txt', 'a  ', 'A   '), change('b.txt', 'b  ', 'B   '));
        await until(() => document.getText() === 'A   ');
        assert.deepEqual([t.read('a.txt'), t.read('b.txt'), document.isDirty], ['A   ', 'B   ', false]);
      });
    });
  }

  describe('files that the editor has as read-only', () => {
    withSettings({ 'files.readonlyInclude': { '**/locked.txt': true } });

    it('fails the set, and leaves every buffer as its file is', async () => {
      const t = await stageOn(subject, { 'a.txt': 'a\n', 'locked.txt': 'b\n' });
      await assert.rejects(
        t.apply(change('a.txt', 'a\n', 'A\n'), change('locked.txt', 'b\n', 'B\n')),
        /read-only/,
      );
      assert.deepEqual([t.listing().map(t.read), [...t.host.files.unsaved()]], [['a\n', 'b\n'], []]);
      assert.equal((await vscode.workspace.openTextDocument(t.path('locked.txt'))).getText(), 'b\n');
    });
  });

  describe('checks', () => {
    checksContract(subject);

    it('shows a check as a task that ends with its exit code', async () => {
      const { host } = await stageOn(subject);
      const ends: unknown[] = [];
      const listener = vscode.tasks.onDidEndTaskProcess(({ execution: { task }, exitCode }) => {
        if (task.name === 'shown') ends.push([task.source, exitCode]);
      });
      await host.checks.run(nodeCheck('process.exit(4)', { name: 'shown' }), runOptions());
      await until(() => ends.length).finally(() => listener.dispose());
      assert.deepEqual(ends, [['Reins', 4]]);
    });

    it('is cancelled by ending its task', async () => {
      const { host } = await stageOn(subject);
      const run = host.checks.run(nodeCheck('setTimeout(() => {}, 60000)', { name: 'slow' }), runOptions());
      await until(() => vscode.window.terminals.some(({ name }) => name.includes('slow')));
      (await until(() => vscode.tasks.taskExecutions.find(({ task }) => task.name === 'slow'))).terminate();
      assert.equal((await run).outcome, 'cancelled');
    });
  });

  describe('entries of tasks.json', () => {
    const node = (label: string, script: string, more = {}) => ({
      label,
      type: 'process',
      command: 'node',
      args: ['-e', script],
      ...more,
    });
    const TASKS = [
      {
        label: 'test',
        type: 'shell',
        command: 'node say.js "${workspaceFolder}"',
        options: { env: { WORD: 'green' } },
      },
      node('lint', 'console.error("a.js:1 bad"); process.exit(2)', { presentation: { close: true } }),
      node('typecheck', '', { group: 'build' }),
      node('test slowly', 'setTimeout(() => {}, 60000)'),
      node('test after lint', 'console.log("never")', { dependsOn: 'lint' }),
      { label: 'test tree', type: 'shell', command: 'node tree.js' },
      { label: 'test missing', type: 'process', command: 'reins-no-such-program' },
      node('test forever', '', { isBackground: true }),
      node('deploy', ''),
    ];
    let host: Awaited<ReturnType<typeof hostIn>>['host'];
    let started: string[];
    let listener: vscode.Disposable;
    const check = async (name: string) => (await discoverChecks(host)).find((each) => each.name === name)!;
    const run = async (name: string, more = {}) => host.checks.run(await check(name), runOptions(more));

    before(async () => {
      await writeFiles({
        '.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: TASKS }),
        'say.js': 'console.log(process.env.WORD, process.argv[2])',
        'tree.js': STUBBORN_TREE,
      });
      await until(async () => (await vscode.tasks.fetchTasks()).some(({ name }) => name === 'deploy'));
      ({ host } = await hostIn(root));
      listener = vscode.tasks.onDidStartTask(({ execution: { task } }) =>
        started.push(`${task.source}: ${task.name}`),
      );
    });
    beforeEach(() => (started = []));
    after(() => listener.dispose());

    it('offers those that check something, and end', async () => {
      const names = (await host.checks.own()).map(({ task }) => task);
      assert.deepEqual(
        names,
        TASKS.slice(0, -2).map(({ label }) => label),
      );
    });

    it('runs one as itself, with its output and exit code', async () => {
      for (let again = 0; again < 2; again++) {
        const { output, ...rest } = await run('test');
        assert.deepEqual([output.trim(), rest], [`green ${root}`, { outcome: 'passed', exitCode: 0 }]);
      }
      assert.deepEqual(started, ['Workspace: test', 'Workspace: test']);
    });

    it('has the output of one whose terminal closes', async () => {
      const { output, ...rest } = await run('lint');
      assert.deepEqual([output.trim(), rest], ['a.js:1 bad', { outcome: 'failed', exitCode: 2 }]);
    });

    it('fails one whose dependency fails', async () => {
      assert.deepEqual(await run('test after lint'), {
        outcome: 'failed',
        exitCode: 2,
        output: 'a.js:1 bad\n',
      });
    });

    it('says that a missing program could not start', async () => {
      assert.equal((await run('test missing')).outcome, 'not_started');
    });

    for (const [when, timeoutMs] of [
      ['while it runs', 5000],
      ['while it is being launched', 1],
    ] as const) {
      it(`stops one at its time limit, ${when}`, async () => {
        assert.equal((await run('test slowly', { timeoutMs })).outcome, 'timed_out');
        await until(() => started.length > 0);
        await until(() => !vscode.tasks.taskExecutions.some(({ task }) => task.name === 'test slowly'));
      });
    }

    it('ends the whole process tree on a cancel', async () => {
      await assertCancelEndsTree(host, await check('test tree'));
    });

    it("runs without saving the user's edits", async () => {
      const t = await stageOn(subject, { 'mine.txt': 'mine' });
      const document = await type(t.path('mine.txt'), 'unsaved ');
      assert.equal((await run('test')).output, `green ${root}\n`);
      await until(() => vscode.window.terminals.some(({ name }) => name === 'Reins: test'));
      assert.deepEqual([t.read('mine.txt'), document.isDirty, started], ['mine', true, []]);
    });
  });

  describe('under the safety suite', () => {
    withSettings(TIDYING);
    safetySuite((files) => stageOn(subject, files));
  });
});
