import type { ChangeSet } from '../changes/change-set';
import { bytesOf } from '../changes/content';
import type { LanguageServers } from '../changes/diagnostics/servers';
import type { Ledger } from '../changes/ledger';
import type { Endpoint, Server } from '../gateway/setup';
import type { Host, Workspace } from '../host/ports';
import { openWorkspace } from '../host/workspace';
import { DEFAULT_SECRETS } from '../policy/paths';
import type { McpServers } from '../tools/mcp/servers';
import { distrust } from './gate';
import { lastTask, type State } from './state';

/** What a host gives the runtime. None of it is logged. */
export interface Environment {
  readonly host: Host;
  readonly stateDir: string;
  /** minimatch patterns of files that stay out of reads and searches. */
  readonly secrets?: readonly string[];
  /** The user's own checks: a command for each name. */
  readonly checks?: Readonly<Record<string, string>>;
  readonly checkTimeoutMs?: number;
  readonly languageServers?: LanguageServers;
  /** Where the user's own skills are. */
  readonly home?: string;
  readonly mcp?: McpServers;
  /** While false, the workspace is only read, and nothing of it is started. */
  isTrusted?(): boolean;
  /** Adds the key, or starts the embedded engine with room for `window` tokens. */
  endpointFor(server: Server, window?: number): Promise<Endpoint>;
}

export const DEFAULT_CHECK_TIMEOUT_MS = 10 * 60_000;

export function isTrusted(environment: Environment): boolean {
  return environment.isTrusted?.() ?? true;
}

/** For what writes or starts something without being a call, which the gate would refuse. */
export function assertTrusted(environment: Environment, what: string): void {
  if (!isTrusted(environment)) throw distrust(what);
}

/** The host's patterns, and those that the session was given for itself. */
export function secretsOf({ secrets = DEFAULT_SECRETS }: Environment, { settings }: State): string[] {
  return [...secrets, ...(settings.secrets ?? [])];
}

/** The workspace as the model sees it. */
export function modelsWorkspace(environment: Environment, state: State): Workspace {
  const staged = overlayOf(lastTask(state)?.attempt.staged ?? []);
  return openWorkspace(environment.host, { secrets: secretsOf(environment, state), staged });
}

/** The workspace with nothing hidden, for what the user attaches and for comparing hashes. */
export function wholeWorkspace({ host }: Environment, staged: ChangeSet = []): Workspace {
  return openWorkspace(host, { secrets: [], staged: overlayOf(staged) });
}

function overlayOf(staged: ChangeSet): Map<string, Uint8Array | null> {
  return new Map(staged.map(({ path, after }) => [path, bytesOf(after)]));
}

export async function ledgerOf({ host, stateDir }: Environment): Promise<Ledger> {
  const { Ledger } = await import('../changes/ledger');
  return new Ledger(host, stateDir);
}

/** Tells the journal that the last task stopped on purpose, so that recovery leaves its change sets alone. */
export async function settleChanges(environment: Environment, state: State): Promise<void> {
  const task = lastTask(state);
  if (task?.attempt.wrote) await (await ledgerOf(environment)).settle(state.id, task.number);
}
