import assert from 'node:assert/strict';
import { EDITOR_TIMEOUT } from '../support/editor';
import { PROJECT, read } from './project';
import { SidebarPage, type Stage, withSidebar } from './sidebar-page';

describe('the context inspector', function () {
  this.timeout(EDITOR_TIMEOUT);
  let editor: Stage['editor'], server: Stage['server'], sidebar: Stage['sidebar'];
  withSidebar(PROJECT, (stage) => ({ editor, server, sidebar } = stage));

  beforeEach(async () => {
    server
      .always('Noted.')
      .reply(
        { calls: [read('src/colours.js'), read('src/shapes.js')] },
        { text: 'Both read.', usage: { promptTokens: 555 } },
      );
    await sidebar.ask('Hello');
    await sidebar.open('Context');
  });

  const result = (name, page = sidebar) => page.item(name).filter({ hasText: 'Result' });
  const act = (name) => sidebar.region('Selection').getByRole('button', { name, exact: true }).click();
  const shown = (text) =>
    editor.page.locator('.editor-instance .view-lines').getByText(text).first().waitFor();

  async function apply(action, name) {
    await result(name).locator('.item-label').click();
    await act(action);
  }

  /** What the server is sent for one more prompt. */
  async function nextRequest() {
    await sidebar.ask('Go on');
    await sidebar.open('Context');
    return server.requests.at(-1).raw;
  }

  it('lists the system prompt, the tools and each result, with costs that add up', async () => {
    await sidebar.item('System ·').waitFor();
    await sidebar.item('search_text').waitFor();
    await sidebar.region('Requests').getByText('555').waitFor();
    const costs = await sidebar.frame
      .locator('.item-cost')
      .evaluateAll((cells) => cells.map((cell) => parseInt(cell.ariaLabel)));
    const total = await sidebar.frame.getByRole('meter').getAttribute('aria-valuenow');
    assert.equal(
      costs.reduce((sum, cost) => sum + cost),
      Number(total),
    );
  });

  it('elides a result to a marker, shows the cache break, and restores it', async () => {
    await apply('Elide', 'colours');
    await result('colours').getByText('elided by you').waitFor();
    await sidebar.frame.getByRole('row', { name: /Cache breaks here.*re-reads \d+ tokens/ }).waitFor();
    const elided = await nextRequest();
    assert.doesNotMatch(elided, /VERMILION/);
    assert.match(elided, /colours\.js/);

    await apply('Restore', 'colours');
    assert.match(await nextRequest(), /VERMILION/);
  });

  it('excludes several results with their calls, and undoes and redoes that as one', async () => {
    await result('colours').locator('.item-label').click();
    await result('shapes').locator('.item-box').click();
    await act('Exclude');
    assert.doesNotMatch(await nextRequest(), /colours\.js|shapes\.js/);

    await sidebar.button('Undo').click();
    assert.match(await nextRequest(), /VERMILION.*ELLIPSOID/);
    await sidebar.button('Redo').click();
    assert.doesNotMatch(await nextRequest(), /VERMILION|ELLIPSOID/);
  });

  it('pins and unpins', async () => {
    const pin = result('colours').getByRole('img', { name: 'Pinned' });
    await apply('Pin', 'colours');
    await pin.waitFor();
    await act('Unpin');
    await pin.waitFor({ state: 'detached' });
  });

  it('sends a revision and notes', async () => {
    await apply('Revise', 'colours');
    assert.match(await sidebar.frame.getByRole('textbox', { name: 'Content' }).inputValue(), /VERMILION/);
    await sidebar.answer('Content', 'It is OCHRE.', 'Save');
    await apply('Note', 'shapes');
    await sidebar.answer(/sent with it/, 'Out of date', 'Save');
    await sidebar.button('Add a note').click();
    await sidebar.answer('A note to the model', 'Be brief', 'Add');

    const request = await nextRequest();
    assert.doesNotMatch(request, /VERMILION/);
    assert.match(request, /It is OCHRE\..*Out of date.*Be brief/);
  });

  it('adds a file', async () => {
    await sidebar.button('Add to the context').click();
    await editor.pick('File…');
    await editor.pick('src/slugify.js');
    await sidebar.item('slugify.js').waitFor();
    assert.match(await nextRequest(), /KEBAB/);
  });

  it('drops a tool by its switch, and restores it by a slash command', async () => {
    await sidebar.button(/^Tools/).click();
    await sidebar.frame.getByRole('switch', { name: 'search_text' }).click();
    await sidebar.item('search_text').getByText('excluded by you').waitFor();
    assert.doesNotMatch(await nextRequest(), /"name":"search_text"/);

    await sidebar.open('Chat');
    await sidebar.send('/tools restore search_text');
    assert.match(await nextRequest(), /"name":"search_text"/);
  });

  it('opens an item, the next request and its diff', async () => {
    await apply('Open', 'colours');
    await shown('VERMILION');
    await sidebar.button('Show next request').click();
    await shown('"messages"');
    await sidebar.button('Diff against the last request').click();
    await editor.page
      .locator('.monaco-diff-editor .editor.modified')
      .getByText(/Both\sread/)
      .waitFor();
    await editor.command('View: Close All Editors');
  });

  it('opens a past request from the timeline, and forks from before a later prompt', async () => {
    await sidebar.ask('A wrong turn');
    await sidebar.open('Timeline');
    await sidebar
      .button(/^Open the request/)
      .first()
      .click();
    await shown('"messages"');

    const ends = sidebar.frame.getByRole('listitem').filter({ hasText: 'task ended' });
    await ends.nth(1).getByRole('button', { name: /^Fork/ }).click();
    await sidebar.frame.getByText('A wrong turn').first().waitFor({ state: 'detached' });
    const request = await nextRequest();
    assert.match(request, /Both read/);
    assert.doesNotMatch(request, /A wrong turn/);
  });

  it('amends from its editor tab, and the sidebar follows', async () => {
    await editor.command('Reins: Open Context Inspector');
    const row = result('shapes', new SidebarPage(editor.inspector));
    await row.hover();
    await row.getByRole('button', { name: 'Exclude' }).click();
    await result('shapes').getByText('excluded by you').waitFor();
    assert.doesNotMatch(await nextRequest(), /ELLIPSOID/);
  });
});
