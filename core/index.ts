/** The public library. Everything here keeps its name and meaning in every later release. */
import * as z from 'zod';
import { ReinsError } from './base/errors';
import { Ledger } from './changes/ledger';
import type { AmendOp } from './context/amend';
import { defaultStateDir } from './durability/state-dir';
import { DEFAULT_SETTINGS } from './machine/state';
import { RESERVED_NAMES } from './session/agent';
import { type Command, notNow } from './session/commands';
import { drive, type DriveOptions, unblock } from './session/driver';
import { undoOrRedo } from './session/handlers/undo';
import { changeModel, chooseModel, type HeadlessEnvironment, headlessEnvironment } from './session/headless';
import { assertFreeNames, ownTool, toolsSchema } from './session/own-tools';
import type { Session as CoreSession } from './session/session';
import { SessionStore, workspaceOfSession } from './session/store';
import { follow, type SessionEvent } from './session/view/events';
import type { ContextView, TaskResult } from './session/view/types';

export { defineTool, type StandardSchema, type Tool } from './session/own-tools';
export { type ContextView, ReinsError, type SessionEvent, type TaskResult };

const sessionOptionsSchema = z.strictObject({
  /** The id of a session to go on with; by default a new one. */
  session: z.string().optional(),
  /** The workspace; by default the session's own, or else the current folder. */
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
  /** Approves changes and declared checks, as `--yes` does. */
  yes: z.boolean().optional(),
  tools: toolsSchema.optional(),
});
export type SessionOptions = z.infer<typeof sessionOptionsSchema>;

const moveOptionsSchema = z.strictObject({
  /** Stops the task. */
  signal: z.instanceof(AbortSignal).optional(),
});
export type MoveOptions = z.infer<typeof moveOptionsSchema>;

const runOptionsSchema = moveOptionsSchema.extend({
  /** First sends a failed request again, or gives a stopped task a fresh turn budget. */
  resume: z.boolean().optional(),
});

const taskOptionsSchema = sessionOptionsSchema
  .omit({ session: true })
  .extend({ prompt: z.string(), ...moveOptionsSchema.shape });
export type TaskOptions = z.infer<typeof taskOptionsSchema>;

/** What waits for approval. */
export interface Question {
  /** The call that asks: a tool of yours, say, or the runtime's `apply_changes`. */
  readonly name: string;
  readonly arguments: Record<string, unknown>;
  /** What would run. Absent for a change. */
  readonly command?: string;
  /** The change that would be written. */
  readonly files: readonly {
    path: string;
    movedFrom?: string;
    before: string;
    after: string;
    kind: 'created' | 'changed' | 'deleted' | 'moved';
  }[];
  /** What to know first. `yes` approves no question that has any. */
  readonly cautions: readonly string[];
}

/** A conversation with its log. Only `step` and `run` send anything to the model. */
export interface Session {
  readonly id: string;
  /** Starts a task and gathers its first context, or adds to the task under way. */
  prompt(text: string, options?: MoveOptions): Promise<void>;
  /** One request or, at Ready, the decided calls. There is no result while the next request is due. */
  step(options?: MoveOptions): Promise<TaskResult | undefined>;
  /** Goes on until the task ends or a question waits. */
  run(options?: z.infer<typeof runOptionsSchema>): Promise<TaskResult>;
  question(): Promise<Question | undefined>;
  /** Answers the question with yes, and does what it asked about. */
  approve(options?: MoveOptions): Promise<void>;
  /** Answers the question with no. The model is told the reason. */
  decline(reason?: string, options?: MoveOptions): Promise<void>;
  /** Changes items of the context, by id. `text` is the reason, the new content or the note. */
  amend(op: AmendOp, items: readonly string[], text?: string): Promise<void>;
  /** Every item, with its cost in the next request. */
  context(): Promise<ContextView>;
  /** Byte for byte the body that is sent next. */
  nextRequest(): Promise<string>;
  /** Returns how to unsubscribe. */
  subscribe(listener: (event: SessionEvent) => void): () => void;
  /** Copies the session as it stands, and gives the id of the copy. */
  fork(): Promise<string>;
  /** Takes back what the last task with changes wrote, and gives those paths. Again, the task before. */
  undo(): Promise<string[]>;
  /** Makes again the changes that were last undone, and gives those paths. */
  redo(): Promise<string[]>;
  /** Leaves the task where it stands, and frees the session for other processes. */
  close(): Promise<void>;
}

/** Runs one task in a new session. It throws a `ReinsError` only if the task cannot start. */
export async function runTask(options: TaskOptions): Promise<TaskResult> {
  const { prompt, signal, ...rest } = valid(taskOptionsSchema, options);
  const session = await openSession(rest);
  try {
    await session.prompt(prompt, { signal });
    return await session.run({ signal });
  } finally {
    await session.close();
  }
}

