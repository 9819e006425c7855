/**
 * From an amend to the inspector's next frame, on a real session of 2,000 items (or the number given).
 * It is timed in two halves: the core records the amend and makes the views that the extension sends;
 * then the built page, in headless Chromium, parses that message and draws it. The editor's own
 * relay between the two is not included.
 */
import { DEFAULT_SETTINGS, type Session, SessionStore } from '../core/internal';
import { tempWorkspace } from '../test/support/temp-workspace';
import { launchBrowser, openPage, type WebviewPage } from '../test/webview/page';
import { sampleStatus } from '../test/webview/samples';

const ITEMS = Number(process.argv[2] ?? 2000);
const RUNS = 41;

async function fullSession(): Promise<Session> {
  const { host, stateDir } = await tempWorkspace();
  const endpointFor = (): Promise<never> => Promise.reject(new Error('This benchmark asks no model.'));
  const model = { ...sampleStatus().settings.model, window: ITEMS * 200 };
  const session = await new SessionStore({ host, stateDir, endpointFor }).create({
    ...DEFAULT_SETTINGS,
    model,
  });
  for (let n = 0; n < ITEMS; n++) {
    const content = `export const value${n} = compute(${n});\n`.repeat(8);
    await session.send({ type: 'attach', attachment: { kind: 'text', label: `src/file-${n}.ts`, content } });
  }
  return session;
}

async function stateMessage(session: Session): Promise<string> {
  session.transcript();
  return JSON.stringify({ type: 'state', context: await session.context(), status: await session.status() });
}

/** Until the frame that shows the message has been painted. */
function drawMs({ page }: WebviewPage, message: string): Promise<number> {
  return page.evaluate(async (json) => {
    const start = performance.now();
    dispatchEvent(new MessageEvent<unknown>('message', { data: JSON.parse(json) }));
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - start;
  }, message);
}

function report(name: string, times: readonly number[]): void {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number): string => (sorted[Math.floor(share * sorted.length)] ?? NaN).toFixed(1);
  console.log(`${name}: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms`);
}

async function measure(session: Session, view: WebviewPage): Promise<void> {
  await drawMs(view, await stateMessage(session));
  const { items } = await session.context();
  const targets = items.filter(({ kind }) => kind === 'attachment').slice(0, 10);
  const runs: { core: number; page: number }[] = [];

  for (let run = 0; run < RUNS; run++) {
    const { id = '' } = targets[(run >> 1) % targets.length] ?? {};
    const [op, state] = run % 2 === 0 ? (['elide', 'elided'] as const) : (['restore', 'active'] as const);
    const start = performance.now();
    await session.send({ type: 'amend', op, items: [id] });
    const message = await stateMessage(session);
    runs.push({ core: performance.now() - start, page: await drawMs(view, message) });
    if ((await view.page.locator(`#item-${id}`).getAttribute('data-state')) !== state)
      throw new Error(`${id} was not redrawn.`);
  }
  console.log(`${items.length} items, ${RUNS} amends`);
  report(
    'Core',
    runs.map(({ core }) => core),
  );
  report(
    'Page',
    runs.map(({ page }) => page),
  );
  report(
    'Both',
    runs.map(({ core, page }) => core + page),
  );
}

async function main(): Promise<void> {
  const session = await fullSession();
  const browser = await launchBrowser();
  try {
    await measure(session, await openPage(browser, 'inspector', 1100));
  } finally {
    await browser.close();
    await session.close();
  }
}

void main();
