/** What a host gives the tools, and the views of the workspace that follow from it. */
import { DEFAULT_SECRETS, folderPattern } from '../base/paths';
import type { ChangeSet } from '../changes/change-set';
import { bytesOf, type Content, contentOf } from '../changes/content';
import type { LanguageServers } from '../changes/diagnostics/servers';
import type { Ledger } from '../changes/ledger';
import { stateFoldersIn } from '../durability/state-dir';
import type { Endpoint, Server } from '../gateway/setup';
import { distrust } from '../machine/gate';
import { lastTask, type State } from '../machine/state';
import type { McpServers } from '../sources/mcp/servers';
import type { Host, Workspace } from '../workspace/ports';
import { Masker } from '../workspace/secrets/masker';
import { hashOf } from '../workspace/text';
import { openWorkspace } from '../workspace/workspace';

/** What a host gives the runtime. None of it is logged. */
export interface Environment {
  readonly host: Host;
  readonly stateDir: string;
  /** Patterns of files that stay out of reads and searches, beside the usual ones. */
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

type Places = Pick<Environment, 'host' | 'stateDir' | 'secrets'>;

/** The usual patterns, the host's, and those that the session was given for itself. */
function secretFilesOf({ secrets = [] }: Places, state?: State): string[] {
  return [...DEFAULT_SECRETS, ...secrets, ...(state?.settings.secrets ?? [])];
}

/** The files that the model may not see. State folders come last, so that no exception opens them. */
export function secretsOf(environment: Places, state?: State): string[] {
  const { host, stateDir } = environment;
  return [...secretFilesOf(environment, state), ...stateFoldersIn(host.root, stateDir).map(folderPattern)];
}

const maskers = new WeakMap<Host, Masker>();

export function maskerOf(environment: Places, state?: State): Masker {
  const { host, stateDir } = environment;
  const masker = maskers.get(host) ?? new Masker(host, stateDir);
  maskers.set(host, masker);
  masker.secretFiles = secretFilesOf(environment, state);
  return masker;
}

/** The workspace as the model sees it: by default, with its edits so far. */
export function modelsWorkspace(
  environment: Environment,
  state: State,
  staged = lastTask(state)?.attempt.staged ?? [],
): Workspace {
  return openWorkspace(environment.host, {
    secrets: secretsOf(environment, state),
    mask: maskerOf(environment, state).text,
    staged: overlayOf(staged),
  });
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

export async function currentBytes(workspace: Workspace, path: string): Promise<Content> {
  return contentOf((await workspace.read(path))?.bytes ?? null);
}

export function fingerprintOf(shown: unknown): string {
  return hashOf(Buffer.from(JSON.stringify(shown))).slice(0, 32);
}

/** For the model's record of what it knows: the hash of each file on one side of a change. */
export function hashesOf(changes: ChangeSet, side: 'before' | 'after'): Record<string, string> {
  return Object.fromEntries(
    changes.map((change) => {
      const bytes = bytesOf(change[side]);
      return [change.path, bytes ? hashOf(bytes) : ''];
    }),
  );
}
