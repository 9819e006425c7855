/** What is recorded of a reply, and of a request that got none. */
import { type Failure, failureOf } from '../base/errors';
import { type Draft, headline, runtimeNote } from '../context/item';
import { OverflowError } from '../gateway/failures';
import type { Judged } from '../gateway/normalize';
import type { ModelSetup } from '../gateway/setup';
import type { RawReply } from '../gateway/stream';
import type { Activity } from '../session/view/types';
import { namedPath } from '../tools/edit/named-path';
import { isRepeat } from '../tools/edit/repeats';
import { findTool } from '../tools/registry';
import { subjectOf } from './calls';
import { ended } from './conclude';
import { requestFailed } from './endings';
import type { SessionEvent } from './events';
import type { Doubts } from './fact-check';
import { rewrittenPrefix } from './prefix';
import { type Call, callId, newItems, openTask, type State } from './state';

export const INVALID_CALL = 'invalid call';

/** A normalized reply as items and calls. History keeps only this clean form. */
export function replyEvent(
  state: State,
  blocks: readonly Judged[],
  reply: RawReply,
  doubts: Doubts,
): SessionEvent {
  const calls: Call[] = [];
  const drafts: Draft[] = [];
  const invalid = blocks.filter((block) => block.kind === 'invalid');

  for (const block of blocks) {
    if (block.kind === 'call') {
      if (isEdit(block) && isRepeat(block, calls.filter(isEdit))) continue;
      const id = callId(state.callCount + calls.length + 1);
      const call: Call = {
        id,
        name: block.name,
        arguments: block.arguments,
        actor: 'model',
        status: 'decided',
      };
      calls.push(call);
      drafts.push(callDraft(call));
    } else if (block.kind !== 'invalid') {
      const withheld = block.kind === 'reasoning' && !state.settings.model.keepReasoning;
      drafts.push({ ...textDraft(block), ...(withheld && NOT_SENT_BACK) });
    }
  }
  // What the runtime says next needs a turn of the model's before it, or it would alter a message already sent.
  const [attempted] = invalid;
  if (!drafts.some(({ kind }) => kind !== 'reasoning')) {
    const content = attempted ? `I tried to call ${attempted.name ?? 'a tool'}.` : '(no answer)';
    drafts.push({ kind: 'assistant', source: 'runtime', label: content, content });
  }
  const reasons = [...new Set(invalid.map(({ reason }) => reason))];
  const lostEdits = state.settings.mode === 'build' ? editsLost(blocks, state) : [];
  if (attempted) {
    const note = runtimeNote(INVALID_CALL, reasons.join('\n'));
    drafts.push(lostEdits.length > 0 ? { ...note, metadata: { ...note.metadata, lostEdits } } : note);
  }

  const ahead = state.items.length - (state.lastRequest?.items ?? 0);
  return {
    type: 'reply.received',
    actor: 'model',
    items: newItems(
      state,
      ahead > 0 ? drafts.map((draft) => ({ ...draft, metadata: { ...draft.metadata, ahead } })) : drafts,
    ),
    calls,
    invalid: invalid.map(({ reason }) => reason),
    steps: [...new Set(lostEdits)].map((path) => ({ kind: 'edit_failed', path })),
    ...doubts,
    finishReason: reply.finishReason,
    usage: reply.usage,
    speed: reply.speed,
  };
}

function isEdit({ name }: { readonly name: string }): boolean {
  return findTool(name)?.effect === 'edit';
}

/** The path of each edit that will not run, from the workspace's root; empty where it names none. */
function editsLost(blocks: readonly Judged[], { workspace, hashes }: State): string[] {
  const edits = blocks.flatMap(({ lost = [] }) => lost.filter(isEdit));
  return edits.map(({ path }) => namedPath(path, workspace, Object.keys(hashes)));
}

const NOT_SENT_BACK = {
  state: 'excluded',
  reason: 'reasoning is not sent back',
  decidedBy: 'runtime',
} as const;

export function textDraft({ kind, text }: { kind: 'reasoning' | 'text'; text: string }): Draft {
  return {
    kind: kind === 'text' ? 'assistant' : 'reasoning',
    source: 'model',
    label: headline(text),
    content: text,
  };
}

export function callDraft({ id, name, arguments: args }: Call): Draft {
  return {
    kind: 'tool_call',
    source: 'model',
    label: `${name} ${subjectOf(args)}`.trim(),
    content: JSON.stringify({ name, arguments: args }),
    metadata: { callId: id },
  };
}

// What is recorded of a request that got no whole reply.

const UNFINISHED = { state: 'excluded', reason: 'the reply did not finish', decidedBy: 'runtime' } as const;

/** Without an error, the user stopped it, and what follows is up to their command. */
export function abandonment(state: State, activity: Activity | undefined, error: unknown): SessionEvent[] {
  const partial = (activity?.blocks ?? []).map((block): Draft => ({ ...textDraft(block), ...UNFINISHED }));
  const abandoned = { type: 'request.abandoned', actor: 'runtime', items: newItems(state, partial) } as const;
  if (error === undefined) return [{ ...abandoned, reason: 'Stopped.' }];

  const { code, cause, cure } = failureOf(error);
  const reported = error instanceof OverflowError ? error.promptTokens : undefined;
  const revealed = revealedBy(error, state.settings.model);
  const advice = revealed ? `${revealed.remedy}: retry. Otherwise: ${cure}` : cure;
  return [
    { ...abandoned, reason: cause, reported },
    ...(revealed ? [corrected(state, revealed.setup)] : []),
    ...failure(state, { code, cause, cure: advice }),
  ];
}

interface Revelation {
  readonly setup: Partial<ModelSetup>;
  readonly remedy: string;
}

/** What a server's refusal says about it that discovery could not see. */
function revealedBy(error: unknown, { window, protocol, constrain }: ModelSetup): Revelation | undefined {
  if (error instanceof OverflowError && error.window !== undefined && error.window < window) {
    return { setup: { window: error.window }, remedy: `This session now keeps to ${error.window} tokens` };
  }
  const { code } = failureOf(error);
  if (code === 'tools_unsupported' && protocol === 'native') {
    return {
      setup: { protocol: 'text', lacksTools: true },
      remedy: 'This session now uses the text protocol',
    };
  }
  return code === 'grammar_unsupported' && constrain !== false
    ? { setup: { constrain: false }, remedy: 'This session now asks for no grammar' }
    : undefined;
}

function corrected({ settings: before, items }: State, revealed: Partial<ModelSetup>): SessionEvent {
  const settings = { ...before, model: { ...before.model, ...revealed } };
  return {
    type: 'settings.changed',
    actor: 'runtime',
    settings,
    items: rewrittenPrefix(items, before, settings),
  };
}

export function failure(state: State, cause: Failure): SessionEvent[] {
  const task = openTask(state);
  return task ? [ended(requestFailed(task, cause))] : [];
}
