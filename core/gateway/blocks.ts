import type * as z from 'zod';
import type { Arguments } from '../context/item';

/** A normalized reply is a list of these, in the order produced. */
export type Block =
  | { readonly kind: 'reasoning' | 'text'; readonly text: string }
  | { readonly kind: 'call'; readonly name: string; readonly arguments: Arguments }
  /** An attempted call that must not run. `reason` tells the model how to get it right. */
  | { readonly kind: 'invalid'; readonly name?: string; readonly reason: string };

/** What the normalizer knows of a tool. */
export interface CallShape {
  readonly name: string;
  readonly parameters: z.ZodObject;
  /** A cut-off call of such a tool is never completed by guess. */
  readonly mutates: boolean;
}
