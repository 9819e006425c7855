/** A real editor with Reins and the probe installed. */
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import * as z from 'zod';
import { type Editor, type EditorOptions, startEditor } from '../../test/support/editor';
import { tempFolder } from '../../test/support/temp-workspace';
import { type Order, type Reading, readingSchema } from './messages';

const MANIFEST = {
  name: 'probe',
  publisher: 'benchmark',
  version: '1.0.0',
  engines: { vscode: '^1.100.0' },
  main: 'probe.js',
  activationEvents: ['onStartupFinished'],
};

const failedSchema = z.object({ failure: z.object({ cause: z.string() }) });

/** The probe of one extension host. */
export class Probe {
  private readonly lines: AsyncIterator<string, undefined>;

  constructor(private readonly socket: Socket) {
    this.lines = createInterface(socket)[Symbol.asyncIterator]();
  }

  command(id: string, ...args: unknown[]): Promise<unknown> {
    return this.ask({ type: 'command', id, args });
  }

  async read(profile?: string): Promise<Reading> {
    return readingSchema.parse(await this.ask({ type: 'read', profile }));
  }

  private async ask(order: Order): Promise<unknown> {
    this.socket.write(`${JSON.stringify(order)}\n`);
    const { value: line } = await this.lines.next();
    if (line === undefined) throw new Error('The extension host has ended.');
    const answer: unknown = JSON.parse(line);
    const failed = failedSchema.safeParse(answer).data;
    if (failed) throw new Error(`${JSON.stringify(order)} failed: ${failed.failure.cause}`);
    return answer;
  }
}

export type ProbedEditor = Editor & {
  /** Of the first extension host, and after each reload of the next. */
  nextProbe(): Promise<Probe>;
};

async function buildProbe(): Promise<string> {
  const folder = tempFolder();
  await writeFile(path.join(folder, 'package.json'), JSON.stringify(MANIFEST));
  await build({
    entryPoints: [path.join(__dirname, 'probe.ts')],
    outdir: folder,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  return folder;
}

export async function startProbedEditor(options: EditorOptions): Promise<ProbedEditor> {
  const waiting: Socket[] = [];
  // A reload or the end resets the connection.
  const listener = createServer((socket) => waiting.push(socket.on('error', () => undefined))).unref();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const env = { REINS_PROBE_PORT: String((listener.address() as AddressInfo).port) };
  const editor = await startEditor({ ...options, env, beside: await buildProbe() });
  const nextProbe = async (): Promise<Probe> => {
    const socket = waiting.shift();
    if (socket) return new Probe(socket);
    await once(listener, 'connection', { signal: AbortSignal.timeout(120_000) });
    return nextProbe();
  };
  return Object.assign(editor, { nextProbe });
}
