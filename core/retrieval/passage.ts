import type { Evidence, Excerpt } from '../context/item';
import type { EditorPort } from '../host/ports';
import type { Mode } from '../policy/modes';

/** What the runtime's own search found. `content` is sent as it stands, so it names its file and lines. */
export interface Passage extends Excerpt {
  /** Why it was chosen, for the person: "defines slugify". */
  readonly reason: string;
  /** False for a runner-up that missed the budget; it is listed as excluded. */
  readonly fits: boolean;
}

export interface LookQuery {
  readonly prompt: string;
  /** Earlier prompts of the session, latest first: a follow-up may have no subject of its own. */
  readonly earlier: readonly string[];
  /** The model's answer to the latest of them. */
  readonly answer?: string | undefined;
  /** The most tokens that the passages that fit may take together, by `estimateTokens`. */
  readonly budget: number;
  /** ASK unless given. */
  readonly mode?: Mode;
  /** The lines that the model can still see. They are not sent again while their file is unchanged. */
  readonly held?: readonly Evidence[];
  /** The model can weigh several candidates, and a change may touch them all. */
  readonly broad?: boolean;
  readonly editor?: EditorPort | undefined;
  readonly signal: AbortSignal;
}
