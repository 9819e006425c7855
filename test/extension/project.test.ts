import assert from 'node:assert/strict';
import path from 'node:path';
import * as vscode from 'vscode';
import { attempt, configure, reins, root, until, uriOf, useModel, writeFiles } from './support';

const EVERYTHING = {
  command: 'node',
  args: [
    path.join(
      vscode.extensions.getExtension('reins.reins')!.extensionPath,
      'node_modules/@modelcontextprotocol/server-everything/dist/index.js',
    ),
  ],
};

describe('what a project adds', () => {
  const model = useModel();
  const sent = () => model.server.requests.at(-1)!.raw;
  const servers = async () => (await reins('mcp.list')).servers;

  beforeEach(() => void model.server.always('Fine.'));

  it("starts the user's MCP server, and the workspace's only after consent to that command", async () => {
    const settings = vscode.workspace.getConfiguration('reins', uriOf('.'));
    await configure({ 'mcp.servers': { mine: EVERYTHING } });
    await settings.update('mcp.servers', { theirs: EVERYTHING }, vscode.ConfigurationTarget.Workspace);
    try {
      await reins('mcp.setReadOnly', 'mine', 'echo');
      await reins('prompt', 'Hello');
      assert.match(sent(), /echo/);
      const [mine, theirs] = await servers();
      assert.deepEqual([mine.state, theirs.state], ['running', 'needs_consent']);
      assert.match((await attempt('mcp.restart', 'theirs')).failure.cause, /consent/);
      assert.match((await attempt('mcp.allow', 'theirs', mine.name)).failure.cause, /changed/);
      assert.equal((await reins('mcp.allow', 'theirs', theirs.fingerprint)).state, 'running');
      await reins('mcp.deny', 'theirs');
      assert.equal((await servers())[1].state, 'denied');
    } finally {
      await settings.update('mcp.servers', undefined, vscode.ConfigurationTarget.Workspace);
      await configure({ 'mcp.servers': undefined });
    }
    assert.deepEqual(await servers(), []);
  });

  it('loads a skill, and drafts project memory as a change to review', async () => {
    await writeFiles({
      '.agents/skills/release/SKILL.md':
        '---\nname: release\ndescription: Cut a release\n---\nTag it OSPREY.\n',
      'package.json': '{ "name": "kestrel", "description": "Hovers." }',
    });
    await reins('skill.load', 'release');
    await reins('prompt', 'Go on');
    assert.match(sent(), /OSPREY/);
    const { asking } = await reins('memory.draft');
    assert.match(asking.review.files.map(({ after }) => after).join(), /kestrel/);
  });
});

describe('what the editor knows', () => {
  const model = useModel();
  const sent = () => model.server.requests.at(-1)!.raw;

  beforeEach(async () => {
    model.server.always('Fine.');
    await writeFiles({
      'birds.js':
        'export function one() {\n  return "WREN";\n}\n\nexport function two() {\n  return "SWIFT";\n}\n',
    });
  });

  it('tells the search which function "this" is', async () => {
    await configure({ modelPreferences: { mock: { window: 8192, protocol: 'native', help: 'standard' } } });
    await vscode.window.showTextDocument(uriOf('birds.js'), { selection: new vscode.Range(5, 2, 5, 2) });
    await reins('prompt', 'What does this function do?');
    assert.match(model.server.requests[0].raw, /SWIFT/);
  });

  it('finds where a name is defined, inside the folder only', async () => {
    const { editorPort } = await import('../../extension/editor-port');
    const symbol = (name: string, file: string) =>
      new vscode.SymbolInformation(name, 11, '', new vscode.Location(uriOf(file), new vscode.Position(4, 0)));
    const provider = vscode.languages.registerWorkspaceSymbolProvider({
      provideWorkspaceSymbols: () => [
        symbol('heron()', 'birds.js'),
        symbol('heronry', 'birds.js'),
        symbol('heron', '../elsewhere.js'),
      ],
    });
    const found = await editorPort(root).symbols('heron', new AbortController().signal);
    provider.dispose();
    assert.deepEqual(found, [{ path: 'birds.js', line: 5 }]);
  });

  it('offers its quick fixes for the worst problem, and each sends that problem alone', async () => {
    const problems = vscode.languages.createDiagnosticCollection();
    const range = new vscode.Range(1, 2, 1, 8);
    const offered = async () => {
      const all = await vscode.commands.executeCommand<vscode.CodeAction[]>(
        'vscode.executeCodeActionProvider',
        uriOf('birds.js'),
        range,
        'quickfix',
      );
      return all.filter(({ title }) => title.endsWith('with Reins'));
    };
    try {
      await vscode.window.showTextDocument(uriOf('birds.js'));
      problems.set(uriOf('birds.js'), [
        new vscode.Diagnostic(range, 'Too small', vscode.DiagnosticSeverity.Warning),
        new vscode.Diagnostic(range, 'Not a hawk', vscode.DiagnosticSeverity.Error),
      ]);
      await until(async () => (await offered()).length === 3);
      const { command } = (await offered()).find(({ title }) => title.startsWith('Explain'))!;
      await vscode.commands.executeCommand(command!.command, ...command!.arguments!);
      assert.match(model.server.requests[0].raw, /WREN.*birds\.js:2: error: Not a hawk/);
      assert.doesNotMatch(sent(), /Too small/);
      await configure({ quickFixes: false });
      assert.deepEqual(await offered(), []);
    } finally {
      problems.dispose();
    }
  });

  it('reviews a selection with no git, explains a draft, and will not fix one', async () => {
    const finding = { path: 'birds.js', line: 6, problem: 'A swift is no number.' };
    model.server.reply({ calls: [{ name: 'report_finding', arguments: finding }] });
    await vscode.window.showTextDocument(uriOf('birds.js'), { selection: new vscode.Range(4, 0, 7, 0) });
    const { result } = await reins('review');
    assert.deepEqual(result.findings, [{ path: 'birds.js', line: 6, text: finding.problem }]);
    assert.doesNotMatch(sent(), /WREN/);

    const draft = await vscode.workspace.openTextDocument({ content: 'SELECT puffin FROM cliffs' });
    await reins('explain', draft.uri);
    assert.match(sent(), /SELECT puffin/);
    assert.equal((await attempt('fix', draft.uri)).failure.code, 'outside_workspace');
  });
});
