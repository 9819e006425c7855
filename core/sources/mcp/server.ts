/** The life of one server under one launch: started when needed, and again after a crash, but not for ever. */
import { setTimeout as sleep } from 'node:timers/promises';
import { failureOf, ReinsError } from '../../base/errors';
import type { Arguments } from '../../context/item';
import type { Input } from './config';
import type { Connection, ServedTool } from './connection';
import type { Recipe } from './launch';
import type { McpResult } from './result';

export interface McpInput extends Input {
  readonly server: string;
}

const LIMITS = {
  /** How long a task waits for a server to start before it goes on without. */
  waitMs: 20_000,
  /** A first `npx` has a download to make. */
  startMs: 120_000,
  silenceMs: 60_000,
};
const MOST_CRASHES = 3;

export interface ServerOptions {
  /** The value of an `${input:…}`. Without a way to ask, its default is taken. */
  askInput?(input: McpInput): Promise<string | undefined>;
  log?(line: string): void;
  readonly limits?: Partial<typeof LIMITS>;
}

export class Server {
  state: 'stopped' | 'starting' | 'running' | 'failed' = 'stopped';
  reason: string | undefined;
  /** As last listed. They outlast a crash, so that the requests stay as they are. */
  tools: readonly ServedTool[] = [];

  private readonly answers = new Map<string, string>();
  private connection: Connection | undefined;
  private started: Promise<void> = Promise.resolve();
  private crashes = 0;
  private isRetired = false;

  constructor(
    private readonly name: string,
    readonly recipe: Recipe,
    private readonly options: ServerOptions,
    private readonly onChange: () => void,
  ) {}

  /** Resolves when it runs, has failed, or has been waited for long enough. */
  start(): Promise<void> {
    if (this.state !== 'stopped' || this.isRetired) return this.started;
    this.become('starting');
    const fail = (error: unknown): void => this.become('failed', failureOf(error).cause);
    return (this.started = this.askInputs().then(() => {
      const { waitMs } = { ...LIMITS, ...this.options.limits };
      const slow = sleep(waitMs, undefined, { ref: false }).then(() => {
        if (this.state === 'starting') this.become('starting', 'it is still starting');
      });
      return Promise.race([this.connect().catch(fail), slow]);
    }, fail));
  }

  call(tool: string, args: Arguments, signal: AbortSignal): Promise<McpResult> {
    if (this.state === 'running' && this.connection) return this.connection.call(tool, args, signal);
    return Promise.reject(new ReinsError('mcp_failed', this.reason ?? 'it is not running', ''));
  }

  async retire(): Promise<void> {
    this.isRetired = true;
    await this.connection?.close();
  }

  private async askInputs(): Promise<void> {
    const { name: server, options, answers } = this;
    for (const input of this.recipe.inputs.filter(({ id }) => !answers.has(id))) {
      const answer = options.askInput ? await options.askInput({ ...input, server }) : input.default;
      if (answer === undefined) {
        const cause = `the input "${input.id}" was not given; where nobody can be asked, write \${env:NAME} in its place`;
        throw new ReinsError('mcp_input', cause, '');
      }
      answers.set(input.id, answer);
    }
  }

  private async connect(): Promise<void> {
    const { Connection } = await import('./connection');
    if (this.isRetired) return;
    this.connection = new Connection({
      ...LIMITS,
      ...this.options.limits,
      ...this.recipe.complete(this.answers),
      onLine: (line) => this.options.log?.(`[${this.name}] ${line}`),
      onTools: (tools, leftOut) => {
        this.tools = tools;
        this.become(
          this.state,
          leftOut ? 'some of its tools are malformed, too large or too many' : undefined,
        );
      },
      onEnd: (cause) => {
        if (this.state === 'running')
          this.become(++this.crashes < MOST_CRASHES ? 'stopped' : 'failed', cause);
      },
    });
    await this.connection.open();
    this.become('running', this.reason);
  }

  private become(state: Server['state'], reason?: string): void {
    this.state = state;
    this.reason = reason;
    if (!this.isRetired) this.onChange();
  }
}
