/** The editor's private language servers. Each starts when it is first asked, and stops when idle. */
import * as vscode from 'vscode';
import {
  type LanguageServer,
  type LanguageServers,
  messageOf,
  type SourceText,
} from '../../../core/internal';
import { log } from '../../log';
import { watchSettings } from '../../settings';
import type { Connection } from './connection';
import { type Recipe, recipeFor } from './recipes';

const IDLE_MS = 5 * 60_000;
/** The first timeout may be a cold start on a large project, which goes on meanwhile. */
const FAILURES_BEFORE_REST = 2;
const REST_MS = 10 * 60_000;

type Errors = Awaited<ReturnType<LanguageServer['errorsIn']>>;

class PrivateServer implements LanguageServer {
  readonly name: string;
  private connection: Connection | undefined;
  private idle: NodeJS.Timeout | undefined;
  private failures = 0;
  private restsUntil = 0;

  constructor(
    private readonly recipe: Recipe,
    private readonly root: string,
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

  stop(): void {
    clearTimeout(this.idle);
    if (this.connection?.isGone === false) log().info(`Stopping the ${this.name} language server.`);
    this.connection?.stop();
    this.connection = undefined;
  }

  private async connect(signal: AbortSignal): Promise<Connection> {
    const { Connection } = await import('./connection');
    signal.throwIfAborted();
    if (!this.connection || this.connection.isGone) {
      log().info(`Starting the ${this.name} language server: ${this.recipe.command.join(' ')}`);
      this.connection = new Connection(this.recipe, this.root);
    }
    clearTimeout(this.idle);
    this.idle = setTimeout(() => this.stop(), IDLE_MS);
    return this.connection;
  }

  private failed(error: unknown): void {
    log().warn(`The ${this.name} language server failed: ${messageOf(error)}`);
    if (++this.failures < FAILURES_BEFORE_REST) return;
    this.restsUntil = Date.now() + REST_MS;
    this.stop();
  }
}

/** By workspace and recipe. */
const servers = new Map<string, PrivateServer>();

export function editorLanguageServers(root: string): LanguageServers {
  const find = (file: string): PrivateServer | undefined => {
    const recipe = recipeFor(root, file);
    if (!recipe) return undefined;
    const key = JSON.stringify([root, recipe]);
    const server = servers.get(key) ?? new PrivateServer(recipe, root);
    servers.set(key, server);
    return server;
  };
  // A server runs the workspace's own compiler, interpreter and plugins.
  return { serverFor: (file) => (vscode.workspace.isTrusted ? find(file) : undefined) };
}

export function registerLanguageServers(): vscode.Disposable {
  const stopAll = (): void => {
    for (const server of servers.values()) server.stop();
    servers.clear();
  };
  return vscode.Disposable.from({ dispose: stopAll }, watchSettings(['languageServers'], stopAll));
}
