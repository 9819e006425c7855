import assert from 'node:assert/strict';
import type { Browser } from 'playwright-core';
import { launchBrowser, openPage, type WebviewPage } from './page';

/** Gives each test of the suite a fresh page, and fails the test if the page throws or fetches anything. */
export function withPage(receive: (view: WebviewPage) => void) {
  let browser: Browser;
  let view: WebviewPage;
  before(async function () {
    this.timeout(120_000);
    browser = await launchBrowser();
  });
  beforeEach(async () => receive((view = await openPage(browser))));
  afterEach(async () => {
    await view.page.close();
    assert.deepEqual(view.errors, []);
    assert.deepEqual(view.foreign, []);
  });
  after(() => browser?.close());
}
