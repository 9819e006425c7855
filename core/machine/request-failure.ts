/** What is recorded of a request that got no whole reply. */
import type { Draft } from '../context/item';
import { type Failure, failureOf } from '../errors';
import { OverflowError } from '../gateway/failures';
import type { ModelSetup } from '../gateway/setup';
import { ended } from './conclude';
import { requestFailed } from './endings';
import type { SessionEvent } from './events';
import { rewrittenPrefix } from './prefix';
import { textDraft } from './reply';
import { newItems, openTask, type State } from './state';
import type { Activity } from './views';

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
