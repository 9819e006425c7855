import assert from 'node:assert/strict';
import { type Editor, EDITOR_TIMEOUT, startEditor } from '../support/editor';
import { type MockServer, startMockServer } from '../support/mock-server';
import { SidebarPage } from './sidebar-page';

describe('a server with only a cloud model', function () {
  this.timeout(EDITOR_TIMEOUT);
  let server: MockServer;
  let editor: Editor;

  before(async () => {
    server = await startMockServer({ kind: 'ollama', model: 'heron:120b-cloud' });
    editor = await startEditor({
      files: { 'a.js': 'a\n' },
      settings: { 'reins.server.url': server.baseUrl },
      closed: true,
    });
  });
  after(() => Promise.all([editor?.stop(), server?.close()]));

  it('is sent nothing until the user picks that model', async () => {
    const { page, sidebar } = editor;
    await page.locator('.activitybar a[aria-label^="Reins"]').click();
    await sidebar.getByText('has only cloud models').first().waitFor();
    await sidebar.getByRole('button', { name: 'Try again' }).click();
    const choice = sidebar.getByRole('button', { name: /heron:120b-cloud.*Ollama cloud/ });
    await choice.waitFor();
    assert.equal(server.requests.length + server.warmUps.length, 0);
    await choice.click();
    await sidebar.getByText('No model yet').waitFor({ state: 'hidden' });
    server.reply('Hello there.');
    await new SidebarPage(sidebar).send('Hello');
    await sidebar.getByText('Hello there.').first().waitFor();
  });
});
