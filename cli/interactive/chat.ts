import {
  type Attachment,
  type Command,
  type Environment,
  mentionsIn,
  type Mode,
  MODES,
  openWorkspace,
  type Pace,
  ReinsError,
  secretsOf,
  type Session,
  SessionStore,
  type SlashHost,
  unblock,
  type Voice,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { undoChanges } from '../commands/changes';
import { offerServers } from '../commands/mcp';
import { driveInTerminal, EXIT_BY_STATUS, gravest } from '../drive';
import { chooseAboutFailures } from '../questions';
import { reporterFor } from '../reporters';
import { noteAttendance } from '../session-start';
import { showContext } from '../show/context-table';
import { showNotices, warn } from '../show/notices';
import { err, printJson } from '../terminal';
import { voiceFor } from '../voice';
import { isPaused, showNextSteps } from './next-steps';

/** A conversation in the terminal: its session, and how that is moved on. */
export class Chat implements SlashHost {
  readonly say: Voice['say'];
  readonly list: Voice['list'];
  readonly confirm: Voice['confirm'];
  readonly store: SessionStore;
  stepping = false;
  isOver = false;
  /** How each task, undo and commit last came to a halt, and whether a signal came. */
  private readonly halts = new Map<string, ExitCode>();

  constructor(
    public session: Session,
    readonly environment: Environment,
    readonly flags: Flags,
  ) {
    ({ say: this.say, list: this.list, confirm: this.confirm } = voiceFor(flags));
    this.store = new SessionStore(environment);
  }

  get exitCode(): ExitCode {
    return gravest([...this.halts.values()]);
  }

  /** A later halt of the same task replaces an earlier one, as when a paused task is finished. */
  noteHalt(what: 'task' | 'undo' | 'commit' | 'signal', code: ExitCode): void {
    this.halts.set(`${this.session.id} ${what} ${this.session.state.tasks.length}`, code);
  }

  current(): Promise<Session> {
    return Promise.resolve(this.session);
  }

  ensure(): Promise<Session> {
    return this.current();
  }

  send(command: Command): Promise<void> {
    return this.session.send(command);
  }

  async start(command: Command): Promise<void> {
    await offerServers(this.session, this.flags);
    const mentions =
      command.type === 'prompt' ? await mentionsIn(command.text, ['diff'], () => this.files()) : [];
    const attachments = mentions.map((mention): Attachment =>
      'path' in mention ? { kind: 'file', path: mention.path } : { kind: 'diff', scope: { kind: 'working' } },
    );
    await this.move(this.pace, () => this.session.sendWith(attachments, command, warn));
  }

  /** What `@` can name. Secret files are not among them: a pasted text that happens to name one must not give it away. */
  files(): Promise<string[]> {
    const { environment, session } = this;
    return openWorkspace(environment.host, { secrets: secretsOf(environment, session.state) }).files();
  }

  setStepping(on: boolean): void {
    this.stepping = on;
  }

  step(): Promise<void> {
    return this.move('step');
  }

  /** Past whatever the task stopped at, until a person is needed. */
  run(): Promise<void> {
    return this.move(undefined, () => unblock(this.session));
  }

  /** The same, but it pauses again if stepping is on. */
  pickUp(): Promise<void> {
    return this.move(this.pace, () => unblock(this.session));
  }

  async stop(): Promise<void> {
    if (!isPaused(await this.session.status())) throw new ReinsError('not_now', 'No task is under way.', '');
    await this.move('settle', () => this.send({ type: 'cancel' }));
  }

  async setMode(mode: Mode | undefined): Promise<void> {
    if (mode) await this.send({ type: 'configure', settings: { mode } });
    const now = this.session.settings.mode;
    const modes = Object.entries(MODES).filter(([name]) => !mode || name === mode);
    this.list(modes.map(([name, { purpose }]) => [`${name === now ? '●' : ' '} ${name}`, purpose]));
  }

  async showContext(): Promise<void> {
    (this.flags.json ? printJson : showContext)(await this.session.context());
  }

  async newSession(): Promise<void> {
    await this.switchTo(await this.store.create(this.session.settings));
    this.say('This is a new session.');
  }

  async switchTo(session: Session): Promise<void> {
    await this.close();
    this.session = session;
    await noteAttendance(session, this.flags);
  }

  /** A session in which nothing was asked is not worth a line in the list. Returns whether it was kept. */
  async close(): Promise<boolean> {
    const { session } = this;
    await session.close();
    if (!session.isUsed) await this.store.delete(session.id);
    return session.isUsed;
  }

  private get pace(): Pace | undefined {
    return this.stepping ? 'settle' : undefined;
  }

  private async move(pace: Pace | undefined, first?: () => Promise<void>): Promise<void> {
    const { session, flags } = this;
    const reporter = reporterFor(session, flags);
    await driveInTerminal(session, flags, pace, first).finally(reporter.close);
    await showNotices(session);
    const result = session.result();
    this.noteHalt('task', result ? EXIT_BY_STATUS[result.status] : EXIT.waits);
    if (result?.failure?.code === 'cancelled' && !flags.json) err.line('Stopped.', 'yellow');
    else if (result && (flags.json || !isPaused(await session.status()))) reporter.report(result);

    const choice = await chooseAboutFailures(session, flags);
    if (choice === 'continue') return this.move(this.pace, () => this.send({ type: 'continue' }));
    if (choice === 'roll_back') await undoChanges(session, flags, 'undo');
    else if (!flags.json) await showNextSteps(session);
  }
}
