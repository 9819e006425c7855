import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { startProxy } from '../support/mock-network';
import { startMockServer } from '../support/mock-server';
import { attempt, configure, reins, root, until, useModel, writeFiles } from './support';

describe('a change of settings', () => {
  const model = useModel();

  beforeEach(() => void model.server.always('Fine.'));

  it('reaches the open session, and leaves what was set there alone', async () => {
    await reins('prompt', 'Hello');
    await reins('setTurnBudget', 3);
    await configure({ introspect: true });
    const { settings } = await reins('prompt', 'Again');
    assert.equal(settings.turnBudget, 3);
    assert.match(model.server.requests[1].raw, /"name":"amend"/);
  });

  it("applies a model's preferences to the next request", async () => {
    await reins('prompt', 'Hello');
    await configure({ modelPreferences: { mock: { window: 8192, protocol: 'native', temperature: 0.55 } } });
    await reins('prompt', 'Again');
    assert.equal(model.server.requests[1].body.temperature, 0.55);
  });

  it('hides a new secret from the next read', async () => {
    await writeFiles({ 'salaries.csv': 'ada,9000\n' });
    await reins('prompt', 'Hello');
    await configure({ secrets: ['**/*.csv'] });
    model.server.reply({ calls: [{ name: 'read_file', arguments: { path: 'salaries.csv' } }] });
    await reins('prompt', 'Read it');
    assert.match(model.server.requests[2].raw, /secret/);
    assert.doesNotMatch(model.server.requests[2].raw, /9000/);
  });

  it("follows the editor's proxy to a team's server, and never to a local one", async () => {
    const proxy = await startProxy(model.server.baseUrl);
    const http = vscode.workspace.getConfiguration('http');
    const chats = () => proxy.seen.filter(({ target }) => target.endsWith('/chat/completions'));
    try {
      await http.update('proxy', proxy.url, vscode.ConfigurationTarget.Global);
      await reins('prompt', 'Hello');
      assert.deepEqual(chats(), []);
      await reins('server.connect', 'http://team.invalid/v1', 'mock');
      assert.equal((await reins('prompt', 'Again')).phase, 'done');
      assert.equal(chats()[0].target, 'http://team.invalid/v1/chat/completions');
    } finally {
      await reins('server.connect', model.server.baseUrl, 'mock');
      await http.update('proxy', undefined, vscode.ConfigurationTarget.Global);
      proxy.close();
    }
  });

  it('names a setting whose value is wrong', async () => {
    await configure({ modelPreferences: { mock: { windw: 4096 } } });
    const { failure } = await attempt('prompt', 'Hello');
    assert.match(failure.cause, /reins\.modelPreferences.*windw/);
  });

  it('sends nothing more to the old server while the new one is down', async () => {
    await reins('prompt', 'Hello');
    const next = await startMockServer();
    await next.close();
    await reins('server.connect', next.baseUrl, 'other');
    const { failure } = await attempt('prompt', 'Private');
    assert.equal(/remote window/.test(failure.cure), vscode.env.remoteName !== undefined);
    assert.equal(model.server.requests.length, 1);
  });
});

describe("a server's window", () => {
  const served = { n_ctx: 4096 };
  const props = { status: 200, body: { default_generation_settings: served } };
  const model = useModel({ kind: 'llama.cpp', routes: { 'GET /props': props } });

  beforeEach(() => void model.server.always('Fine.'));

  it('bounds the one in the preferences', async () => {
    assert.equal((await reins('prompt', 'Hello')).settings.model.window, 4096);
  });

  it('bounds that of a session from before the server was restarted', async () => {
    const { id } = await reins('prompt', 'Hello');
    await reins('session.new');
    served.n_ctx = 3072;
    await reins('model.refresh');
    await reins('session.resume', id);
    assert.equal((await reins('prompt', 'Again')).settings.model.window, 3072);
  });
});

describe('an API key', () => {
  const KEY = 'sk-test-4f1c9e7a';
  const model = useModel({ apiKey: KEY });

  beforeEach(() => void model.server.always('Fine.'));

  it('reaches its server, and no log, session or setting', async () => {
    assert.match((await attempt('prompt', 'Hello')).failure.cure, /key/);
    await reins('server.setKey', KEY);
    const { id, phase } = await reins('prompt', 'Hello');
    assert.equal(phase, 'done');
    assert.equal(model.server.requests[0].headers.authorization, `Bearer ${KEY}`);

    // The folder above the workspace holds the editor's profile and logs, and the sessions.
    const written = async () => {
      const entries = await readdir(path.dirname(root), { recursive: true, withFileTypes: true });
      const files = entries
        .filter((entry) => entry.isFile())
        .map((entry) => path.join(entry.parentPath, entry.name));
      return Promise.all(
        files.map(async (file) => ({ file, text: await readFile(file, 'utf8').catch(() => '') })),
      );
    };
    await until(async () =>
      (await written()).some(({ file, text }) => file.endsWith('Reins.log') && text.includes(id)),
    );
    assert.deepEqual(
      (await written()).filter(({ text }) => text.includes(KEY)).map(({ file }) => file),
      [],
    );
  });

  it('is not sent to another server, or after it is cleared', async () => {
    await reins('server.setKey', KEY);
    const other = (await startMockServer()).always('Fine.');
    try {
      await reins('server.connect', other.baseUrl);
      await reins('prompt', 'Hello');
      assert.doesNotMatch(JSON.stringify(other.traffic.map(({ headers }) => headers)), new RegExp(KEY));
    } finally {
      await other.close();
    }
    await reins('server.connect', model.server.baseUrl, 'mock');
    await reins('server.clearKey');
    assert.match((await attempt('prompt', 'Again')).failure.cure, /key/);
  });
});
