/** A weak model does what it heard last, so each request ends on what is wanted. */
import { type Item, runtimeNote } from '../context/item';
import { quoting, toolNamed, type Turn } from '../machine/agent';
import { MODES } from '../machine/modes';
import type { Aid } from './aid';
import { isWithoutEditTool, wantsChange } from './intent';
import { hasExcerpts } from './tool-offer';

export const reminder: Aid = {
  name: 'reminder',
  notes(turn, earlier) {
    const { state, task } = turn;
    const kinds = earlier.map(({ metadata }) => metadata?.noteKind);
    const latest = lastSaid(turn);
    if (!latest || kinds.includes('reminder')) return [];
    // Hearing the task again, it reports the same again.
    if (
      latest.kind === 'tool_call' &&
      toolNamed(turn.agent, latest.label.split(' ')[0] ?? '')?.effect === 'report'
    )
      return [runtimeNote('reminder', 'reminder', 'If there is no other bug, sum up in one sentence.')];
    // It repeats its call unless it hears the question again.
    if (latest.kind === 'tool_call')
      return [quoting(turn, 'reminder', 'reminder', 'With that result, go on with: ')];
    if (latest.kind !== 'user' || kinds.includes('tool_offer') || !hasExcerpts(state)) return [];

    const { firstOrder } = MODES[state.settings.mode];
    if (firstOrder !== undefined && task.turns === 0)
      return [runtimeNote('reminder', 'reminder', firstOrder)];
    const own = state.items
      .slice(task.firstItem)
      .filter(({ metadata }) => !metadata.addition && !isAside(metadata));
    const [before, last] = own.slice(-2);
    // Told only before the question that a name was not found, it still invents it.
    const absent = last === latest && before?.state === 'active' ? before.metadata.absent : undefined;
    if (absent !== undefined) return [runtimeNote('reminder', 'reminder', notFound(absent))];
    // The system prompt still asks for code.
    if (isWithoutEditTool(state) && !wantsChange(turn))
      return [quoting(turn, 'reminder', 'reminder', 'Change nothing, and answer in words: ')];
    return last?.kind === 'passage' ? [quoting(turn, 'reminder', 'reminder', '')] : [];
  },
};

function notFound(name: string): string {
  return `The search found no \`${name}\`. Begin by saying whether the search found \`${name}\`.`;
}

/** The last thing that the user or the model said, unless the runtime has given an order since. */
export function lastSaid({ state, task }: Turn): Item | undefined {
  const latest = state.items.findLast(
    (item) =>
      (isSpoken(item) || isOrder(item)) && !(item.state === 'excluded' && item.decidedBy === 'runtime'),
  );
  return task.cutOff || latest?.kind === 'note' || latest?.state === 'excluded' ? undefined : latest;
}

export function isSpoken({ kind }: Item): boolean {
  return kind === 'tool_call' || kind === 'assistant' || kind === 'user';
}

function isOrder({ metadata: { noteKind } }: Item): boolean {
  return (
    noteKind === 'order' || noteKind === 'follow_up' || noteKind === 'reminder' || noteKind === 'invalid_call'
  );
}

function isAside({ noteKind }: Item['metadata']): boolean {
  return noteKind === 'question' || noteKind === 'choice';
}
