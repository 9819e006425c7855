import { answerRoom } from '../../gateway/protocols';
import type { Settings } from '../state';

/** A share of the room, up to a limit. A weak model reads slowly and is easily led astray, so its limits are low. */
const BUDGETS = {
  wholeMemory: { share: 0.15, most: 3000, guided: 200 },
  memorySections: { share: 0.1, most: 2000, guided: 160 },
  nestedMemory: { share: 0.08, most: 1500, guided: 120 },
  skillList: { share: 0.08, most: 2000, guided: 150 },
  loadedSkill: { share: 0.4, most: 12_000, guided: 1500 },
  mcpTools: { share: 0.25, most: 8000, guided: 400 },
};

/** It depends on the settings alone, so that what fits does not change from one request to the next. */
export function budgetFor(kind: keyof typeof BUDGETS, { model }: Settings): number {
  const { share, most, guided } = BUDGETS[kind];
  return Math.floor(
    Math.min((model.window - answerRoom(model)) * share, model.help === 'guided' ? guided : most),
  );
}
