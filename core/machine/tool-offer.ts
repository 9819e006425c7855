/** A weak model answers from the passages first. It is offered tools later, and only those that its task needs. */
import { type Draft, type Item, runtimeNote } from '../context/item';
import { TOOL_OFFER } from '../context/projection';
import { includedItems, toolItems } from '../context/sieve';
import { PROTOCOLS } from '../gateway/protocols';
import { findTool } from '../tools/registry';
import { taskProfile } from './evidence';
import { defersTools } from './prefix';
import type { State, Task } from './state';

/** The tools of the mode that the model has not been offered yet. */
export function heldTools({ settings, items }: State): Item[] {
  if (!defersTools(settings)) return [];
  const offers = includedItems(items).filter(({ metadata }) => metadata.purpose === TOOL_OFFER);
  return toolItems(items).filter(
    ({ label, metadata }) =>
      !metadata.unavailable && !offers.some((offer) => offer.metadata.tools?.includes(label) ?? true),
  );
}

/** The note after which these tools are listed; none for no tools. */
export function offerOf({ settings }: State, tools: readonly Item[]): Draft[] {
  if (tools.length === 0) return [];
  const offer = runtimeNote(TOOL_OFFER, PROTOCOLS[settings.model.protocol].instructions);
  return [{ ...offer, metadata: { ...offer.metadata, tools: tools.map(({ label }) => label) } }];
}

/** The offer of those held tools that the task has a use for. */
export function offerFor(state: State, task: Task): Draft[] {
  const { tools } = taskProfile(state, task);
  const isNeeded = (tool: Item): boolean =>
    !tools || tools.includes(tool.label) || (tools.length > 0 && isAdded(tool));
  return offerOf(state, heldTools(state).filter(isNeeded));
}

/** The profile knows only the usual tools, not those that the user switched on or added. */
function isAdded({ label, state, metadata }: Item): boolean {
  if (metadata.addition) return state === 'active';
  return !['read', 'check', 'edit'].includes(findTool(label)?.effect ?? '');
}
