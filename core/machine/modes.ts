import * as z from 'zod';

export const modeSchema = z.enum(['ask', 'plan', 'review', 'debug', 'build']);
export type Mode = z.infer<typeof modeSchema>;

/** What a tool can do to the world. Modes grant effects, never tools by name. */
export type ToolEffect = 'read' | 'context' | 'check' | 'edit' | 'shell';

const GRANTS: Record<Mode, readonly ToolEffect[]> = {
  ask: ['read', 'context'],
  plan: ['read', 'context'],
  review: ['read', 'context'],
  debug: ['read', 'context', 'check'],
  build: ['read', 'context', 'check', 'edit', 'shell'],
};

export function modeAllows(mode: Mode, effect: ToolEffect): boolean {
  return GRANTS[mode].includes(effect);
}
