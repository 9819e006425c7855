import type { ChildProcess } from 'node:child_process';
import { open } from 'node:fs/promises';
import type { Socket } from 'node:net';
import path from 'node:path';
import { messageOf, ReinsError, systemCode } from '../base/errors';
import type { Endpoint } from '../gateway/setup';
import { childEnvironment } from '../workspace/child-environment';
import { type Launch, reportSchema } from './handshake';
import { removeSocketPath } from './socket';

interface Engine {
  readonly launch: Launch;
  readonly child: ChildProcess;
  readonly ready: Promise<{ socketPath: string; window: number }>;
  readonly exited: Promise<void>;
}

/** Runs the embedded engine: one child process at a time, since two models seldom fit in memory. */
export class Engines {
  private readonly script: string;
  private engine: Engine | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private disposals = 0;

  /** `script` is the built `engine.js`. */
  constructor(options: { script: string }) {
    this.script = options.script;
  }

  /** Ask before every request: it reuses the running engine, or starts one if that has crashed or does not fit. */
  endpoint(modelFile: string, window?: number): Promise<Endpoint> {
    const disposals = this.disposals;
    const endpoint = this.queue.then(() =>
      this.provide({ modelFile: path.resolve(modelFile), window }, disposals),
    );
    this.queue = endpoint.catch(() => undefined);
    return endpoint;
  }

  /** Frees the model's memory, even while it loads. A later `endpoint` starts anew. */
  async dispose(): Promise<void> {
    this.disposals++;
    if (this.engine) await stop(this.engine);
  }

  private async provide(launch: Launch, disposals: number): Promise<Endpoint> {
    if (!this.engine || !(await serves(this.engine, launch))) {
      await checkModelFile(launch.modelFile);
      if (this.engine) await stop(this.engine);
      const { fork } = await import('node:child_process');
      if (disposals !== this.disposals) throw stopped();
      const child = fork(this.script, [JSON.stringify(launch)], {
        // In VS Code, `process.execPath` is Electron.
        env: childEnvironment({ ELECTRON_RUN_AS_NODE: '1' }),
        execArgv: [],
        stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      });
      this.engine = watch(child, launch);
    }
    return { baseUrl: 'http://localhost/v1', socketPath: (await this.engine.ready).socketPath };
  }
}

async function serves({ child, launch, ready }: Engine, wanted: Launch): Promise<boolean> {
  const running = await ready.catch(() => undefined);
  if (!running || child.killed || !child.connected || launch.modelFile !== wanted.modelFile) return false;
  return wanted.window === launch.window || (wanted.window ?? 0) <= running.window;
}

function watch(child: ChildProcess, launch: Launch): Engine {
  let log = '';
  child.stderr?.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-600)));
  const exited = new Promise<void>((resolve) => {
    child.once('close', resolve).on('error', (error) => {
      log += error.message;
      resolve();
    });
  });
  const ready: Engine['ready'] = new Promise((resolve, reject) => {
    child.on('message', (message) => {
      const report = reportSchema.safeParse(message).data;
      if (report?.kind === 'failed') {
        reject(new ReinsError(report.failure.code, report.failure.cause, report.failure.cure));
        child.kill('SIGKILL');
      } else if (report) {
        void exited.then(() => removeSocketPath(report.socketPath));
        holdParent(child, 'unref');
        resolve(report);
      }
    });
    void exited.then(() => reject(child.killed ? stopped() : crashed(child, launch, log)));
  });
  return { launch, child, ready, exited };
}

/** An idle engine must not keep its parent alive; one that is being stopped must. */
function holdParent(child: ChildProcess, change: 'ref' | 'unref'): void {
  child[change]();
  child.channel?.[change]();
  (child.stderr as Socket | null)?.[change]();
}

async function stop({ child, exited }: Engine): Promise<void> {
  holdParent(child, 'ref');
  child.kill('SIGKILL');
  await exited;
}

async function checkModelFile(file: string): Promise<void> {
  const cure = 'Choose a GGUF file, or download the model again.';
  const magic = Buffer.alloc(4);
  try {
    const handle = await open(file);
    await handle.read(magic).finally(() => handle.close());
  } catch (error) {
    if (systemCode(error) === 'ENOENT')
      throw new ReinsError('model_missing', `There is no file ${file}.`, cure);
    throw new ReinsError('model_invalid', `${file} cannot be read: ${messageOf(error)}.`, cure);
  }
  if (magic.toString('latin1') !== 'GGUF')
    throw new ReinsError('model_invalid', `${file} is not a GGUF file.`, cure);
}

function stopped(): ReinsError {
  return new ReinsError(
    'engine_stopped',
    'The engine was stopped before its model had loaded.',
    'Try again.',
  );
}

function crashed(child: ChildProcess, launch: Launch, log: string): ReinsError {
  const end = child.signalCode ?? `status ${child.exitCode}`;
  return new ReinsError(
    'engine_failed',
    `The engine ended (${end}) while loading ${path.basename(launch.modelFile)}. ${log}`.trim(),
    'If memory is short, choose a smaller model or window; otherwise use a server such as Ollama or llama.cpp.',
  );
}
