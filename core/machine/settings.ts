import * as z from 'zod';
import { modelSetupSchema } from '../gateway/setup';
import { aidSchema } from '../policy/aids';
import { modeSchema } from '../policy/modes';

/** A session's settings. They are logged, and come back with it. */
export const settingsSchema = z.object({
  mode: modeSchema,
  model: modelSetupSchema,
  /** Requests that a task may make before a person must say "continue". */
  turnBudget: z.number().int().positive(),
  /** Offer the model `amend`. */
  introspect: z.boolean(),
  /** Offer the model `shell`, in BUILD. */
  shell: z.boolean(),
  /** Patterns to hide in this session, beside the host's. */
  secrets: z.array(z.string()).optional(),
  /** Checks of this session, a command for each name. They go before the host's, as their time limit does. */
  checks: z.record(z.string(), z.string()).optional(),
  checkTimeoutMs: z.number().positive().optional(),
  repairRounds: z.number().int().min(0),
  /** What happens to a change that is still red after its repairs. */
  onFailure: z.enum(['roll_back', 'escalate']),
  /** No folder is open, so there is nothing for the built-in tools to work on. */
  noRepository: z.boolean().optional(),
  /** Aids that are switched off. */
  without: z.array(aidSchema).optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export const DEFAULT_SETTINGS: Omit<Settings, 'model'> = {
  mode: 'ask',
  turnBudget: 12,
  introspect: false,
  shell: false,
  repairRounds: 2,
  onFailure: 'roll_back',
};
