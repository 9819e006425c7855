/** One request to the model, from the refreshed state to the recorded reply. */
import { echoOf, withoutLoop } from '../aids/progress';
import { unlessAborted } from '../base/errors';
import { streamReply } from '../gateway/client';
import { allowedTools } from '../gateway/constraints';
import { cacheBreakOf, deltaOf } from '../gateway/delta';
import { unlessTruncated } from '../gateway/discovery';
import { normalize, previewBlocks } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import type { RawPart, RawReply, RequestBody, StreamUpdate } from '../gateway/stream';
import type { SessionEvent } from '../machine/events';
import { doubtsAbout } from '../machine/fact-check';
import { type NextRequest, nextRequest } from '../machine/next-request';
import { abandonment, failure, replyEvent } from '../machine/reply';
import type { Settings } from '../machine/state';
import { nextMove } from '../machine/transitions';
import { uses } from '../policy/aids';
import { type Environment, modelsWorkspace } from '../tools/environment';
import { callShapes } from '../tools/registry';
import type { Recorder } from './recorder';
import { recount, refresh } from './refresh';
import { breakCause } from './view/context';
import type { Activity } from './view/types';

// One request to the model, from the refreshed state to the recorded reply.

export async function performRequest(
  recorder: Recorder,
  environment: Environment,
  signal: AbortSignal,
): Promise<void> {
  await refresh(recorder, environment);
  if (signal.aborted || nextMove(recorder.state)?.kind !== 'request') return;
  const next = nextRequest(recorder.state);
  if (next.overflow) {
    recorder.record(...failure(recorder.state, next.overflow.failure));
    return;
  }

  recorder.record(...next.events, sentEvent(next));
  const { settings } = recorder.state;
  try {
    const reply = await receive(recorder, environment, next.body, signal);
    const parts = PROTOCOLS[settings.model.protocol].unwrap(reply.parts);
    const offered = allowedTools(next.conversation).map(({ name }) => name);
    const blocks = normalize({ ...reply, parts }, callShapes(settings, recorder.state.items), offered);
    const workspace = modelsWorkspace(environment, recorder.state);
    const doubts = await doubtsAbout(blocks, recorder.state, workspace, signal);
    recorder.record(replyEvent(recorder.state, blocks, reply, doubts));
  } catch (error) {
    recorder.record(...abandonment(recorder.state, recorder.activity, signal.aborted ? undefined : error));
  } finally {
    recorder.show(undefined);
  }
  // A guess runs high. A report above it is a lesson that must not wait for a next request, which may never come.
  const { reported = 0, estimated = 0 } = recorder.state.lastRequest ?? {};
  if (reported > estimated) await recount(recorder, environment);
}

function sentEvent(next: NextRequest): SessionEvent {
  const { state, bill, body } = next;
  const last = state.lastRequest?.body;
  const cacheBreak = last && cacheBreakOf(last, next);
  return {
    type: 'request.sent',
    actor: 'runtime',
    delta: deltaOf(last, body),
    estimated: bill.total,
    fresh: bill.fresh,
    rest: bill.rest,
    cacheBreak: cacheBreak && breakCause(state, cacheBreak),
  };
}

// Waiting for a reply, and showing it as it grows.

/** Looking for a loop copies the whole text, so past this length it is done at each hundredth more. */
const LONG_REPLY = 20_000;

export async function receive(
  recorder: Recorder,
  environment: Environment,
  body: RequestBody,
  signal: AbortSignal,
): Promise<RawReply> {
  const { settings, lastRequest } = recorder.state;
  const startedAt = Date.now();
  const looping = new AbortController();
  let beforeLoop: RawPart[] | undefined;
  let lookedAt = 0;

  function onUpdate(update: StreamUpdate): void {
    recorder.show(activityOf(update, settings, startedAt));
    if (update.kind !== 'parts') return;
    const last = update.parts.at(-1);
    const length = last?.channel === 'text' ? last.text.length : 0;
    if (length > LONG_REPLY && Math.abs(length - lookedAt) < length / 100) return;
    lookedAt = length;
    beforeLoop = partsBeforeLoop(update.parts, settings, body);
    if (beforeLoop) looping.abort();
  }

  recorder.show({ startedAt, heardAt: startedAt, blocks: [] });
  const { server, window } = settings.model;
  const endpoint = await unlessAborted(environment.endpointFor(server, window), signal);
  const options = { signal: AbortSignal.any([signal, looping.signal]), onUpdate };
  const reply = await streamReply(endpoint, body, options).catch((error: unknown): RawReply => {
    if (!beforeLoop || signal.aborted) throw error;
    return { parts: beforeLoop, finishReason: 'loop' };
  });
  return unlessAborted(unlessTruncated(endpoint, settings.model, lastRequest?.estimated ?? 0, reply), signal);
}

function activityOf(update: StreamUpdate, { model }: Settings, startedAt: number): Activity {
  const heard = { startedAt, heardAt: Date.now() };
  switch (update.kind) {
    case 'busy':
      return { ...heard, busyUntil: update.until, blocks: [] };
    case 'progress': {
      const { processed, total, speed } = update;
      return { ...heard, progress: { processed, total }, speed, blocks: [] };
    }
    case 'parts':
      return {
        ...heard,
        speed: update.speed,
        // Worked out when a host draws it, not for every token.
        get blocks() {
          return previewBlocks(PROTOCOLS[model.protocol].unwrap(update.parts));
        },
      };
  }
}

/** A model that has begun to loop goes on to the output limit. A strong one may mean its repeats in code. */
function partsBeforeLoop(
  parts: readonly RawPart[],
  settings: Settings,
  { messages }: RequestBody,
): RawPart[] | undefined {
  const last = parts.at(-1);
  if (last?.channel !== 'text' || !uses(settings, 'progress')) return undefined;
  const isWeak = settings.model.help === 'guided';
  // In BUILD the code that it was shown is what it is asked to write.
  const echo =
    isWeak && settings.mode !== 'build' ? echoOf(last.text, messages.at(-1)?.content ?? '') : undefined;
  const text = echo ?? withoutLoop(last.text, isWeak ? 'weak' : 'strong');
  if (text === undefined || (!isWeak && endsInCode(text))) return undefined;
  return [...parts.slice(0, -1), { channel: 'text', text }];
}

/** In an open code fence or call. */
function endsInCode(text: string): boolean {
  return (
    text.split('```').length % 2 === 0 ||
    text.lastIndexOf('<tool_call>') > text.lastIndexOf('</tool_call>') ||
    /^\s*\{\s*"name"/.test(text)
  );
}
