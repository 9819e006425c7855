import type { Item } from '../../context/item';
import { NEXT_PART } from '../fold-task';
import type { Task } from '../state';

/** Of a task's items, those that the model said and that no longer count: by id, each with the reason. */
export function supersededIn(items: readonly Item[], { sentBack }: Task): Map<string, string> {
  const reasons = new Map<string, string>();
  // The walk goes backwards, so it meets what became of an answer before it meets the answer.
  let fate: string | undefined;
  let spokeAgain = false;
  for (const item of items.toReversed()) {
    const { id, kind, source, metadata } = item;
    if (source === 'model') {
      const reason = discardedFor(item, sentBack) ?? (kind === 'assistant' ? fate : undefined);
      if (reason) reasons.set(id, reason);
      spokeAgain = true;
    } else if (kind === 'user' || metadata.callId !== undefined || metadata.purpose === NEXT_PART) {
      fate = undefined;
      if (kind === 'user') spokeAgain = false;
    } else if (kind === 'note' && sentBack.includes(metadata.purpose ?? '')) {
      fate = `sent back: ${metadata.purpose}`;
    } else if (metadata.failed && spokeAgain) {
      fate = 'sent back: its change did not go through';
    }
  }
  return reasons;
}

function discardedFor(
  { state, reason = '', decidedBy }: Item,
  sentBack: readonly string[],
): string | undefined {
  if (state !== 'excluded') return undefined;
  if (decidedBy === 'runtime' && sentBack.some((purpose) => reason.endsWith(purpose))) return reason;
  return decidedBy === 'user' && reason === 'asked again' ? reason : undefined;
}
