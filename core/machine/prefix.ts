/** The system prompt and the tools that a request lists. */
import { type Draft, includedItems, type Item, runtimeNote, toolItems } from '../context/item';
import { TOOL_OFFER } from '../context/projection';
import { roughSize } from '../context/tokens';
import { PROTOCOLS } from '../gateway/protocols';
import { findTool, isAvailable, schemaOf, specOf, TOOLS } from '../tools/registry';
import type { ToolDefinition } from '../tools/tool';
import { taskProfile } from './evidence';
import { systemPrompt } from './prompts';
import type { Settings, State, Task } from './state';

/**
 * Whether the model answers from the passages before it is offered tools. The native protocol cannot
 * offer them later without breaking the cache.
 */
export function defersTools({ model }: Settings): boolean {
  return model.help === 'guided' && model.protocol !== 'native';
}

/** The system prompt and every tool: the first items of each session, the same in every workspace. */
export function prefixDrafts(settings: Settings): Draft[] {
  const codec = PROTOCOLS[settings.model.protocol];
  const offersTools = !defersTools(settings);
  const system = [
    systemPrompt(settings, offersTools),
    offersTools && !settings.noRepository ? codec.instructions : '',
  ];
  return [
    { kind: 'system', source: 'runtime', label: 'System prompt', content: system.join('\n').trim() },
    ...TOOLS.map((tool) => toolDraft(tool, settings)),
  ];
}

export function toolDraft(tool: ToolDefinition, settings: Settings): Draft {
  return {
    kind: 'tool',
    source: 'runtime',
    label: tool.name,
    content: PROTOCOLS[settings.model.protocol].describe(specOf(tool)),
    metadata: { parameters: schemaOf(tool), unavailable: !isAvailable(tool, settings) },
  };
}

/** The prefix items that new settings rewrite. A drop, a pin or a note stays with its item. */
export function rewrittenPrefix(items: readonly Item[], from: Settings, to: Settings): Item[] {
  const before = prefixDrafts(from);
  return prefixDrafts(to).flatMap((draft, index) => {
    const item = items.find(({ kind, label }) => kind === draft.kind && label === draft.label);
    if (!item || JSON.stringify(draft) === JSON.stringify(before[index])) return [];
    const text =
      draft.content === before[index]?.content
        ? {}
        : { content: draft.content, size: roughSize(draft.content) };
    return [{ ...item, ...text, metadata: draft.metadata ?? {} }];
  });
}

// A weak model answers from the passages first. It is offered tools later, and only those that its task needs.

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
