import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import {
  type Command,
  DEFAULT_SETTINGS,
  type Environment,
  failureOf,
  type Mode,
  type ModelSetup,
  ReinsError,
  type Session,
  SessionStore,
  type Settings,
} from '../../core/internal';
import { explain, log, report } from '../log';
import { SESSION_SETTINGS, settingsNamed } from '../settings';
import type { Bookmark } from './bookmark';

/** After a reload, the window's last extension host may need this long to let go of the session. */
const HANDOVER_MS = 6000;

const ASKS_MODEL = new Set<Command['type']>(['prompt', 'retry', 'continue', 'handover']);

/** A session that waits at Ready, after a reload say, is not set going by these. */
const ONLY_PREPARES = /^(amend|attach|tool\.|call\.edit|configure|rename|revoke|cancel)/;

interface Sources {
  environment(): Promise<Environment>;
  /** The model for a new session. */
  model(): Promise<ModelSetup>;
  readonly bookmark: Bookmark;
}

/** The window's current session, and whether it runs or is stepped. Nothing is opened until it is needed. */
export class Sessions {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly streamed = new vscode.EventEmitter<void>();
  /** An event was logged, another session became current, or stepping was switched. */
  readonly onDidChange = this.changed.event;
  /** More of a reply has arrived. */
  readonly onDidStream = this.streamed.event;

  private attached?: { readonly session: Session; readonly unsubscribe: () => void };
  private loading?: Promise<Environment>;
  /** Opening, creating and closing take turns here. The first turn restores the bookmark. */
  private turns?: Promise<unknown>;
  private motion: Promise<unknown> = Promise.resolve();
  private onOldModel?: Session;
  private isStepping = false;
  private nextMode: Mode = DEFAULT_SETTINGS.mode;

  constructor(private readonly sources: Sources) {}

  get current(): Session | undefined {
    return this.attached?.session;
  }

  get stepping(): boolean {
    return this.isStepping;
  }

  /** The mode that a new session starts in. */
  get mode(): Mode {
    return this.nextMode;
  }

  environment(): Promise<Environment> {
    return (this.loading ??= this.sources.environment());
  }

  async store(): Promise<SessionStore> {
    return new SessionStore(await this.environment());
  }

  /** The current session, once the one that the window last had is open again. */
  restored(): Promise<Session | undefined> {
    return this.inTurn(() => this.current);
  }

  /** For actions that make no sense on a new session. */
  async existing(): Promise<Session> {
    const session = await this.restored();
    if (session) return session;
    throw new ReinsError('no_session', 'There is no session yet.', 'Send a prompt, or resume a session.');
  }

  /** The current session, or else a new one. */
  ensure(): Promise<Session> {
    return this.inTurn(async () => {
      if (this.current) return this.current;
      const settings = { ...settingsNamed(SESSION_SETTINGS), mode: this.nextMode };
      const session = await (await this.store()).create({ ...settings, model: await this.sources.model() });
      await this.switchTo(session);
      return session;
    });
  }

  open(id: string): Promise<void> {
    return this.inTurn(async () => {
      if (this.current?.id === id) return;
      const store = await this.store();
      if (!(await isListed(store, id))) {
        throw new ReinsError('no_session', `This folder has no session ${id}.`, 'Pick one from the list.');
      }
      await this.switchTo(await store.open(id));
    });
  }

  /** Leaves the current session; the next prompt starts another. */
  leave(): Promise<void> {
    return this.inTurn(() => this.switchTo(undefined));
  }

  /** Resolves once the command is recorded. The session then goes on in the background. */
  async send(command: Command): Promise<void> {
    const session = await this.ensure();
    if (ASKS_MODEL.has(command.type)) await this.updateModel();
    await session.send(command);
    if (!ONLY_PREPARES.test(command.type)) this.move(this.isStepping ? session.settle() : session.run());
  }

  async step(): Promise<void> {
    await this.updateModel();
    this.move((await this.existing()).step());
  }

