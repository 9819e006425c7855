/** One request to the model, from the refreshed state to the recorded reply. */
import type { Draft } from '../context/item';
import { type Failure, failureOf } from '../errors';
import { OverflowError } from '../gateway/failures';
import { normalize } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import { cacheBreakOf, deltaOf } from '../gateway/protocols/delta';
import type { Workspace } from '../host/ports';
import { citationsIn } from '../policy/citations';
import { callShapes } from '../tools/registry';
import { ended } from './conclude';
import { requestFailed } from './endings';
import { type Environment, modelsWorkspace } from './environment';
import type { SessionEvent } from './events';
import { type NextRequest, nextRequest } from './next-request';
import { receive } from './receive';
import type { Recorder } from './recorder';
import { rewrittenPrefix } from './prefix';
import { recount, refresh } from './refresh';
import { replyEvent, textDraft } from './reply';
import type { Settings } from './settings';
import { newItems, openTask, type State } from './state';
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
    recorder.record(...failed(recorder.state, next.overflow.failure));
    return;
  }

  recorder.record(...next.events, sentEvent(next));
  const { settings } = recorder.state;
  try {
    const reply = await receive(recorder, environment, next.body, signal);
    const parts = PROTOCOLS[settings.model.protocol].unwrap(reply.parts);
    const blocks = normalize({ ...reply, parts }, callShapes(settings));
    const answer = blocks.flatMap((block) => (block.kind === 'text' ? [block.text] : [])).join('\n');
    const workspace = modelsWorkspace(environment, recorder.state);
    const missing = await missingPlaces(workspace, answer).catch(() => []);
    recorder.record(replyEvent(recorder.state, blocks, reply, missing));
  } catch (error) {
    recorder.record(...abandoned(recorder, signal.aborted ? undefined : error));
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

const MOST_CITATIONS = 40;

/** The files and lines that an answer names and the workspace lacks. One that it calls new is no such claim. */
async function missingPlaces(workspace: Workspace, answer: string): Promise<string[]> {
  const missing = new Set<string>();
  for (const { path, line, offset } of citationsIn(answer).slice(0, MOST_CITATIONS)) {
    if (/\b(new|create)\b/i.test(answer.slice(Math.max(0, offset - 30), offset + path.length + 12))) continue;
    const file = await workspace.read(path).catch(() => null);
    if (file === undefined && (await workspace.files(`**/${path}`)).length === 0) missing.add(path);
    if (line !== undefined && file?.text !== undefined && line > file.text.split('\n').length)
      missing.add(`${path}:${line}`);
  }
  return [...missing];
}

/** Without an error, the user stopped it, and what follows is up to their command. */
function abandoned({ state, activity }: Recorder, error: unknown): SessionEvent[] {
  const failure = error === undefined ? undefined : failureOf(error);
  const reason = failure?.cause ?? 'Stopped.';
  const partial = (activity?.blocks ?? []).map((block): Draft => ({
    ...textDraft(block),
    state: 'excluded',
    reason: 'the reply did not finish',
    decidedBy: 'runtime',
  }));
  const overflow = error instanceof OverflowError ? error : undefined;
  const events: SessionEvent[] = [
    {
      type: 'request.abandoned',
      actor: 'runtime',
      reason,
      items: newItems(state, partial),
      reported: overflow?.promptTokens,
    },
  ];
  if (!failure) return events;

  const { settings: before } = state;
  const lacksTools = failure.code === 'tools_unsupported' && before.model.protocol === 'native';
  const window = Math.min(overflow?.window ?? Infinity, before.model.window);
  // What the server has just revealed about itself holds for the retry.
  if (lacksTools || window < before.model.window) {
    const settings: Settings = {
      ...before,
      model: { ...before.model, window, ...(lacksTools && { protocol: 'text' }) },
    };
    events.push({
      type: 'settings.changed',
      actor: 'runtime',
      settings,
      items: rewrittenPrefix(state.items, before, settings),
    });
  }
  const cure = lacksTools
    ? `This session now uses the text protocol: retry. Otherwise: ${failure.cure}`
    : failure.cure;
  return [...events, ...failed(state, { ...failure, cure })];
}

function failed(state: State, failure: Failure): SessionEvent[] {
  const task = openTask(state);
  return task ? [ended(requestFailed(task, failure))] : [];
}
