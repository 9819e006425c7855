import type { Cursor } from './cursor';

/**
 * How a call's syntax ended. `open`: every value is whole, but a closing bracket or tag is missing.
 * `cut`: the text ends inside a value. `broken`: it cannot be read. `deep`: it is nested past the limit.
 */
export type Ending = 'closed' | 'open' | 'cut' | 'broken' | 'deep';

/** A call as the model wrote it, not yet judged. */
export interface CallAttempt {
  readonly name: string;
  readonly named?: unknown;
  readonly positional?: readonly unknown[];
  readonly ending: Ending;
}

/** What a reader knows of the place where it reads. */
export interface Site {
  readonly tools: Vocabulary;
  /** A marker such as `<tool_call>` came first, so whatever follows is meant as a call. */
  readonly announced: boolean;
  /** No prose came first. */
  readonly leading: boolean;
}

/**
 * Reads one family of call syntax. It returns `undefined`, without moving, if the text is not of its
 * family, and no attempts if it read something that proved to be no call.
 */
export type Reader = (cursor: Cursor, site: Site) => CallAttempt[] | undefined;

export function isReadable(ending: Ending): boolean {
  return ending === 'closed' || ending === 'open';
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What readers ask about names, to tell a call from data that looks like one. */
export interface Vocabulary {
  knows(name: string): boolean;
  resembles(name: string): boolean;
  accepts(name: string, key: string): boolean;
}
