/** Holds what an answer claims against the workspace, and against what the model was shown. */
import type { Item } from '../context/item';
import type { Block } from '../gateway/blocks';
import { linesOf } from '../host/line-ends';
import type { Workspace } from '../host/ports';
import { type Claim, claimsIn } from '../policy/claims';
import { absentNames } from '../retrieval/absent-names';
import { isDenial } from '../retrieval/passages/absence';
import { hasRead, isSource, taskProfile } from './evidence';
import { lastTask, type State, type Task } from './state';

export interface Doubts {
  /** Paths, lines and symbols that the workspace lacks. */
  readonly missing: string[];
  /** Files that exist, and that the model has seen nothing of. */
  readonly unread?: string[];
}

const MOST_CLAIMS = 40;

/** Only an answer is checked: what a model says beside a call is a thought. */
export async function doubtsAbout(
  reply: readonly Block[],
  state: State,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Doubts> {
  const task = lastTask(state);
  if (!task || reply.some(({ kind }) => kind === 'call' || kind === 'invalid')) return { missing: [] };
  const texts = reply.flatMap((block) => (block.kind === 'text' ? [block.text] : []));
  const answer = [...(task.cutOff ? [task.answer] : []), ...texts].join('\n');
  const claims = onRepository(claimsIn(answer).slice(0, MOST_CLAIMS), state, task);
  const sources = state.items.filter(isSource);

  const names = claims.flatMap(({ symbols }) => symbols).filter((name) => !isQuoted(name, sources));
  const absent = names.length > 0 ? await absentNames(workspace, [...new Set(names)], signal) : [];
  const places = await Promise.all(
    claims.map((claim) =>
      doubtsAboutPlaces(
        { ...claim, symbols: claim.symbols.filter((name) => !absent.includes(name)) },
        sources,
        workspace,
      ),
    ),
  );
  return {
    missing: [...new Set([...absent, ...places.flatMap(({ missing }) => missing)])],
    unread: [...new Set(places.flatMap(({ unread = [] }) => unread))],
  };
}

/** A plan names what is not there yet, and a general answer what is somewhere else. */
function onRepository(claims: readonly Claim[], state: State, task: Task): Claim[] {
  const { evidence } = taskProfile(state, task);
  if (evidence === 'none')
    return claims.filter(({ places }) => places.some(({ line }) => line !== undefined));
  if (task.mode === 'plan') return claims.map((claim) => (claim.locates ? claim : { ...claim, symbols: [] }));
  const citesFiles = claims.some(({ places }) => places.length > 0);
  if (evidence !== 'claims' || citesFiles || hasRead(state, task)) return [...claims];
  const denials = state.items.slice(task.firstItem).filter(({ metadata }) => isDenial(metadata.found));
  return claims.map((claim) => ({
    ...claim,
    symbols: claim.symbols.filter((name) => isQuoted(name, denials)),
  }));
}

async function doubtsAboutPlaces(
  claim: Claim,
  sources: readonly Item[],
  workspace: Workspace,
): Promise<Doubts> {
  const missing: string[] = [];
  const unread: string[] = [];
  // Beside what was read, a file that is only pointed to need not have been opened.
  const restsOn = (line?: number): boolean => line !== undefined || claim.locates || sources.length === 0;
  for (const { path, line } of claim.places) {
    const files = await filesCalled(path, workspace);
    const [first] = files ?? [];
    // A path that the code itself names, such as a file that it writes, need not exist.
    if (!files || (!first && isQuoted(path, sources))) continue;
    if (!first) missing.push(path);
    else if (line !== undefined && files.every(({ lines }) => line > lines.length))
      missing.push(`${path}:${line}`);
    else if (isMisplaced(claim, files)) missing.push(`${claim.symbols[0]} in ${path}`);
    else if (restsOn(line) && !isQuoted(path, sources) && !files.some((file) => isListed(file.path, sources)))
      unread.push(first.path);
  }
  return { missing, unread };
}

function isQuoted(text: string, items: readonly Item[]): boolean {
  return items.some(({ content }) => content.includes(text));
}

/** A listing shows a file by its bare name. */
function isListed(path: string, sources: readonly Item[]): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return sources.some(({ content, metadata }) =>
    metadata.evidence?.length
      ? metadata.evidence.some((lines) => lines.path === path)
      : content.includes(name),
  );
}

interface Text {
  readonly path: string;
  readonly lines: readonly string[];
}

const MOST_NAMESAKES = 10;

/** The files that a path may mean, from the root or below. `undefined` where the model may not look. */
async function filesCalled(path: string, workspace: Workspace): Promise<Text[] | undefined> {
  try {
    const exact = await workspace.read(path);
    const others = exact ? [] : await workspace.files(`**/${path}`);
    if (others.length > MOST_NAMESAKES) return undefined;
    const files = [exact, ...(await Promise.all(others.map((other) => workspace.read(other))))];
    return files.flatMap((file) => (file ? [{ path: file.path, lines: linesOf(file.text ?? '') }] : []));
  } catch {
    return undefined;
  }
}

function isMisplaced({ locates, places, symbols }: Claim, files: readonly Text[]): boolean {
  if (!locates || places.length !== 1 || symbols.length === 0) return false;
  const names = symbols.map((name) => name.slice(name.lastIndexOf('.') + 1));
  return !files.some(({ lines }) => lines.some((line) => names.some((name) => line.includes(name))));
}
