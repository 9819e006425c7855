/** Stands between an agent and the server for one run: it warms, counts, records and replays. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../core/base/errors';
import { type ChatRequest, type Exchange, requestSchema } from './exchange';
import type { Stopwatch } from './stopwatch';

export interface Upstream {
  readonly baseUrl: string;
  /** The folder of this server's recorded replies. */
  readonly recordings: string;
  /** Added to every chat request. */
  readonly parameters?: Readonly<Record<string, unknown>>;
}

const END_OF_STREAM = 'data: [DONE]';

export class RecordingProxy {
  readonly exchanges: Exchange[] = [];
  /** Why the server could not be reached. Such a run says nothing about the agent. */
  outage: string | undefined;
  private readonly server = createServer((request, response) => void this.serve(request, response));
  private prefix: ChatRequest | undefined;

  private constructor(
    private readonly upstream: Upstream,
    private readonly watch: Stopwatch,
    private readonly replays: boolean,
  ) {}

  static async start(upstream: Upstream, watch: Stopwatch, replays: boolean): Promise<RecordingProxy> {
    const proxy = new RecordingProxy(upstream, watch, replays);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get baseUrl(): string {
    const { port } = this.server.address() as AddressInfo;
    return `http://127.0.0.1:${port}${new URL(this.upstream.baseUrl).pathname}`;
  }

  /** Names what is warmed off the clock. By default: the system messages and tools of the first request. */
  warmWith(prefix: ChatRequest): void {
    this.prefix = prefix;
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on('close', () => left.abort());
    const send = (body: string): Promise<Response> =>
      fetch(new URL(this.upstream.baseUrl).origin + request.url, {
        method: request.method,
        headers: { 'content-type': 'application/json', ...authorizationOf(request) },
        body: body || undefined,
        signal: left.signal,
      });
    try {
      const body = await text(request);
      if (request.url?.endsWith('/chat/completions')) await this.chat(body, send, response);
      else await relay(await send(body), response);
    } catch (error) {
      if (!left.signal.aborted) this.outage = messageOf(error);
      response.destroy();
    }
  }

  private async chat(
    body: string,
    send: (body: string) => Promise<Response>,
    response: ServerResponse,
  ): Promise<void> {
    // Parsing with the schema would reorder keys, and a template renders tools in the order sent.
    const request = JSON.parse(body) as ChatRequest;
    requestSchema.parse(request);
    const file = path.join(this.upstream.recordings, createHash('sha256').update(body).digest('hex'));
    if (this.replays && existsSync(file)) {
      const recorded = readFileSync(file, 'utf8');
      this.exchanges.push({ request, replayed: true, response: recorded });
      this.watch.start();
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(recorded);
      return;
    }

    const due = this.dueInCache(request);
    const exchange: Exchange = { request, replayed: false, response: '' };
    this.exchanges.push(exchange);
    if (due) {
      this.watch.stop();
      await (await send(JSON.stringify(readOnly(due)))).text();
      this.watch.start();
    }
    await relay(
      await send(JSON.stringify({ ...request, ...this.upstream.parameters })),
      response,
      (piece) => {
        exchange.response += piece;
        if (isRepeatable(request) && exchange.response.trimEnd().endsWith(END_OF_STREAM))
          record(file, exchange.response);
      },
    );
  }

  /** What the server should have read by now, and has not. Reading it also evicts the last run. */
  private dueInCache(request: ChatRequest): ChatRequest | undefined {
    const last = this.exchanges.at(-1);
    if (last) return last.replayed ? last.request : undefined;
    const fixed = request.messages.filter(({ role }) => role === 'system' || role === 'developer');
    const prefix = this.prefix ?? { ...request, messages: fixed };
    if (prefix.messages.at(-1)?.role === 'user') return prefix;
    // Templates demand a user message.
    return { ...prefix, messages: [...prefix.messages, { role: 'user', content: '.' }] };
  }
}

function isRepeatable({ temperature, seed }: ChatRequest): boolean {
  return temperature === 0 || seed !== undefined;
}

function readOnly(request: ChatRequest): ChatRequest {
  return { ...request, stream: false, stream_options: undefined, max_tokens: 1, max_completion_tokens: 1 };
}

function authorizationOf({ headers: { authorization } }: IncomingMessage): Record<string, string> {
  return authorization === undefined ? {} : { authorization };
}

async function relay(from: Response, to: ServerResponse, onPiece?: (piece: string) => void): Promise<void> {
  to.writeHead(from.status, { 'content-type': from.headers.get('content-type') ?? 'text/plain' });
  for await (const piece of from.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    onPiece?.(piece);
    to.write(piece);
  }
  to.end();
}

function record(file: string, response: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(`${file}.part`, response);
  renameSync(`${file}.part`, file);
}
