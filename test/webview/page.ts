/** The built page in a plain browser, with the test in the extension's place. */
import path from 'node:path';
import { type Browser, chromium as playwright } from 'playwright-core';
import type { TranscriptRow } from '../../core/internal';
import { build, ROOT } from '../../scripts/build';
import { chromium } from '../../scripts/editor/programs';
import type { FromWebview, Surface, ToWebview, ViewState } from '../../webview/messages';

/** Never contacted: every request is answered, or refused, inside the browser. */
const ORIGIN = 'http://reins.invalid';

const EDITOR_API = `
  window.posted = [];
  window.acquireVsCodeApi = () => ({
    postMessage: (message) => posted.push(JSON.parse(JSON.stringify(message))),
    getState: () => JSON.parse(sessionStorage.state ?? '{}'),
    setState: (state) => (sessionStorage.state = JSON.stringify(state)),
  });`;

export async function launchBrowser(): Promise<Browser> {
  await build(['webview']);
  return playwright.launch({ executablePath: chromium() });
}

/** It has no content security policy, so that a test shows what the page holds back by itself. */
export async function openPage(browser: Browser, surface: Surface = 'sidebar', width = 360, height = 800) {
  const page = await browser.newPage({ viewport: { width, height } });
  const foreign: string[] = [];
  const errors: Error[] = [];
  page.setDefaultTimeout(20_000);
  page.on('pageerror', (error) => errors.push(error));
  await page.route('**', (route) => {
    const url = new URL(route.request().url());
    if (url.href === `${ORIGIN}/`) {
      const head =
        '<meta charset="utf-8"><link rel="stylesheet" href="webview.css"><script defer src="webview.js"></script>';
      return route.fulfill({
        contentType: 'text/html',
        body: `<!doctype html>${head}<body data-surface="${surface}">`,
      });
    }
    if (url.origin === ORIGIN && /^\/(webview\.(js|css)|codicon\.ttf)$/.test(url.pathname))
      return route.fulfill({ path: path.join(ROOT, 'dist', url.pathname) });
    foreign.push(url.href);
    return route.abort();
  });
  await page.addInitScript(EDITOR_API);
  await page.goto(ORIGIN);

  /** Returns once the page has drawn it. */
  const push = (message: ToWebview) =>
    page.evaluate(async (data) => {
      dispatchEvent(new MessageEvent('message', { data }));
      await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    }, message);

  return {
    page,
    foreign,
    errors,
    push,
    show: ({ rows = [], ...state }: Partial<ViewState> & { rows?: TranscriptRow[] }) =>
      push({ type: 'state', setup: { kind: 'ready' }, ...state, rows: { keep: 0, append: rows } }),
    button: (name: string) => page.getByRole('button', { name, exact: true }),
    /** The messages of one type that the page has sent. */
    posted: async <Type extends FromWebview['type']>(type: Type) =>
      (await page.evaluate<FromWebview[]>('posted')).filter(
        (message) => message.type === type,
      ) as (FromWebview & { type: Type })[],
  };
}

export type WebviewPage = Awaited<ReturnType<typeof openPage>>;
