/** `npm start [folder]`: builds Reins and opens an editor with it in the sidebar. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { build, ROOT } from './build';
import { cachePath, findOnPath } from './conda';
import { linkCheckout, startCodeServer, writeSettings } from './editor/code-server';
import { downloadedDesktopEditor, hasDisplay, installedDesktopEditor } from './editor/programs';

const PROFILE = cachePath('profile');
/** The browser keeps layout and secrets by origin, so the same port is used whenever it is free. */
const USUAL_PORT = 7346;
const ENVIRONMENT = { REINS_SHOW_SIDEBAR: '1' };

async function openDesktop(editor: string, folder: string): Promise<void> {
  const args = ['--new-window', `--extensionDevelopmentPath=${ROOT}`, folder];
  await once(spawn(editor, args, { env: { ...process.env, ...ENVIRONMENT }, stdio: 'inherit' }), 'exit');
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().once('error', () => {
      resolve(false);
    });
    probe.listen(port, '127.0.0.1', () =>
      probe.close(() => {
        resolve(true);
      }),
    );
  });
}

async function openInBrowser(folder: string): Promise<void> {
  if (!existsSync(PROFILE)) await writeSettings(PROFILE);
  await linkCheckout(PROFILE);
  const stopped = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
  const port = (await isFree(USUAL_PORT)) ? USUAL_PORT : 0;
  const server = await startCodeServer(PROFILE, { port, env: ENVIRONMENT });
  const url = server.urlOf(folder);
  console.log(`\nReins is running in code-server. Open\n\n  ${url}\n`);
  console.log('The link holds the secret that lets you in, so keep it to yourself. Press Ctrl-C to stop.');
  const opener = hasDisplay() ? findOnPath(process.platform === 'darwin' ? 'open' : 'xdg-open') : undefined;
  // Every local account can read a process's arguments, so the browser is given a private page.
  if (opener) spawn(opener, [await server.pageFor(url)], { detached: true, stdio: 'ignore' }).unref();
  await stopped;
  await server.stop();
}

async function start(): Promise<void> {
  // npm runs scripts in the package's folder, and says where it was called from.
  const given = process.argv[2];
  const folder = given ? path.resolve(process.env.INIT_CWD ?? '.', given) : ROOT;
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${folder} is not a folder. Usage: npm start [folder]`);
  }
  await build();
  let desktop = installedDesktopEditor();
  if (!findOnPath('code-server')) desktop ??= await downloadedDesktopEditor();
  return desktop ? openDesktop(desktop, folder) : openInBrowser(folder);
}

start().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
