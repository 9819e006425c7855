/** The public library. Everything here keeps its name and meaning in every later release. */
import * as z from 'zod';
import { ReinsError } from './base/errors';
import { DEFAULT_SETTINGS } from './machine/state';
import { approveIfRoutine, chooseModel, headlessEnvironment } from './session/headless';
import { SessionStore } from './session/store';
import type { TaskResult } from './session/view/types';

export { ReinsError, type TaskResult };

const optionsSchema = z.strictObject({
  prompt: z.string(),
  /** The workspace; by default the current folder. */
  cwd: z.string().optional(),
  stateDir: z.string().optional(),
  mode: z.enum(['ask', 'plan', 'review', 'debug', 'build']).optional(),
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  /** A GGUF file to run on the embedded engine, in place of a server. */
  modelFile: z.string().optional(),
  model: z.string().optional(),
  window: z.number().int().positive().optional(),
  protocol: z.enum(['auto', 'native', 'constrained', 'text']).optional(),
  /** Approves changes and discovered checks, as `--yes` does. */
  yes: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});
export type TaskOptions = z.infer<typeof optionsSchema>;

/** Runs one task in a new session. It throws a `ReinsError` only if the task cannot start. */
export async function runTask(options: TaskOptions): Promise<TaskResult> {
  const parsed = optionsSchema.safeParse(options);
  if (!parsed.success)
    throw new ReinsError('usage', 'These options are not valid:', z.prettifyError(parsed.error));
  const { prompt, cwd, stateDir, apiKey, mode = 'ask', yes, signal, ...request } = parsed.data;

  const environment = await headlessEnvironment({ cwd, stateDir, apiKey });
  try {
    const model = await chooseModel(environment, request);
    const session = await new SessionStore(environment).create({ ...DEFAULT_SETTINGS, mode, model });
    let stopping: Promise<void> | undefined;
    const fail = (error: unknown): Promise<void> => session.fail(error);
    const stop = (): void => void (stopping = session.send({ type: 'cancel' }).catch(fail));
    const drive = async (): Promise<void> => {
      while (!stopping) {
        await session.run();
        if (!yes || !(await approveIfRoutine(session))) break;
      }
    };
    try {
      await session.send({ type: 'prompt', text: prompt });
      signal?.addEventListener('abort', stop);
      if (signal?.aborted) stop();
      await drive().catch(fail);
      await stopping;
      return session.outcome();
    } finally {
      signal?.removeEventListener('abort', stop);
      await session.close();
    }
  } finally {
    await environment.dispose();
  }
}