/** Opens a new session, or an earlier one. Close it when you are done. */
export async function openSession(options: SessionOptions = {}): Promise<Session> {
  const {
    session: id,
    cwd,
    stateDir,
    apiKey,
    mode,
    yes,
    tools = [],
    ...request
  } = valid(sessionOptionsSchema, options);
  assertFreeNames(tools, RESERVED_NAMES);
  const environment = await headlessEnvironment({
    tools: tools.map(ownTool),
    cwd: cwd ?? (id === undefined ? '.' : workspaceOfSession(stateDir ?? defaultStateDir(), id)),
    stateDir,
    apiKey,
  });
  const store = new SessionStore(environment);
  let session: CoreSession | undefined;
  try {
    if (id === undefined) {
      const model = await chooseModel(environment, request);
      session = await store.create({ ...DEFAULT_SETTINGS, mode: mode ?? 'ask', model });
    } else {
      await new Ledger(environment.host, environment.stateDir).recover();
      session = await store.open(id);
      assertFreeNames(
        tools,
        session.state.items.flatMap(({ label, metadata }) => (metadata.mcp ? [label] : [])),
      );
      const model = await changeModel(environment, request, session.settings.model);
      await session.send({ type: 'configure', settings: { mode, model } });
    }
    return new LibrarySession(session, environment, yes);
  } catch (error) {
    await Promise.allSettled([session?.close(), environment.dispose()]);
    throw error;
  }
}

class LibrarySession implements Session {
  readonly id: string;
  private readonly listeners = new Set<(event: SessionEvent) => void>();
  /** What listeners threw. Thrown inside the runner, it could come between a write and its record. */
  private readonly thrown: unknown[] = [];
  private isMoving = false;

  constructor(
    private readonly session: CoreSession,
    private readonly environment: HeadlessEnvironment,
    private readonly yes: boolean | undefined,
  ) {
    this.id = session.id;
    follow(session, (event) => this.tell(event));
  }

  prompt(text: string, options?: MoveOptions): Promise<void> {
    return this.send({ type: 'prompt', text }, options);
  }

  async step(options: MoveOptions = {}): Promise<TaskResult | undefined> {
    await this.move({ ...valid(moveOptionsSchema, options), pace: 'step' });
    return this.session.result();
  }

  async run(options: z.infer<typeof runOptionsSchema> = {}): Promise<TaskResult> {
    const { signal, resume } = valid(runOptionsSchema, options);
    await this.move({ signal, first: resume ? () => unblock(this.session) : undefined });
    return this.session.outcome();
  }

  async question(): Promise<Question | undefined> {
    const { asking, calls } = await this.session.status();
    const call = calls.find(({ id }) => id === asking?.call);
    if (!asking || !call) return undefined;
    const { question, review } = asking;
    return structuredClone({
      name: call.name,
      arguments: call.arguments,
      ...(question.kind !== 'review' && { command: question.command }),
      files: (review?.files ?? []).map(({ hunks: _hunks, ...file }) => file),
      cautions: question.cautions,
    });
  }

  async approve(options?: MoveOptions): Promise<void> {
    await this.send({ type: 'approve', fingerprint: (await this.asking()).fingerprint }, options);
  }

  async decline(reason?: string, options?: MoveOptions): Promise<void> {
    await this.send({ type: 'call.drop', call: (await this.asking()).call, reason }, options);
  }

  amend(op: AmendOp, items: readonly string[], text?: string): Promise<void> {
    return this.session.send({ type: 'amend', op, items: items as string[], text });
  }

  context(): Promise<ContextView> {
    return this.session.context();
  }

  nextRequest(): Promise<string> {
    return this.session.nextRequest();
  }

  subscribe(listener: (event: SessionEvent) => void): () => void {
    if (typeof listener !== 'function')
      throw new ReinsError('usage', 'That listener is not valid.', 'Give a function.');
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  fork(): Promise<string> {
    return new SessionStore(this.environment).fork(this.id);
  }

  async undo(): Promise<string[]> {
    return (await undoOrRedo(this.session, 'undo')).paths;
  }

  async redo(): Promise<string[]> {
    return (await undoOrRedo(this.session, 'redo')).paths;
  }

  close(): Promise<void> {
    return this.session.close().finally(() => this.environment.dispose());
  }

  private async asking(): Promise<{ call: string; fingerprint: string }> {
    const { asking } = await this.session.status();
    if (!asking) throw notNow('Nothing waits for approval.');
    return { call: asking.call, fingerprint: asking.question.fingerprint };
  }

  /** A move that is under way takes the command up by itself, and keeps its pace. */
  private async send(command: Command, options: MoveOptions = {}): Promise<void> {
    const { signal } = valid(moveOptionsSchema, options);
    const first = (): Promise<void> => this.session.send(command);
    await (this.isMoving ? first() : this.move({ first, signal, pace: 'settle' }));
  }

  private async move(options: DriveOptions): Promise<void> {
    if (this.isMoving) throw notNow('The session is moving already.', 'Await the earlier call.');
    const { seq } = this.session.state;
    this.isMoving = true;
    await drive(this.session, { ...options, yes: this.yes }).finally(() => (this.isMoving = false));
    const result = this.session.result();
    if (result && this.session.state.seq > seq) this.tell({ type: 'result', ...result });
    if (this.thrown.length > 0) throw this.thrown.splice(0)[0];
  }

  private tell(event: SessionEvent): void {
    for (const listener of this.listeners) {
      try {
        listener(structuredClone(event));
      } catch (error) {
        this.thrown.push(error);
      }
    }
  }
}

function valid<Options>(schema: z.ZodType<Options>, options: unknown): Options {
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  throw new ReinsError('usage', 'These options are not valid:', z.prettifyError(parsed.error));
}
