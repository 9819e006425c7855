/** What the benchmark and its probe say to each other, as a line of JSON each. */
import * as z from 'zod';

export type Order =
  | { readonly type: 'command'; readonly id: string; readonly args: readonly unknown[] }
  /** Ends one watch and begins the next. With `profile`, the next one's CPU profile is saved in that file. */
  | { readonly type: 'read'; readonly profile?: string };

export const readingSchema = z.object({
  /** The longest block of the event loop, by the clock and in the CPU time of its thread. */
  blockMs: z.number(),
  blockCpuMs: z.number(),
  peakRss: z.number(),
  /** These two follow a full collection. The heap includes buffers. */
  rss: z.number(),
  heap: z.number(),
});
export type Reading = z.infer<typeof readingSchema>;
