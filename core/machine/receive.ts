/** Waiting for a reply, and showing it as it grows. */
import { streamReply } from '../gateway/client';
import { previewBlocks } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import type { RawPart, RawReply, RequestBody, StreamUpdate } from '../gateway/wire';
import { withoutLoop } from '../policy/progress';
import type { Environment } from './environment';
import type { Recorder } from './recorder';

export async function receive(
  recorder: Recorder,
  environment: Environment,
  body: RequestBody,
  signal: AbortSignal,
): Promise<RawReply> {
  const { model } = recorder.state.settings;
  const startedAt = Date.now();
  const looping = new AbortController();
  let beforeLoop: RawPart[] | undefined;

  function onUpdate(update: StreamUpdate): void {
    const heard = { startedAt, heardAt: Date.now() };
    if (update.kind === 'progress') {
      recorder.show({ ...heard, progress: { processed: update.processed, total: update.total }, blocks: [] });
      return;
    }
    recorder.show({
      ...heard,
      // Worked out when a host draws it, not for every token.
      get blocks() {
        return previewBlocks(PROTOCOLS[model.protocol].unwrap(update.parts));
      },
    });
    // A weak model that has begun to loop goes on to the output limit. A strong one may mean its repeats.
    beforeLoop ??= model.help === 'guided' ? partsBeforeLoop(update.parts) : undefined;
    if (beforeLoop) looping.abort();
  }

  recorder.show({ startedAt, heardAt: startedAt, blocks: [] });
  const endpoint = await unlessAborted(environment.endpointFor(model.server), signal);
  try {
    return await streamReply(endpoint, body, { signal: AbortSignal.any([signal, looping.signal]), onUpdate });
  } catch (error) {
    if (!beforeLoop || signal.aborted) throw error;
    return { parts: beforeLoop, finishReason: 'length' };
  }
}

function partsBeforeLoop(parts: readonly RawPart[]): RawPart[] | undefined {
  const last = parts.at(-1);
  const text = last?.channel === 'text' ? withoutLoop(last.text) : undefined;
  return text === undefined ? undefined : [...parts.slice(0, -1), { channel: 'text', text }];
}

/** Loading a model can take minutes, and Stop must not wait for it. */
function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error('Stopped.'));
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
