import {
  type Attachment,
  type Command,
  type Environment,
  mentionsIn,
  type Mode,
  MODES,
  openWorkspace,
  ReinsError,
  secretsOf,
  type Session,
  SessionStore,
  type SlashHost,
  type Voice,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { offerServers } from '../commands/mcp';
import { drive, EXIT_BY_STATUS, gravest, unblock } from '../drive';
import { reporterFor } from '../reporters';
import { showContext } from '../show/context-table';
import { showNotices, warn } from '../show/notices';
import { err, printJson } from '../terminal';
import { voiceFor } from '../voice';
import { isPaused, showStanding } from './standing';

/** A conversation in the terminal: its session, and how that is moved on. */
export class Chat implements SlashHost {
  readonly say: Voice['say'];
  readonly list: Voice['list'];
  readonly confirm: Voice['confirm'];
  readonly store: SessionStore;
  stepping = false;
  isOver = false;
  /** How each task and each undo last came to a halt, and whether a signal came. */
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
  noteHalt(what: 'task' | 'undo' | 'signal', code: ExitCode): void {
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
    await this.move(async () => {
      await this.session.sendWith(attachments, command, warn);
      await this.goOn();
    });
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
    return this.move(
      () => this.session.step(),
      () => this.session.settle(),
    );
  }

  /** Past whatever the task stopped at, until a person is needed. */
  run(): Promise<void> {
    const run = (): Promise<void> => this.session.run({ stopAtReady: this.flags['stop-at-ready'] });
    return this.move(() => unblock(this.session).then(run), run);
  }

  /** The same, but it pauses again if stepping is on. */
  pickUp(): Promise<void> {
    return this.move(() => unblock(this.session).then(() => this.goOn()));
  }

  async stop(): Promise<void> {
    if (!isPaused(await this.session.status())) throw new ReinsError('not_now', 'No task is under way.', '');
    await this.move(() => this.send({ type: 'cancel' }));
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
  }

  /** A session in which nothing was asked is not worth a line in the list. Returns whether it was kept. */
  async close(): Promise<boolean> {
    const { session } = this;
    await session.close();
    if (!session.isUsed) await this.store.delete(session.id);
    return session.isUsed;
  }

  private goOn(): Promise<void> {
    const { session, flags } = this;
    return this.stepping ? session.settle() : session.run({ stopAtReady: flags['stop-at-ready'] });
  }

  /** `then` follows each answer to a question. */
  private async move(first: () => Promise<void>, then = () => this.goOn()): Promise<void> {
    const { session, flags } = this;
    const reporter = reporterFor(session, flags);
    const moves = [first];
    await drive(session, flags, () => (moves.pop() ?? then)()).finally(reporter.close);
    await showNotices(session);
    const result = session.result();
    this.noteHalt('task', result ? EXIT_BY_STATUS[result.status] : EXIT.waits);
    if (result?.failure?.code === 'cancelled' && !flags.json) err.line('Stopped.', 'yellow');
    else if (result && (flags.json || !isPaused(await session.status()))) reporter.report(result);
    if (!flags.json) await showStanding(session);
  }
}
