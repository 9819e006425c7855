/** The errors that a staged change would bring: by the parser, and by language servers. */
import { messageOf, unlessAborted } from '../../base/errors';
import { LINE_END } from '../../base/lines';
import type { Workspace } from '../../workspace/ports';
import type { ChangeSet } from '../change-set';
import { decodeContent } from '../content';
import { freshFaults } from './fresh';
import { importersOf } from './importers';
import { type Problem, problemAt } from './problem';
import type { LanguageServer, LanguageServers, SourceText } from './servers';
import { newSyntaxErrors } from './syntax';

const SERVER_TIMEOUT_MS = 20_000;
const MOST_IMPORTERS = 20;
const MOST_PROBLEMS = 50;

export interface Diagnosis {
  readonly problems: Problem[];
  /** For each server that gave no answer, why. */
  readonly unchecked: string[];
}

export interface DiagnoseOptions {
  readonly workspace: Workspace;
  readonly servers?: LanguageServers;
  readonly signal: AbortSignal;
  readonly timeoutMs?: number;
}

interface FileTexts {
  readonly path: string;
  /** `undefined`: there is no such file. */
  readonly before?: string;
  readonly after?: string;
  readonly movedFrom?: string;
}

export async function diagnose(changes: ChangeSet, options: DiagnoseOptions): Promise<Diagnosis> {
  const files = await textsOf(changes);
  const broken: Problem[] = [];
  for (const file of files) {
    const { path, after } = file;
    if (after !== undefined)
      broken.push(...(await newSyntaxErrors(path, originOf(file, files).before ?? '', after)));
  }
  // What a server makes of a text that does not parse is mostly noise.
  if (broken.length > 0) return { problems: broken.slice(0, MOST_PROBLEMS), unchecked: [] };

  let servers: (LanguageServer | undefined)[];
  try {
    servers = files.map(({ path }) => options.servers?.serverFor(path));
  } catch (error) {
    return { problems: [], unchecked: [`Not checked by a language server. ${messageOf(error)}`] };
  }
  const answers = await Promise.all(
    [...new Set(servers)].flatMap((server) => (server ? [consult(server, files, options)] : [])),
  );
  return {
    problems: answers.flatMap(({ problems }) => problems).slice(0, MOST_PROBLEMS),
    unchecked: answers.flatMap(({ unchecked }) => unchecked),
  };
}

/** Without binary files. */
async function textsOf(changes: ChangeSet): Promise<FileTexts[]> {
  const files: FileTexts[] = [];
  for (const { path, before, after, movedFrom } of changes) {
    const [old, now] = await Promise.all([decodeContent(before), decodeContent(after)]);
    if (!old || !now) continue;
    files.push({
      path,
      movedFrom,
      before: before === null ? undefined : old.text,
      after: after === null ? undefined : now.text,
    });
  }
  return files;
}

/** A file that is moved takes its old errors along. */
function originOf(file: FileTexts, files: readonly FileTexts[]): FileTexts {
  return files.find(({ path }) => path === file.movedFrom) ?? file;
}

/** The wait is bounded here, whatever a host's server does with the signal. */
async function consult(
  server: LanguageServer,
  changed: readonly FileTexts[],
  options: DiagnoseOptions,
): Promise<Diagnosis> {
  const { timeoutMs = SERVER_TIMEOUT_MS } = options;
  const late = new AbortController();
  const timer = setTimeout(
    () => late.abort(new DOMException(`it gave no answer in ${timeoutMs / 1000} s`, 'TimeoutError')),
    timeoutMs,
  );
  const signal = AbortSignal.any([options.signal, late.signal]);
  try {
    const problems = await unlessAborted(serverProblems(server, changed, { ...options, signal }), signal);
    return { problems, unchecked: [] };
  } catch (error) {
    const why = messageOf(error).replace(/\.$/, '');
    return { problems: [], unchecked: [`Not checked by the ${server.name} language server: ${why}.`] };
  } finally {
    clearTimeout(timer);
    server.release?.();
  }
}

async function serverProblems(
  server: LanguageServer,
  changed: readonly FileTexts[],
  options: DiagnoseOptions,
): Promise<Problem[]> {
  const files = [...changed, ...(await dependents(server, changed, options))];
  const proposed = files.map(({ path, after = '' }) => ({ path, text: after }));
  const now = await server.errorsIn(proposed, options.signal);
  const faulty = files.filter(({ path, after }) => after !== undefined && now.get(path)?.length);
  if (faulty.length === 0) return [];

  const present = files.flatMap(({ path, before }): SourceText[] =>
    before === undefined ? [] : [{ path, text: before }],
  );
  const old = await server.errorsIn(present, options.signal);
  return faulty.flatMap((file) => {
    const { path, after = '' } = file;
    const origin = originOf(file, files);
    const lines = after.split(LINE_END);
    return freshFaults(
      { text: origin.before ?? '', faults: old.get(origin.path) ?? [] },
      { text: after, faults: now.get(path) ?? [] },
    )
      .sort((one, other) => one.line - other.line)
      .map((fault) => problemAt(path, lines, fault, server.name));
  });
}

/** Unchanged files that the change may break. */
async function dependents(
  server: LanguageServer,
  changed: readonly FileTexts[],
  { workspace, servers, signal }: DiagnoseOptions,
): Promise<FileTexts[]> {
  const isServed = (path: string): boolean => servers?.serverFor(path) === server;
  const imported = changed.flatMap(({ path, before }) =>
    before !== undefined && isServed(path) ? [path] : [],
  );
  const others: string[] = [];
  for (const path of await importersOf(workspace, imported, signal)) {
    if (others.length < MOST_IMPORTERS && !changed.some((file) => file.path === path) && isServed(path))
      others.push(path);
  }
  const files = await Promise.all(others.map((path) => workspace.read(path).catch(() => undefined)));
  return files.flatMap((file) =>
    file?.text === undefined ? [] : [{ path: file.path, before: file.text, after: file.text }],
  );
}
