import type { Draft, Item } from '../context/item';
import { roughSize } from '../context/size';
import { PROTOCOLS } from '../gateway/protocols';
import { isAvailable, schemaOf, specOf, TOOLS } from '../tools/registry';
import type { ToolDefinition } from '../tools/tool';
import { systemPrompt } from './prompts';
import type { Settings } from './settings';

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
