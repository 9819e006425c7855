/** What the runtime does for a model unasked. Each can be switched off, to measure what it is worth. */
import * as z from 'zod';

export const aidSchema = z.enum([
  /** Search before the first request. */
  'look',
  /** Read from the prompt which evidence and which tools the task needs. */
  'profile',
  /** Search again when the first look was not enough. */
  'second-look',
  /** Hold an answer to what was read. */
  'evidence',
  /** Stop repeats, cycles and looping text. */
  'progress',
  /** Take code in an answer as the edit, and find its place. */
  'placing',
  /** Ask again at once for an edit that changes nothing or does not parse. */
  'redraw',
]);
export type Aid = z.infer<typeof aidSchema>;

export function uses({ without }: { readonly without?: readonly Aid[] }, aid: Aid): boolean {
  return !without?.includes(aid);
}
