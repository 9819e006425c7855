/** What the benchmark needs of Reins and of each peer. */
import type { Task } from '../tasks/task';
import type { ModelCall } from './calls';
import type { RecordingProxy } from './proxy';
import type { Stopwatch } from './stopwatch';

export interface Setting {
  readonly task: Task;
  /** The prepared repository. */
  readonly folder: string;
  /** An empty folder for the agent's own state. */
  readonly home: string;
  readonly model: string;
  readonly proxy: RecordingProxy;
  readonly watch: Stopwatch;
}

export interface Conduct {
  /** `done` if the agent itself holds the task to be finished. */
  readonly status: string;
  readonly failure?: { readonly code: string; readonly cause: string };
  readonly answer: string;
  readonly calls: readonly ModelCall[];
  readonly invalidCalls: number;
  /** In Markdown. */
  readonly transcript: string;
}

export interface Agent {
  /** It needs a chat template with tools. */
  readonly callsNatively: boolean;
  takes(task: Task): boolean;
  /** Stops when the watch's signal says so. */
  run(setting: Setting): Promise<Conduct>;
}
