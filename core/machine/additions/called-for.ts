import type { Item } from '../../context/item';
import { addedItems, memoryItems } from '../../context/sieve';
import { bearingsOn, mentions } from '../../retrieval/relevance';
import type { State } from '../state';
import { promptOf } from './reconcile';

/** Whether the memory that is sent speaks of the task. A short file is in every request, so being there proves nothing. */
export function memoryAnswers(state: State): boolean {
  const prompt = promptOf(state);
  const sent = memoryItems(state.items).filter(({ state: standing }) => standing === 'active');
  if (sent.length === 0) return false;
  return bearingsOn(
    prompt,
    sent.map(({ label, content }) => ({ title: label, text: content })),
  ).some(({ isClear }) => isClear);
}

/** The added tools that the task asks for, which even a weak model is offered at once. */
export function calledFor(state: State): Item[] {
  const prompt = promptOf(state);
  const added = addedItems(state.items).filter(
    ({ state: sent, metadata }) => sent === 'active' && !metadata.unavailable,
  );
  const hasSkill = added.some(({ source, task }) => source === 'skills' && task === state.tasks.length);
  return added.filter(({ kind, metadata: { mcp } }) => {
    if (kind !== 'tool') return false;
    return mcp ? [mcp.name, mcp.server, 'mcp'].some((name) => mentions(prompt, name)) : hasSkill;
  });
}
