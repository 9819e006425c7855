import * as z from 'zod';
import { failureSchema } from '../base/errors';

/** The child's one argument, as JSON. */
export const launchSchema = z.object({
  modelFile: z.string(),
  window: z.number().int().positive().optional(),
});
export type Launch = z.infer<typeof launchSchema>;

/** The child's one message to its parent. */
export const reportSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ready'), socketPath: z.string(), window: z.number() }),
  z.object({ kind: z.literal('failed'), failure: failureSchema }),
]);
export type Report = z.infer<typeof reportSchema>;
