/** A workspace's language servers. Each is loaded and started when it is first asked, and stops when idle. */
import { messageOf } from '../../base/errors';
import type { Client, ClientOptions } from './client';
import type { Connection } from './connection';
import { type HostServers, type Recipe, recipeFor } from './recipes';
import type { LanguageServer, LanguageServers, SourceText } from './servers';

export interface PoolOptions extends HostServers {
  readonly root: string;
  isTrusted?(): boolean;
  /** Loads a client that tells its server when files change on disk, so that the server can be kept running. */
  watchingClient?(): Promise<(options: ClientOptions) => Client>;
  /** `trace` is given a server's own words, which may quote code. */
  readonly log?: Record<'info' | 'warn' | 'trace', (message: string) => void>;
}

const IDLE_MS = 5 * 60_000;
/** The first timeout may be a cold start on a large project, which goes on meanwhile. */
const FAILURES_BEFORE_REST = 2;
const REST_MS = 10 * 60_000;

type Errors = Awaited<ReturnType<LanguageServer['errorsIn']>>;

class PooledServer implements LanguageServer {
  readonly name: string;
  private connection: Connection | undefined;
  private idle: NodeJS.Timeout | undefined;
  private failures = 0;
  private restsUntil = 0;
  private isRetired = false;

  constructor(
    private readonly recipe: Recipe,
    private readonly options: PoolOptions,
  ) {
    this.name = recipe.name;
  }

  async errorsIn(files: readonly SourceText[], signal: AbortSignal): Promise<Errors> {
    if (Date.now() < this.restsUntil) throw new Error('it failed twice, and is left alone for ten minutes');
    const onAbort = (): void => {
      if (signal.reason instanceof Error && signal.reason.name === 'TimeoutError') this.failed(signal.reason);
    };
    signal.addEventListener('abort', onAbort);
    try {
      const errors = await (await this.connect(signal)).errorsIn(files, signal);
      this.failures = 0;
      return errors;
    } catch (error) {
      if (!signal.aborted) this.failed(error);
      throw error;
    } finally {
      signal.removeEventListener('abort', onAbort);
    }
  }

  /** A server that hears of no change on disk would judge the next change by files as they once were. */
  release(): void {
    if (!this.options.watchingClient && !this.recipe.rereadsFiles) this.stop();
  }

  /** Stops it for good, also if it is about to start. */
  retire(): void {
    this.isRetired = true;
    this.stop();
  }

  private stop(): void {
    clearTimeout(this.idle);
    if (this.connection?.isGone === false)
      this.options.log?.info(`Stopping the ${this.name} language server.`);
    this.connection?.stop();
    this.connection = undefined;
  }

  private async connect(signal: AbortSignal): Promise<Connection> {
    const { Connection } = await import('./connection');
    const { root, log } = this.options;
    const createClient = (await this.options.watchingClient?.()) ?? (await import('./client')).plainClient;
    signal.throwIfAborted();
    if (this.isRetired) throw new Error('it was stopped');
    if (!this.connection || this.connection.isGone) {
      log?.info(`Starting the ${this.name} language server: ${this.recipe.command.join(' ')}`);
      this.connection = new Connection(this.recipe, root, createClient, (words) =>
        log?.trace(`${this.name}: ${words}`),
      );
    }
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.stop(), IDLE_MS).unref();
    return this.connection;
  }

  private failed(error: unknown): void {
    this.options.log?.warn(`The ${this.name} language server failed: ${messageOf(error)}`);
    if (++this.failures < FAILURES_BEFORE_REST) return;
    this.restsUntil = Date.now() + REST_MS;
    this.stop();
  }
}

export class LanguageServerPool implements LanguageServers {
  /** By recipe. */
  private readonly servers = new Map<string, PooledServer>();

  constructor(private readonly options: PoolOptions) {}

  serverFor(path: string): LanguageServer | undefined {
    const { options } = this;
    // A server runs the workspace's own compiler, interpreter and plugins.
    if (options.isTrusted?.() === false) return undefined;
    const recipe = recipeFor(options.root, path, options);
    if (!recipe) return undefined;
    const key = JSON.stringify(recipe);
    const server = this.servers.get(key) ?? new PooledServer(recipe, options);
    this.servers.set(key, server);
    return server;
  }

  /** Ends every server, and forgets their failures. */
  stop(): void {
    for (const server of this.servers.values()) server.retire();
    this.servers.clear();
  }
}