  async run(): Promise<void> {
    await this.updateModel();
    this.move((await this.existing()).run());
  }

  async stop(): Promise<void> {
    await (this.current ?? (await this.existing())).send({ type: 'cancel' });
  }

  /** Resolves when the session waits for a person. */
  async rest(): Promise<void> {
    await this.motion;
  }

  setStepping(on: boolean): Promise<void> {
    return this.inTurn(async () => {
      this.isStepping = on;
      // A task that is running pauses at its next step.
      if (on && this.current) this.move(this.current.settle());
      await this.remember();
    });
  }

  async setMode(mode: Mode): Promise<void> {
    await this.configure(() => ({ mode }));
    this.nextMode = mode;
    this.changed.fire();
  }

  /** Moves the current session to the model that the settings now name. Until it can, nothing is asked. */
  async followModel(): Promise<void> {
    this.onOldModel = this.current;
    await this.updateModel();
  }

  /** Changes the current session's settings, if there is one, ahead of any command that is sent later. */
  configure(wanted: (now: Settings) => Partial<Settings> | Promise<Partial<Settings>>): Promise<void> {
    return this.inTurn(async () => {
      const session = this.current;
      if (!session) return;
      const settings = await wanted(session.settings);
      if (!isDeepStrictEqual({ ...session.settings, ...settings }, session.settings)) {
        await session.send({ type: 'configure', settings });
      }
    });
  }

  /** Lets go of the session and keeps the bookmark, for the window's next start. */
  async close(): Promise<void> {
    await this.detach();
  }

  private inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = (this.turns ?? this.restore().catch(report)).then(work);
    this.turns = result.catch(() => undefined);
    return result;
  }

  private async updateModel(): Promise<void> {
    if (!this.current || this.onOldModel !== this.current) return;
    await this.configure(async () => {
      const model = await this.sources.model();
      this.onOldModel = undefined;
      return { model };
    });
  }

  private move(motion: Promise<void>): void {
    this.motion = Promise.all([this.motion, motion.catch(report)]).then(() => undefined);
  }

  private async restore(): Promise<void> {
    const { session: id, stepping } = await this.sources.bookmark.read();
    this.isStepping = stepping;
    const store = await this.store();
    if (id && (await isListed(store, id))) this.attach(await openWhenFree(store, id));
    this.changed.fire();
  }

  private async switchTo(session: Session | undefined): Promise<void> {
    await this.detach().catch(explain);
    if (session) this.attach(session);
    await this.remember();
  }

  private async remember(): Promise<void> {
    await this.sources.bookmark
      .write({ session: this.current?.id, stepping: this.isStepping })
      .catch(explain);
    this.changed.fire();
  }

  private attach(session: Session): void {
    log().info(`Session ${session.id}`);
    const unsubscribe = session.subscribe((update) => {
      if (update.kind === 'activity') this.streamed.fire();
      if (update.kind !== 'events') return;
      for (const event of update.events) log().debug(`${event.seq} ${event.actor} ${event.type}`);
      this.changed.fire();
    });
    this.attached = { session, unsubscribe };
  }

  private async detach(): Promise<void> {
    if (!this.attached) return;
    const { session, unsubscribe } = this.attached;
    this.attached = undefined;
    this.nextMode = session.settings.mode;
    unsubscribe();
    await session.close();
    // The inspector opens a session just to show it; one that was never used is not worth listing.
    if (session.transcript().length === 0) await (await this.store()).delete(session.id);
  }
}

async function isListed(store: SessionStore, id: string): Promise<boolean> {
  return (await store.list()).some((summary) => summary.id === id);
}

async function openWhenFree(store: SessionStore, id: string): Promise<Session> {
  const deadline = Date.now() + HANDOVER_MS;
  for (;;) {
    try {
      return await store.open(id);
    } catch (error) {
      if (failureOf(error).code !== 'session_locked' || Date.now() > deadline) throw error;
      await sleep(200);
    }
  }
}
