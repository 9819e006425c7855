import type { Evidence, Item } from '../context/item';
import type { Task } from './state';

/** How far back a follow-up's answer is looked for. */
const RECENT_ITEMS = 200;

/** What the model was shown in the last task, and what its answer names of the items before it. */
export function evidenceOf(items: readonly Item[], task: Task): Evidence[] {
  const shown = (item: Item): Evidence[] =>
    item.state === 'excluded' && item.kind !== 'tool_result' ? [] : (item.metadata.evidence ?? []);
  let first = task.firstItem;
  while (items[first - 1]?.kind === 'attachment' && items[first - 1]?.source === 'user') first -= 1;
  const earlier = items
    .slice(Math.max(0, first - RECENT_ITEMS), first)
    .filter((item) => !item.metadata.stale);
  return [
    ...items.slice(first).flatMap(shown),
    ...earlier.flatMap(shown).filter(({ path }) => task.answer.includes(path)),
  ];
}
