/** Runs code-server on the loopback address, with a profile of its own. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { killGroup } from '../../core/host/process-tree';
import manifest from '../../package.json';
import { ROOT } from '../build';
import { codeServer } from './programs';

/** A quiet workbench that behaves like the desktop's: code-server saves by itself unless told not to. */
const WORKBENCH = {
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'telemetry.telemetryLevel': 'off',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
};

const QUIET = [
  '--disable-getting-started-override',
  '--disable-proxy',
  '--disable-telemetry',
  '--disable-update-check',
];

export interface CodeServer {
  readonly origin: string;
  urlOf(folder: string): string;
  stop(): Promise<void>;
}

function profileArguments(profile: string): string[] {
  return [
    `--config=${path.join(profile, 'config.yaml')}`,
    `--user-data-dir=${path.join(profile, 'data')}`,
    `--extensions-dir=${path.join(profile, 'extensions')}`,
  ];
}

/** Gives a profile its first settings. In a browser, those of machine scope live in a file of their own. */
export async function writeSettings(profile: string, settings: object = {}): Promise<void> {
  for (const scope of ['User', 'Machine']) {
    const folder = path.join(profile, 'data', scope);
    await mkdir(folder, { recursive: true });
    await writeFile(
      path.join(folder, 'settings.json'),
      JSON.stringify({ ...WORKBENCH, ...settings }, null, 2),
    );
  }
}

/** Makes this checkout an installed extension of the profile. */
export async function linkCheckout(profile: string): Promise<void> {
  const extensions = path.join(profile, 'extensions');
  const link = path.join(extensions, `${manifest.publisher}.${manifest.name}`);
  await mkdir(extensions, { recursive: true });
  // Without its index and cache, the editor reads the folder and the manifest afresh.
  await rm(path.join(extensions, 'extensions.json'), { force: true });
  await rm(path.join(profile, 'data', 'CachedProfilesData'), { force: true, recursive: true });
  await rm(link, { force: true });
  await symlink(ROOT, link, 'junction');
}

export async function installVsix(profile: string, vsix: string): Promise<void> {
  const [command, ...args] = await codeServer();
  await promisify(execFile)(command, [...args, ...profileArguments(profile), '--install-extension', vsix]);
}

export async function startCodeServer(
  profile: string,
  options: { port?: number; env?: NodeJS.ProcessEnv; asksForTrust?: boolean } = {},
): Promise<CodeServer> {
  const [command, ...args] = await codeServer();
  const listen = ['--auth=none', `--bind-addr=127.0.0.1:${options.port ?? 0}`];
  const trust = options.asksForTrust ? [] : ['--disable-workspace-trust'];
  const child = spawn(command, [...args, ...profileArguments(profile), ...listen, ...trust, ...QUIET], {
    // With this hook set, as it is in an editor's terminal, code-server would only call that editor.
    env: { ...process.env, VSCODE_IPC_HOOK_CLI: undefined, EXTENSIONS_GALLERY: '{}', ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // A group of its own, so that its extension hosts and terminals end with it.
    detached: true,
  });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const kill = (): void => killGroup(child);
  process.once('exit', kill);
  const origin = await listeningAt(child);
  return {
    origin,
    urlOf: (folder) => `${origin}/?folder=${encodeURIComponent(folder)}`,
    async stop() {
      process.off('exit', kill);
      kill();
      await closed;
    },
  };
}

function listeningAt(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-4000);
      const origin = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (origin) resolve(origin);
    };
    child.stdout?.on('data', read);
    child.stderr?.on('data', read);
    once(child, 'close').then(() => {
      reject(new Error(`code-server ended before it listened:\n${output}`));
    }, reject);
  });
}
