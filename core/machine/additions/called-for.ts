import type { Item } from '../../context/item';
import { mentions } from '../../retrieval/relevance';
import type { State } from '../state';
import { promptOf } from './reconcile';

/** The added tools that the task asks for, which even a weak model is offered at once. */
export function calledFor(state: State): Item[] {
  const prompt = promptOf(state);
  const added = state.items.filter(
    ({ state: sent, metadata }) => metadata.addition && sent === 'active' && !metadata.unavailable,
  );
  const hasSkill = added.some(({ source, task }) => source === 'skills' && task === state.tasks.length);
  return added.filter(({ kind, metadata: { mcp } }) => {
    if (kind !== 'tool') return false;
    return mcp ? [mcp.name, mcp.server, 'mcp'].some((name) => mentions(prompt, name)) : hasSkill;
  });
}
