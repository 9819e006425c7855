import { OverflowError } from './failures';
import { servedWindow } from './servers/ollama';
import type { Endpoint, ModelSetup } from './setup';
import type { RawReply } from './wire';

/**
 * Other servers refuse a request that does not fit. Ollama drops what it must and answers as if it had not,
 * and its window shrinks when it is restarted with other settings. So after each reply, it is asked again.
 */
export async function unlessTruncated(
  endpoint: Endpoint,
  { server, model, cloud }: ModelSetup,
  estimatedTokens: number,
  reply: RawReply,
): Promise<RawReply> {
  if (server.kind !== 'ollama' || cloud !== undefined) return reply;
  const window = await servedWindow(endpoint, model).catch(() => undefined);
  if (window === undefined) return reply;
  // Its count is of what it kept.
  const { promptTokens = 0, completionTokens = 0 } = reply.usage ?? {};
  if (Math.max(estimatedTokens, promptTokens) >= window) {
    const cause = `Ollama serves ${model} with a window of ${window} tokens, and dropped part of the request to fit it, so its reply was set aside.`;
    throw new OverflowError(cause, undefined, window);
  }
  // To write on past the window, it forgets the start of the prompt.
  return promptTokens + completionTokens > window ? { ...reply, finishReason: 'length' } : reply;
}
