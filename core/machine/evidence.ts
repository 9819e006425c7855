/** What a task must rest on, and what it does rest on. */
import { type Evidence, includedItems, type Item, memoryItems } from '../context/item';
import { uses } from '../policy/aids';
import { claimsEdit, denies, speaksOfRepository } from '../policy/claims';
import { type Profile, profileOf } from '../policy/profile';
import { isDenial } from '../search/absence';
import { memoryAnswers } from '../sources/memory';
import type { State, Task } from './state';

/** How far back a follow-up's answer is looked for. */
const RECENT_ITEMS = 200;

/** Where a task's items begin, counting what the user attached just before its prompt. */
export function firstItemOf(items: readonly Item[], task: Task): number {
  let first = task.firstItem;
  while (items[first - 1]?.kind === 'attachment' && items[first - 1]?.source === 'user') first -= 1;
  return first;
}

/** What the model was shown in the last task, and what its answer names of the items before it. */
export function evidenceOf(items: readonly Item[], task: Task): Evidence[] {
  const shown = (item: Item): Evidence[] =>
    item.state === 'excluded' && item.kind !== 'tool_result' ? [] : (item.metadata.evidence ?? []);
  const first = firstItemOf(items, task);
  const earlier = items
    .slice(Math.max(0, first - RECENT_ITEMS), first)
    .filter((item) => !item.metadata.stale);
  return [
    ...items.slice(first).flatMap(shown),
    ...memoryItems(items.slice(0, first))
      .filter(({ state }) => state === 'active')
      .flatMap(shown),
    ...earlier.flatMap(shown).filter(({ path }) => task.answer.includes(path)),
  ];
}

export function taskProfile({ settings, tasks }: State, task: Task): Profile {
  if (!uses(settings, 'profile')) return { evidence: 'claims', wantsChange: settings.mode === 'build' };
  const earlier = tasks.slice(Math.max(0, task.number - 5), task.number - 1).map(({ prompt }) => prompt);
  return profileOf(task.prompt, settings.mode, earlier.reverse());
}

/** Asked what it did, a model may tell of an earlier task's change. */
export function claimsChange(state: State, task: Task): boolean {
  const profile = taskProfile(state, task);
  return (
    claimsEdit(task.answer, profile) &&
    (profile.wantsChange || !state.tasks.some(({ attempt }) => attempt.wrote))
  );
}

/** Whether an item has told the model something about the workspace. An error and a denial only repeat a name. */
export function isSource({ kind, source, state, content, metadata }: Item): boolean {
  if (kind === 'user') return content.includes('```') || content.split('\n', 3).length === 3;
  if (kind === 'tool_result') return !metadata.failed || source === 'run_verification' || source === 'shell';
  if (state === 'excluded' || isDenial(metadata.found)) return false;
  return kind === 'passage' || kind === 'attachment' || metadata.evidence !== undefined;
}

/** Whether the model has been shown anything in this task, or something before it that is still sent and still holds. */
export function hasRead(state: State, task: Task): boolean {
  if (memoryAnswers(state)) return true;
  const { items } = state;
  // The look does not repeat what is still sent, however old that is.
  const held = includedItems(items).filter((item) => item.state === 'active' && !item.metadata.stale);
  return [...items.slice(task.firstItem), ...held].some((item) => isSource(item) && item.kind !== 'memory');
}

/** What keeps an answer from being `done`. */
export interface Flaw {
  readonly kind: 'missing' | 'unread' | 'baseless';
  readonly names: readonly string[];
}

export function flawIn(state: State, task: Task): Flaw | undefined {
  if (!uses(state.settings, 'evidence')) return undefined;
  const { missing, unread = [], answer } = task;
  if (missing.length > 0) return { kind: 'missing', names: missing };
  if (unread.length > 0) return { kind: 'unread', names: unread };
  const { evidence } = taskProfile(state, task);
  const isNeeded = evidence === 'claims' ? speaksOfRepository(answer) : evidence !== 'none';
  if (!isNeeded || hasRead(state, task) || (denies(answer) && hasSearched(state, task))) return undefined;
  return { kind: 'baseless', names: [] };
}

/** The model's own searches are reading, even those that find nothing. This is about the runtime's. */
function hasSearched({ settings }: State, { looked }: Task): boolean {
  return looked && settings.model.help !== 'off' && uses(settings, 'look');
}
