import { ReinsError } from '../../errors';
import type { Command } from '../commands';
import type { Environment } from '../environment';
import type { Recorder } from '../recorder';

export interface Controls {
  readonly recorder: Recorder;
  readonly environment: Environment;
  /** Ends the request or call under way, and resolves once its outcome is recorded. */
  readonly halt: () => Promise<void>;
}

/** A handler reads `recorder.state` after its last `await`, since the machine may have moved meanwhile. */
export type Handlers<Type extends Command['type']> = {
  readonly [Each in Type]: (
    command: Extract<Command, { type: Each }>,
    controls: Controls,
  ) => void | Promise<void>;
};

export function notNow(cause: string, cure = ''): ReinsError {
  return new ReinsError('not_now', cause, cure);
}
