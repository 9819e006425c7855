/** Runs code-server behind a secret on the loopback address, with a profile of its own. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { killGroup } from '../../core/workspace/process-tree';
import manifest from '../../package.json';
import { ROOT } from '../build';
import { openGate } from './gate';
import { codeServer } from './programs';

/** A quiet workbench that behaves like the desktop's: code-server saves by itself unless told not to. */
const WORKBENCH = {
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  // It would ask a registry for types whenever a script is opened.
  'js/ts.tsserver.automaticTypeAcquisition.enabled': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  // The proxy is off, so a forwarded port would lead nowhere.
  'remote.autoForwardPorts': false,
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
  /** The link that lets a browser in. It holds the secret, so it must not be a process's argument. */
  urlOf(target: string, kind?: 'folder' | 'workspace'): string;
  /** Writes a page that leads to `url` and that only this user can read, and gives its path. */
  pageFor(url: string): Promise<string>;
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
  // Only this user can enter the folder, and so reach the socket without passing the gate.
  const privateFolder = await mkdtemp(path.join(tmpdir(), 'reins-'));
  const socket = path.join(privateFolder, 'editor.sock');
  const gate = await openGate(socket, options.port ?? 0);
  const listen = ['--auth=none', `--socket=${socket}`, '--socket-mode=600'];
  const trust = options.asksForTrust ? [] : ['--disable-workspace-trust'];
  const child = spawn(command, [...args, ...profileArguments(profile), ...listen, ...trust, ...QUIET], {
    // With this hook set, as it is in an editor's terminal, code-server would only call that editor.
    env: { ...process.env, VSCODE_IPC_HOOK_CLI: undefined, EXTENSIONS_GALLERY: '{}', ...options.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    // A group of its own, so that its extension hosts and terminals end with it.
    detached: true,
  });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const kill = (): void => {
    killGroup(child);
    gate.close();
    rmSync(privateFolder, { recursive: true, force: true });
  };
  const stop = async (): Promise<void> => {
    process.off('exit', kill);
    kill();
    await closed;
  };
  process.once('exit', kill);
  await listening(child).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  const { origin, token } = gate;
  return {
    origin,
    urlOf: (target, kind = 'folder') => `${origin}/?token=${token}&${kind}=${encodeURIComponent(target)}`,
    async pageFor(url) {
      const page = path.join(privateFolder, 'open.html');
      await writeFile(page, `<script>location.replace(${JSON.stringify(url)})</script>`, { mode: 0o600 });
      return page;
    },
    stop,
  };
}

function listening(child: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-4000);
      if (output.includes('HTTP server listening on')) resolve();
    };
    child.stdout?.on('data', read);
    child.stderr?.on('data', read);
    once(child, 'close').then(() => {
      reject(new Error(`code-server ended before it listened:\n${output}`));
    }, reject);
  });
}
