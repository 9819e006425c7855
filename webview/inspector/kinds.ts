import type { ItemKind } from '../../core/internal';

/** In the order of the budget bar. Each kind's colour is in `inspector.css`. */
export const KINDS: Record<ItemKind, { readonly name: string; readonly icon: string }> = {
  system: { name: 'System', icon: 'settings' },
  tool: { name: 'Tool', icon: 'wrench' },
  memory: { name: 'Memory', icon: 'book' },
  skill: { name: 'Skill', icon: 'mortar-board' },
  user: { name: 'Message', icon: 'account' },
  attachment: { name: 'Attached', icon: 'attach' },
  passage: { name: 'Passage', icon: 'code' },
  reasoning: { name: 'Reasoning', icon: 'lightbulb' },
  assistant: { name: 'Reply', icon: 'comment' },
  tool_call: { name: 'Call', icon: 'arrow-right' },
  tool_result: { name: 'Result', icon: 'output' },
  note: { name: 'Note', icon: 'note' },
};

export const KIND_IDS = Object.keys(KINDS) as ItemKind[];
