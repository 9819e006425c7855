/** One request to the model, from the refreshed state to the recorded reply. */
import { ReinsError, unlessAborted } from '../base/errors';
import { streamReply } from '../gateway/client';
import { allowedTools } from '../gateway/constraints';
import { cacheBreakOf, deltaOf } from '../gateway/delta';
import { unlessTruncated } from '../gateway/discovery';
import { normalize, previewBlocks } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import type { RawPart, RawReply, RequestBody, StreamUpdate } from '../gateway/stream';
import { type Agent, firstOf } from '../machine/agent';
import type { SessionEvent } from '../machine/events';
import { type NextRequest, nextRequest } from '../machine/next-request';
import {
  abandonment,
  type Activity,
  callShapes,
  choiceEvents,
  failureEvents,
  replyEvent,
} from '../machine/reply';
import { lastTask, type Settings, type State } from '../machine/state';
import { nextMove } from '../machine/transitions';
import { agentOf, type Environment } from './agent';
import type { Recorder } from './recorder';
import { recount, refresh } from './refresh';
import { breakCause } from './view/context';

export async function performRequest(
  recorder: Recorder,
  environment: Environment,
  signal: AbortSignal,
): Promise<void> {
  await refresh(recorder, environment);
  const agent = agentOf(environment, recorder.state);
  if (signal.aborted || nextMove(recorder.state, agent)?.kind !== 'request') return;
  const next = nextRequest(recorder.state, agent);
  if (next.overflow) {
    recorder.record(...failureEvents(recorder.state, next.overflow.failure));
    return;
  }

  recorder.record(...next.events, sentEvent(next));
  const { settings } = recorder.state;
  try {
    const reply = await receive(recorder, environment, agent, next.body, signal);
    const parts = PROTOCOLS[settings.model.protocol].unwrap(reply.parts);
    const offered = allowedTools(next.conversation).map(({ name }) => name);
    const { state } = recorder;
    const blocks = normalize({ ...reply, parts }, callShapes(state, agent), offered);
    const isChoice = lastTask(state)?.question !== undefined;
    recorder.record(
      ...(isChoice ? choiceEvents(state, blocks, reply, agent) : [replyEvent(state, blocks, reply, agent)]),
    );
  } catch (error) {
    const { state, activity } = recorder;
    const cause = signal.aborted ? undefined : error;
    recorder.record(
      ...(withSingleCalls(state, next.body, cause) ?? abandonment(state, agent, activity, cause)),
    );
  } finally {
    recorder.show(undefined);
  }
  // A guess runs high. A report above it is a lesson that must not wait for a next request, which may never come.
  const { reported = 0, estimated = 0 } = recorder.state.lastRequest ?? {};
  if (reported > estimated) await recount(recorder, environment);
}

/** If the template refused several calls in one message, the task goes on, and the session sends them singly. */
function withSingleCalls(
  { settings }: State,
  { messages }: RequestBody,
  error: unknown,
): SessionEvent[] | undefined {
  if (!(error instanceof ReinsError) || error.failure.code !== 'single_calls') return undefined;
  if (!messages.some(({ tool_calls: calls = [] }) => calls.length > 1)) return undefined;
  const model = { ...settings.model, singleCalls: true };
  return [
    { type: 'request.abandoned', actor: 'runtime', items: [], reason: error.failure.cause },
    { type: 'settings.changed', actor: 'runtime', settings: { ...settings, model }, items: [] },
  ];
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

async function receive(
  recorder: Recorder,
  environment: Environment,
  agent: Agent,
  body: RequestBody,
  signal: AbortSignal,
): Promise<RawReply> {
  const { state } = recorder;
  const { settings, lastRequest } = state;
  const task = lastTask(state);
  const startedAt = Date.now();
  const looping = new AbortController();
  let beforeLoop: RawPart[] | undefined;
  let lookedAt = 0;

  function onUpdate(update: StreamUpdate): void {
    const activity = activityOf(update, settings, startedAt);
    // The word that answers a question is no reply to show.
    recorder.show(
      task?.question === undefined ? activity : { startedAt, heardAt: activity.heardAt, blocks: [] },
    );
    if (update.kind !== 'parts') return;
    const last = update.parts.at(-1);
    const length = last?.channel === 'text' ? last.text.length : 0;
    if (length > LONG_REPLY && Math.abs(length - lookedAt) < length / 100) return;
    lookedAt = length;
    const text =
      task && last?.channel === 'text'
        ? firstOf(agent, (aid) => aid.cutShort?.(last.text, { state, task, agent }))
        : undefined;
    if (text === undefined) return;
    beforeLoop = [...update.parts.slice(0, -1), { channel: 'text', text }];
    looping.abort();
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
