import { describeFailure, type Failure } from '../base/errors';
import { type Draft, headline } from '../context/item';
import type { Outcome } from './calls/plan';
import type { SessionEvent } from './events';
import { fold } from './fold';
import { type Call, newItems, type State } from './state';

/** A call in a few words: its first argument. */
export function subjectOf(args: Call['arguments']): string {
  const subject = args.path ?? Object.values(args)[0];
  return typeof subject === 'string' ? headline(subject) : '';
}

export function failedOutcome(call: Call, failure: Pick<Failure, 'cause' | 'cure'>): Outcome {
  return {
    failed: true,
    result: { label: subjectOf(call.arguments) || call.name, content: describeFailure(failure) },
  };
}

/** The events that close a call. Every call of the model's gets a result, so that requests stay well formed. */
export function finish(
  state: State,
  call: Call,
  outcome: Outcome,
  actor: SessionEvent['actor'] = 'runtime',
): SessionEvent[] {
  const { drafts = [], steps = [], hashes = {}, parts, after } = outcome;
  const finished: SessionEvent = {
    type: 'call.finished',
    actor,
    id: call.id,
    items: newItems(state, [...resultDrafts(state, call, outcome), ...drafts]),
    steps: [...steps],
    hashes,
    parts,
  };
  return [finished, ...(after?.(fold(state, [finished])) ?? [])];
}

function resultDrafts(state: State, call: Call, { result, failed }: Outcome): Draft[] {
  if (!result) return [];
  const callId = call.actor === 'runtime' ? undefined : call.id;
  const evidence = result.evidence && [...result.evidence];
  const draft: Draft = {
    kind: 'tool_result',
    source: call.name,
    label: result.label,
    content: result.content,
    metadata: { callId, evidence, failed },
  };
  const asked =
    callId === undefined ? undefined : state.items.findLast(({ metadata }) => metadata.callId === callId);
  if (asked?.state !== 'excluded') return [draft];
  return [{ ...draft, state: 'excluded', reason: asked.reason, decidedBy: asked.decidedBy }];
}

/** Closes every call that is left, without running it. */
export function abandonCalls(state: State, calls: readonly Call[], cause: string): SessionEvent[] {
  const events: SessionEvent[] = [];
  for (const call of calls) {
    const outcome = call.actor === 'runtime' ? {} : failedOutcome(call, { cause, cure: '' });
    events.push(...finish(fold(state, events), call, outcome));
  }
  return events;
}
