import type { OpenAI } from 'openai';
import { notOpenAi, streamBroken } from './failures';
import { apiRoot, type Endpoint } from './setup';
import type { RequestBody } from './stream';
import { type Incoming, readBytes, send } from './transport';

/** The longest delay that a timer takes: 24 days. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** The client's decoder rescans an unfinished event whenever more arrives, so its length needs a bound. */
const MAX_EVENT_MEGABYTES = 4;

/** Posts a request through the `openai` client. Failures are thrown as the transport threw them. */
export async function postCompletion(
  endpoint: Endpoint,
  body: RequestBody,
  signal: AbortSignal,
): Promise<Response> {
  let sent: Promise<Incoming> | undefined;
  const client = await createClient(
    endpoint,
    (url, json) => (sent = send(endpoint, { url, body: json, signal })),
  );
  try {
    return await client.post('/chat/completions', { body, signal }).asResponse();
  } catch (error) {
    // The client replaces whatever sounds like a timeout or an abort with an error of its own.
    await sent;
    throw error;
  }
}

/** The JSON texts in a response: one for each event of a stream, or the whole body if it is no stream. */
export async function* payloadsOf(endpoint: Endpoint, response: Response): AsyncGenerator<string, void> {
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('event-stream')) return yield* eventsOf(endpoint, response);

  const text = await response.text();
  if (/^\s*(data|event)?:/.test(text)) yield* eventsOf(endpoint, new Response(text));
  else if (text.includes('"choices"') || text.includes('"error"')) yield text;
  else throw notOpenAi(endpoint, text);
}

async function* eventsOf(endpoint: Endpoint, response: Response): AsyncGenerator<string, void> {
  // The client's `Stream` is built on this, but fails on an empty ping and reads on after `[DONE]`.
  const { _iterSSEMessages: decodeEvents } = await import('openai/core/streaming');
  let unfinished = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller): void {
      unfinished += bytes.length;
      if (unfinished <= MAX_EVENT_MEGABYTES * 2 ** 20) controller.enqueue(bytes);
      else controller.error(streamBroken(endpoint, `has an event of over ${MAX_EVENT_MEGABYTES} MB`));
    },
    // The decoder drops a last event that no blank line follows.
    flush: (controller) => controller.enqueue(Buffer.from('\n\n')),
  });
  const events = decodeEvents(new Response(response.body?.pipeThrough(bounded)), new AbortController());
  for await (const { data } of events) {
    unfinished = 0;
    if (data.startsWith('[DONE]')) return;
    if (data.trim()) yield data;
  }
}

async function createClient(
  endpoint: Endpoint,
  post: (url: string, json: string) => Promise<Incoming>,
): Promise<OpenAI> {
  const { OpenAI } = await import('openai');
  // No option overrides this variable, and a malformed one makes the constructor throw.
  const customHeaders = process.env.OPENAI_CUSTOM_HEADERS;
  delete process.env.OPENAI_CUSTOM_HEADERS;
  try {
    return new OpenAI({
      baseURL: apiRoot(endpoint.baseUrl),
      apiKey: 'set by the transport',
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: 'off',
      maxRetries: 0,
      timeout: NO_TIMEOUT_MS,
      // The client's headers are left behind: they describe this machine, and no local server needs them.
      fetch: async (url, init) => {
        if (typeof url !== 'string' || typeof init?.body !== 'string')
          throw new TypeError('Not a JSON request.');
        return toResponse(await post(url, init.body));
      },
    });
  } finally {
    if (customHeaders !== undefined) process.env.OPENAI_CUSTOM_HEADERS = customHeaders;
  }
}

function toResponse({ headers, body: message }: Incoming): Response {
  const source = readBytes(message);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const next = await source.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: () => void message.destroy(),
  });
  return new Response(body, { headers: { 'content-type': headers['content-type'] ?? '' } });
}
