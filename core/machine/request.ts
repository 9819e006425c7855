/** One request to the model, from the refreshed state to the recorded reply. */
import { allowedTools } from '../gateway/constraints';
import { normalize } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import { cacheBreakOf, deltaOf } from '../gateway/protocols/delta';
import { callShapes } from '../tools/registry';
import { type Environment, modelsWorkspace } from './environment';
import type { SessionEvent } from './events';
import { doubtsAbout } from './fact-check';
import { type NextRequest, nextRequest } from './next-request';
import { receive } from './receive';
import type { Recorder } from './recorder';
import { recount, refresh } from './refresh';
import { replyEvent } from './reply';
import { abandonment, failure } from './request-failure';
import { nextMove } from './transitions';
import { breakCause } from './view/context';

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
