import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { type CodeServer, linkCheckout, startCodeServer } from '../../scripts/editor/code-server';
import { EDITOR_TIMEOUT, openBrowser, prepareEditor, Workbench } from '../support/editor';

describe('the editor that npm start serves', function () {
  this.timeout(EDITOR_TIMEOUT);
  let place: Awaited<ReturnType<typeof prepareEditor>>, server: CodeServer, link: string, token: string;
  before(async () => {
    place = await prepareEditor({ files: { 'a.txt': 'PRIVATE' } });
    await linkCheckout(place.profile);
    server = await startCodeServer(place.profile, { env: { REINS_SHOW_SIDEBAR: '1', ...place.env } });
    link = server.urlOf(place.root);
    token = new URL(link).searchParams.get('token')!;
  });
  after(async () => {
    await server?.stop();
    await place?.remove();
  });

  async function get(route: string, headers = {}) {
    const request = http.get(server.origin + route, { headers, agent: false });
    const [response] = await Promise.race([once(request, 'response'), once(request, 'upgrade')]);
    request.destroy();
    return response as http.IncomingMessage;
  }
  const SOCKET = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
  };

  it('serves nothing without the secret, or with a wrong one', async () => {
    const [cookie] = (await get(`/?token=${token}`)).headers['set-cookie']![0].split(';');
    const file = `/vscode-remote-resource?path=${encodeURIComponent(path.join(place.root, 'a.txt'))}`;
    assert.equal((await get(file, { cookie })).statusCode, 200);
    assert.equal((await get('/', { ...SOCKET, cookie })).statusCode, 101);

    const routes = ['/', '/?token=', `/?token=${token.slice(1)}`, '/healthz', '/_static/package.json', file];
    for (const headers of [{}, { cookie: cookie.slice(0, -1) }, SOCKET])
      for (const route of routes) assert.equal((await get(route, headers)).statusCode, 401, route);
  });

  it('lets a browser in by its private page, and leaves the secret where no other account looks', async () => {
    const { browser, page } = await openBrowser();
    try {
      await page.goto(server.origin);
      await page.getByText('Open the link that "npm start" printed').waitFor();
      const opening = await server.pageFor(link);
      assert.equal(fs.statSync(path.dirname(opening)).mode & 0o077, 0);
      await page.goto(pathToFileURL(opening).href, { waitUntil: 'commit' });
      await new Workbench(page).ready();
      assert.ok(!page.url().includes(token));

      // With `e`, each process's environment is listed too.
      const processes = execFileSync('ps', ['axeww'], { encoding: 'utf8', maxBuffer: 1e8 });
      assert.deepEqual([processes.includes(place.stateDir), processes.includes(token)], [true, false]);
      const stored = fs.readdirSync(path.join(place.profile, 'data'), {
        recursive: true,
        withFileTypes: true,
      });
      for (const entry of stored.filter((each) => each.isFile()))
        assert.ok(!fs.readFileSync(path.join(entry.parentPath, entry.name)).includes(token), entry.name);
    } finally {
      await browser.close();
    }
  });
});
