/** One request to the model, from the refreshed state to the recorded reply. */
import type { Draft } from '../context/item';
import { type Failure, failureOf } from '../errors';
import { streamReply } from '../gateway/client';
import { OverflowError } from '../gateway/failures';
import { normalize, previewBlocks } from '../gateway/normalize';
import { PROTOCOLS } from '../gateway/protocols';
import { cacheBreakOf, deltaOf } from '../gateway/protocols/delta';
import type { RawReply, RequestBody } from '../gateway/wire';
import type { Workspace } from '../host/ports';
import { citationsIn } from '../policy/citations';
import { callShapes } from '../tools/registry';
import { ended } from './conclude';
import { type Environment, modelsWorkspace } from './environment';
import type { SessionEvent } from './events';
import { type NextRequest, nextRequest } from './next-request';
import type { Recorder } from './recorder';
import { refresh } from './refresh';
import { replyEvent, textDraft } from './reply';
import { lastTask, newItems } from './state';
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
    recorder.record(failed(next.overflow.failure));
    return;
  }

  recorder.record(...next.events, sentEvent(next));
  const { settings } = recorder.state;
  try {
    const reply = await stream(recorder, environment, next.body, signal);
    const parts = PROTOCOLS[settings.model.protocol].unwrap(reply.parts);
    const blocks = await normalize({ ...reply, parts }, callShapes(settings));
    const answer = blocks.flatMap((block) => (block.kind === 'text' ? [block.text] : [])).join('\n');
    const workspace = modelsWorkspace(environment, lastTask(recorder.state)?.attempt.staged ?? []);
    const missing = await missingPlaces(workspace, answer);
    recorder.record(replyEvent(recorder.state, blocks, reply, missing));
  } catch (error) {
    recorder.record(...abandoned(recorder, signal.aborted ? undefined : error));
  } finally {
    recorder.show(undefined);
  }
}

function sentEvent(next: NextRequest): SessionEvent {
  const { state, bill, body } = next;
  const last = state.lastRequest?.body;
  const cacheBreak = last && cacheBreakOf(last, next);
  const guessed = state.items.filter(
    (item) => item.size.rough && item.state === 'active' && bill.costs.has(item.id),
  );
  return {
    type: 'request.sent',
    actor: 'runtime',
    delta: deltaOf(last, body),
    estimated: bill.total,
    tally: bill.tally,
    guessed: guessed.map(({ id }) => id),
    cacheBreak: cacheBreak && breakCause(state, cacheBreak),
  };
}

async function stream(
  recorder: Recorder,
  environment: Environment,
  body: RequestBody,
  signal: AbortSignal,
): Promise<RawReply> {
  const { model } = recorder.state.settings;
  const startedAt = Date.now();
  recorder.show({ startedAt, heardAt: startedAt, blocks: [] });
  return streamReply(await unlessAborted(environment.endpointFor(model.server), signal), body, {
    signal,
    onUpdate(update) {
      const heard = { startedAt, heardAt: Date.now() };
      if (update.kind === 'progress') {
        recorder.show({
          ...heard,
          progress: { processed: update.processed, total: update.total },
          blocks: [],
        });
        return;
      }
      recorder.show({
        ...heard,
        // Worked out when a host draws it, not for every token.
        get blocks() {
          return previewBlocks(PROTOCOLS[model.protocol].unwrap(update.parts));
        },
      });
    },
  });
}

/** Loading a model can take minutes, and Stop must not wait for it. */
function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new Error('Stopped.'));
    signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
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
  const { settings } = state;
  if (overflow?.window !== undefined && overflow.window < settings.model.window) {
    const model = { ...settings.model, window: overflow.window };
    events.push({ type: 'settings.changed', actor: 'runtime', settings: { ...settings, model }, items: [] });
  }
  return failure ? [...events, failed(failure)] : events;
}

function failed(failure: Failure): SessionEvent {
  return ended({ status: 'failed', failure, resume: 'retry' });
}
