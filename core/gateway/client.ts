import { setTimeout as sleep } from 'node:timers/promises';
import { ReinsError, systemCode } from '../errors';
import { parseJson } from '../json';
import { ReplyAssembler } from './assembler';
import { type Chunk, chunkSchema } from './chunk';
import { cancelled, notOpenAi, reportedFailure, requestFailure, streamBroken } from './failures';
import { payloadsOf, postCompletion } from './openai-client';
import type { Endpoint } from './setup';
import { Refusal } from './transport';
import type { RawReply, RequestBody, StreamUpdate } from './wire';

const MAX_BUSY_RETRIES = 3;
const MAX_BUSY_WAIT_MS = 30_000;
/** Finish reasons that say the server gave up, not that the model was done. */
const FAILED_FINISHES = ['error', 'abort'];

export interface StreamOptions {
  readonly signal: AbortSignal;
  readonly onUpdate?: (update: StreamUpdate) => void;
}

/**
 * Sends exactly `JSON.stringify(body)` and waits for the whole reply, however long that takes.
 * Every failure is a `ReinsError`; an abort closes the connection and has the code `cancelled`.
 */
export async function streamReply(
  endpoint: Endpoint,
  body: RequestBody,
  { signal, onUpdate }: StreamOptions,
): Promise<RawReply> {
  const assembler = new ReplyAssembler();
  try {
    const response = await postWhenFree(endpoint, body, signal);
    for await (const chunk of chunksOf(endpoint, response, assembler)) {
      signal.throwIfAborted();
      if (chunk.prompt_progress) onUpdate?.({ kind: 'progress', ...chunk.prompt_progress });
      if (assembler.add(chunk)) onUpdate?.({ kind: 'parts', parts: assembler.parts() });
    }
    signal.throwIfAborted();
  } catch (error) {
    throw signal.aborted ? cancelled() : error;
  }

  const reply = assembler.reply();
  if (!reply) throw streamBroken(endpoint, 'ended with no finish reason, so it may be incomplete');
  if (FAILED_FINISHES.includes(reply.finishReason)) {
    throw streamBroken(endpoint, `ended with the finish reason "${reply.finishReason}"`);
  }
  return reply;
}

/** The one case for a retry is a busy server that says when to come back; any other failure would repeat. */
async function postWhenFree(endpoint: Endpoint, body: RequestBody, signal: AbortSignal): Promise<Response> {
  for (let retries = 0; ; retries++) {
    try {
      return await postCompletion(endpoint, body, signal);
    } catch (error) {
      const wait = requestedWaitMs(error);
      if (wait > MAX_BUSY_WAIT_MS || retries === MAX_BUSY_RETRIES) throw requestFailure(endpoint, error);
      await sleep(wait, undefined, { signal });
    }
  }
}

function requestedWaitMs(error: unknown): number {
  const header = error instanceof Refusal && error.status === 429 && error.headers['retry-after'];
  if (!header) return Infinity;
  const wait = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(wait) ? Infinity : Math.max(wait, 0);
}

async function* chunksOf(
  endpoint: Endpoint,
  response: Response,
  assembler: ReplyAssembler,
): AsyncGenerator<Chunk, void> {
  try {
    for await (const payload of payloadsOf(endpoint, response)) yield parseChunk(endpoint, payload);
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    // After the finish reason only the token counts can be lost.
    if (assembler.reply()) return;
    throw streamBroken(endpoint, `broke off (${systemCode(error) ?? 'the connection was closed'})`);
  }
}

function parseChunk(endpoint: Endpoint, payload: string): Chunk {
  const json = parseJson(payload);
  if (json === undefined && !payload.trimStart().startsWith('{')) throw notOpenAi(endpoint, payload);
  const chunk = chunkSchema.safeParse(json).data;
  if (!chunk) throw streamBroken(endpoint, 'has a chunk that is cut off or malformed');
  if (chunk.error || chunk.object === 'error') throw reportedFailure(endpoint, payload);
  return chunk;
}
