import type { ChangeStep } from '../../changes/attempt';
import type { Draft, Excerpt } from '../../context/item';
import type { Environment } from '../../tools/environment';
import type { Workspace } from '../../workspace/ports';
import type { Question } from '../approvals';
import type { SessionEvent } from '../events';
import type { Call, State, Task } from '../state';

export interface CallScope {
  readonly call: Call;
  readonly state: State;
  readonly task: Task;
  readonly environment: Environment;
  readonly workspace: Workspace;
  /** The most tokens that the result may take. */
  readonly budget: number;
  readonly signal: AbortSignal;
  readonly onOutput: (text: string) => void;
}

/** A call, worked out and not yet run. `run` does exactly what `question` shows. */
export interface Plan {
  readonly question?: Question;
  /** Recorded in place of running, when what was staged no longer holds. The call is then planned again. */
  readonly revise?: readonly ChangeStep[];
  run(): Outcome | Promise<Outcome>;
}

export type Planner = (scope: CallScope) => Plan | Promise<Plan>;

export interface Outcome {
  readonly result?: Excerpt;
  readonly failed?: boolean;
  /** Items beside the result. */
  readonly drafts?: readonly Draft[];
  readonly steps?: readonly ChangeStep[];
  /** Files that the model now knows at another hash. */
  readonly hashes?: Readonly<Record<string, string>>;
  /** Parts of a diff that wait their turn. */
  readonly parts?: readonly Excerpt[];
  /** What follows from it, given the state once the call has finished. */
  readonly after?: (state: State) => readonly SessionEvent[];
}
