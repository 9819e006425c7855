import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { cachePath, condaProgram, findOnPath } from '../conda';

export interface LiveServer {
  /** Ends in `/v1`. */
  readonly baseUrl: string;
  /** The name to ask for. */
  readonly model: string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export interface ServerOptions {
  /** A GGUF file. Ollama also takes a folder of safetensors. */
  readonly model: string;
  readonly window?: number;
}

const DEFAULT_WINDOW = 8192;
const START_TIMEOUT_MS = 180_000;

export async function llamaProgram(binary: string): Promise<string> {
  return findOnPath(binary) ?? condaProgram('llama.cpp', [cpuBuild('llama.cpp')], binary);
}

/** llama.cpp's server with one slot, so that every request meets the same cache. */
export async function startLlamaServer(
  options: ServerOptions & { args?: readonly string[] },
): Promise<LiveServer> {
  const program = process.env.REINS_LLAMA_SERVER || (await llamaProgram('llama-server'));
  const port = await freePort();
  const model = path.parse(options.model).name;
  const args = [
    ...['--model', options.model, '--alias', model, '--host', '127.0.0.1', '--port', String(port)],
    ...['--ctx-size', String(options.window ?? DEFAULT_WINDOW), '--parallel', '1', '--jinja'],
    ...['--threads', String(Math.min(availableParallelism(), 8)), ...(options.args ?? [])],
  ];
  const stop = await launch(program, args, process.env, `http://127.0.0.1:${port}/health`);
  return { baseUrl: `http://127.0.0.1:${port}/v1`, model, stop };
}

/** Ollama with a home of its own, holding one model. `modelFile` finds its GGUF copy of that model. */
export async function startOllama(
  options: ServerOptions,
): Promise<LiveServer & { modelFile(): Promise<string> }> {
  const program = findOnPath('ollama') ?? (await condaProgram('ollama', [cpuBuild('ollama')], 'ollama'));
  // Not the system's temporary folder, which may be in memory: Ollama copies the model.
  await mkdir(cachePath(), { recursive: true });
  const home = await mkdtemp(cachePath('ollama-home-'));
  const host = `127.0.0.1:${await freePort()}`;
  const env = {
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: host,
    OLLAMA_MODELS: path.join(home, 'models'),
    OLLAMA_CONTEXT_LENGTH: String(options.window ?? DEFAULT_WINDOW),
    OLLAMA_NUM_PARALLEL: '1',
    OLLAMA_NO_CLOUD: '1',
  };
  const model = `${path.basename(options.model, '.gguf').toLowerCase()}:latest`;
  const ollama = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)(program, args, { cwd: home, env, maxBuffer: Infinity })).stdout;
  const modelFile = async (): Promise<string> => {
    const file = /^FROM (.+)$/m.exec(await ollama('show', model, '--modelfile'))?.[1];
    if (!file) throw new Error(`Ollama names no file for ${model}.`);
    return file;
  };
  let stopServer: LiveServer['stop'] | undefined;
  const stop: LiveServer['stop'] = async (signal) => {
    await stopServer?.(signal);
    await rm(home, { recursive: true, force: true });
  };
  try {
    stopServer = await launch(program, ['serve'], env, `http://${host}/api/version`);
    await writeFile(path.join(home, 'Modelfile'), `FROM ${path.resolve(options.model)}\n`);
    await ollama('create', model, '-f', 'Modelfile');
  } catch (error) {
    await stop();
    throw error;
  }
  return { baseUrl: `http://${host}/v1`, model, modelFile, stop };
}

/** Starts a server, waits until `healthUrl` answers, and returns what stops it. */
async function launch(
  program: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  healthUrl: string,
): Promise<LiveServer['stop']> {
  const child = spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  await once(child, 'spawn');
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-2000)));
  const exited = once(child, 'exit');
  const kill = (): void => void child.kill();
  process.once('exit', kill);
  const stop: LiveServer['stop'] = async (signal) => {
    process.off('exit', kill);
    child.kill(signal);
    await exited;
  };

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
    if ((await fetch(healthUrl).catch(() => undefined))?.ok) return stop;
    await sleep(100);
  }
  await stop();
  throw new Error(`${program} did not start:\n${log}`);
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Elsewhere conda-forge prefers its CUDA builds, which take gigabytes. */
function cpuBuild(name: string): string {
  return process.platform === 'darwin' ? name : `${name}=*=cpu*`;
}
