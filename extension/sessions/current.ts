import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import {
  type Attachment,
  type Command,
  drive,
  type Mode,
  type Pace,
  paceAfter,
  type Session,
  type Settings,
} from '../../core/internal';
import { confirm } from '../commands/pickers';
import { report } from '../log';
import { SessionSlot } from './slot';

const ASKS_MODEL = new Set<Command['type']>(['prompt', 'retry', 'continue', 'handover']);

/** Sends commands to the current session and moves it on: to the end, or a step at a time. */
export class Sessions extends SessionSlot {
  private readonly guards = new Set<(command: Command) => void>();
  private motion: Promise<unknown> = Promise.resolve();
  private onOldModel?: Session;

  /** `check` sees every command first, and refuses one by throwing. */
  guard(check: (command: Command) => void): vscode.Disposable {
    this.guards.add(check);
    return new vscode.Disposable(() => this.guards.delete(check));
  }

  /** Resolves once the command is recorded. The session then goes on in the background. */
  async send(command: Command, attachments: readonly Attachment[] = []): Promise<void> {
    const session = await this.ensure();
    if (ASKS_MODEL.has(command.type)) await this.updateModel();
    for (const check of this.guards) {
      for (const attachment of attachments) check({ type: 'attach', attachment });
      check(command);
    }
    await session.sendWith(attachments, command, (warnings) =>
      confirm('Send secrets to the model?', warnings.join('\n'), 'Send as It Is'),
    );
    const pace = paceAfter(command, session, this.isStepping);
    if (pace) this.move(session, pace);
    if (this.bookmarked !== session.id) await this.remember();
  }

  /** Has the server read what every request begins with. Whatever fails here will fail again, and be told, on sending. */
  async warm(): Promise<void> {
    const session = await this.ensure().catch(() => undefined);
    if (session !== this.onOldModel) session?.warm();
  }

  async step(): Promise<void> {
    await this.updateModel();
    this.move(await this.existing(), 'step');
  }

  async run(): Promise<void> {
    await this.updateModel();
    this.move(await this.existing(), 'run');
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
      if (on && this.current) this.move(this.current, 'settle');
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

  private async updateModel(): Promise<void> {
    if (!this.current || this.onOldModel !== this.current) return;
    await this.configure(async () => {
      const model = await this.sources.model();
      this.onOldModel = undefined;
      return { model };
    });
  }

  private move(session: Session, pace: Pace): void {
    this.motion = Promise.all([this.motion, drive(session, { pace }).catch(report)]).then(() => undefined);
  }
}
