import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { ReinsError } from '../errors';
import type { Endpoint } from './setup';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_PROBE_MS = 30_000;
/** About 250,000 streamed tokens. */
const MAX_RESPONSE_MEGABYTES = 64;

/** An answer with a status other than 200. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly headers: IncomingHttpHeaders,
    readonly body: string,
  ) {
    super(`HTTP ${status}`);
  }
}

export interface Outgoing {
  readonly url: string;
  /** JSON to post. Without it the request is a GET. */
  readonly body?: string;
  readonly signal: AbortSignal;
}

/**
 * Sends one request, follows no redirect and throws a `Refusal` unless the status is 200.
 *
 * This is `node:http` because `fetch` gives up after 300 s of silence, which a slow prefill exceeds,
 * and inside VS Code that limit cannot be lifted. It also loads much faster than undici.
 */
export async function send(endpoint: Endpoint, { url, body, signal }: Outgoing): Promise<IncomingMessage> {
  const { request } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const key = endpoint.apiKey?.trim();
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request(url, {
      method: body === undefined ? 'GET' : 'POST',
      headers: {
        'user-agent': 'reins',
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...(key && { authorization: `Bearer ${key}` }),
      },
      socketPath: endpoint.socketPath,
      // A pooled connection may be closing just as it is reused, and nothing is retried.
      agent: false,
      signal,
    });
    watchConnection(outgoing);
    outgoing.on('response', resolve).on('error', reject).end(body);
  });
  if (response.statusCode === 200) return response;
  throw new Refusal(response.statusCode ?? 0, response.headers, await readText(response).catch(() => ''));
}

/** Silence is never an error, but a host that is unreachable, or goes away, is. */
function watchConnection(request: ClientRequest): void {
  request.once('socket', (socket) => {
    if (!socket.connecting) return;
    const timer = setTimeout(() => request.destroy(new Error('no connection')), CONNECT_TIMEOUT_MS);
    request.once('close', () => clearTimeout(timer));
    socket.once('connect', () => {
      clearTimeout(timer);
      socket.setKeepAlive(true, KEEP_ALIVE_PROBE_MS);
    });
  });
}

export async function* readBytes(response: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  let length = 0;
  for await (const bytes of response) {
    length += bytes.length;
    if (length > MAX_RESPONSE_MEGABYTES * 2 ** 20) {
      throw new ReinsError(
        'stream_broken',
        `The reply went on past ${MAX_RESPONSE_MEGABYTES} MB and was cut off.`,
        'The model is probably looping. Set an output limit for it and retry.',
      );
    }
    yield bytes;
  }
}

export async function readText(response: IncomingMessage): Promise<string> {
  const pieces: Uint8Array[] = [];
  for await (const bytes of readBytes(response)) pieces.push(bytes);
  return new TextDecoder().decode(Buffer.concat(pieces));
}
