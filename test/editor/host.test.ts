/**
 * Runs test/extension/*.test.ts inside a real extension host, and reports each of its tests as one here.
 * REINS_HOST_FILES (part of a file's name) and REINS_HOST_GREP (part of a test's title) narrow the run.
 */
import assert from 'node:assert/strict';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { Test } from 'mocha';
import { ROOT } from '../../scripts/build';
import { startCodeServer } from '../../scripts/editor/code-server';
import { downloadedDesktopEditor } from '../../scripts/editor/programs';
import type { Outcome } from '../extension/run';
import { openBrowser, prepareEditor } from '../support/editor';

type Folders = Awaited<ReturnType<typeof prepareEditor>>;

const SPECS = path.join(ROOT, 'test', 'extension');
// Inside the checkout, so that the tests share the extension's `vscode` object and its node_modules.
const BUNDLE = path.join(ROOT, '.vscode-test', `suite-${process.pid}.js`);
/** The suite's length depends on the machine, so only a silence this long counts as a hang. */
const SILENCE_MS = 300_000;

async function bundleSuite(report: string) {
  const files = (await readdir(SPECS, { recursive: true })).filter(
    (name) => name.endsWith('.test.ts') && name.includes(process.env.REINS_HOST_FILES ?? ''),
  );
  const specs = files.sort().map((name) => `() => require(${JSON.stringify(`./${name}`)})`);
  await build({
    stdin: {
      contents: `exports.run = () => require('./run').runSpecs([${specs}], ${JSON.stringify(report)});`,
      resolveDir: SPECS,
    },
    outfile: BUNDLE,
    bundle: true,
    platform: 'node',
    packages: 'external',
  });
}

async function runOnDesktop(editor: string, { root, profile, env }: Folders) {
  await runTests({
    vscodeExecutablePath: editor,
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: BUNDLE,
    extensionTestsEnv: env,
    launchArgs: [root, `--user-data-dir=${path.join(profile, 'data')}`, '--disable-extensions'],
  });
}

async function runInCodeServer({ root, profile, env }: Folders, hung: Promise<never>) {
  const { browser, page } = await openBrowser();
  const server = await startCodeServer(profile, { env });
  try {
    const remote = (file: string) => `vscode-remote://${new URL(server.origin).host}${file}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(ROOT)],
      ['extensionTestsPath', remote(BUNDLE)],
    ]);
    const log: string[] = [];
    let exit: (code: number) => void = () => {};
    const exited = new Promise<number>((resolve) => (exit = resolve));
    await page.exposeFunction('codeAutomationExit', exit);
    await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) =>
      log.push(args.join(' ')),
    );
    await page.goto(`${server.urlOf(root)}&payload=${encodeURIComponent(payload)}`);
    assert.equal(
      await Promise.race([exited, hung]),
      0,
      `The suite could not run:\n${log.slice(-20).join('\n')}`,
    );
  } finally {
    await browser.close();
    await server.stop();
  }
}

async function outcomesIn(report: string): Promise<Outcome[]> {
  const lines = (await readFile(report, 'utf8')).split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

async function watchForHang(report: string, signal: AbortSignal): Promise<never> {
  for (let count = 0; ;) {
    await sleep(SILENCE_MS, undefined, { signal });
    const outcomes = await outcomesIn(report);
    assert.notEqual(
      outcomes.length,
      count,
      `The suite hangs after: ${outcomes.at(-1)?.title ?? 'its start'}`,
    );
    count = outcomes.length;
  }
}

/** What ran before a crash or a hang is still reported. */
async function runSuite(): Promise<{ outcomes: Outcome[]; error?: unknown }> {
  const folders = await prepareEditor();
  const report = path.join(folders.home, 'report.jsonl');
  const ended = new AbortController();
  try {
    await Promise.all([writeFile(report, ''), bundleSuite(report)]);
    const desktop = await downloadedDesktopEditor();
    const hung = watchForHang(report, ended.signal);
    hung.catch(() => undefined);
    const run = desktop
      ? Promise.race([runOnDesktop(desktop, folders), hung])
      : runInCodeServer(folders, hung);
    const error = await run.catch((thrown: unknown) => thrown);
    return { outcomes: await outcomesIn(report), error };
  } finally {
    ended.abort();
    await rm(BUNDLE, { force: true });
    await folders.remove();
  }
}

function replay({ title, state, error }: Outcome) {
  if (state === 'pending') return new Test(title);
  return new Test(title, () => {
    if (state === 'failed') throw Object.assign(new Error(error?.split('\n    at ')[0]), { stack: error });
  });
}

describe('in the extension host', function () {
  this.timeout(0);
  let outcomes: Outcome[] = [];
  let error: unknown;

  before(async () => {
    ({ outcomes, error } = await runSuite());
    for (const outcome of outcomes) this.addTest(replay(outcome));
  });

  it('the suite runs to its end', () => {
    assert.ifError(error);
    assert.notEqual(outcomes.length, 0, 'No test matched');
  });
});
