/** Holds what an answer claims against the workspace, and against what the model was shown. */
import { basename } from 'node:path';
import { linesOf } from '../base/lines';
import { escapeRegExp } from '../base/text';
import { type Item, toolItems } from '../context/item';
import type { Block } from '../gateway/stream';
import { type Claim, claimsIn, denies } from '../policy/claims';
import { asksAboutTool, asksForIdeas, asksHowTo } from '../policy/profile';
import { absentNames, isDenial } from '../search/absence';
import type { Workspace } from '../workspace/ports';
import { hasRead, isSource, taskProfile } from './evidence';
import { lastTask, type State, type Task } from './state';

export interface Doubts {
  /** Paths, lines and symbols that the workspace lacks. */
  readonly missing: string[];
  /** Files that exist, and that the model has seen nothing of. */
  readonly unread?: string[];
}

const MOST_CLAIMS = 40;
/** A cited line may be this far from its symbol, or from the lines that were shown. */
const NEAR_LINES = 10;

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
  const claims = onRepository(claimsIn(answer).slice(0, MOST_CLAIMS), state, task).map((claim) =>
    withoutTools(withoutAgreed(claim, state), state),
  );
  const sources = state.items.filter(isSource);

  const names = claims.flatMap(({ symbols }) => symbols).filter((name) => !isQuoted(name, sources));
  const owners = asksHowTo(task.prompt) ? names.flatMap((name) => moduleOf(name) ?? []) : [];
  const absent = await absentNames(workspace, [...new Set([...names, ...owners])], signal);
  // To "How do I…?", `dotenv.config` is a library's if the workspace has no `dotenv` at all.
  const isForeign = (name: string): boolean =>
    owners.some((owner) => absent.includes(owner) && [name, moduleOf(name)].includes(owner));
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
    missing: [
      ...new Set([...absent.filter((name) => !isForeign(name)), ...places.flatMap(({ missing }) => missing)]),
    ],
    unread: [...new Set(places.flatMap(({ unread = [] }) => unread))],
  };
}

function moduleOf(name: string): string | undefined {
  return /^[a-z]+(?=\.)/.exec(name)?.[0];
}

/** A plan names what is not there yet, and a general answer what is somewhere else. */
function onRepository(claims: readonly Claim[], state: State, task: Task): Claim[] {
  const { evidence } = taskProfile(state, task);
  if (evidence === 'none' || (evidence === 'claims' && asksAboutTool(task.prompt)))
    return claims.filter(({ places, locates }) => locates && places.some(hasLine));
  if (task.mode === 'plan' || asksForIdeas(task.prompt)) {
    return claims.map((claim) =>
      claim.locates && claim.places.length > 0
        ? claim
        : { ...claim, symbols: [], places: claim.presumes ? claim.places : claim.places.filter(hasLine) },
    );
  }
  const citesFiles = claims.some(({ places }) => places.some(({ path }) => !path.endsWith('/')));
  if (evidence !== 'claims' || citesFiles || hasRead(state, task)) return [...claims];
  const denials = state.items.slice(task.firstItem).filter(({ metadata }) => isDenial(metadata.found));
  return claims.map((claim) => ({
    ...claim,
    places: [],
    symbols: claim.symbols.filter((name) => isQuoted(name, denials)),
  }));
}

function hasLine({ line }: Claim['places'][number]): boolean {
  return line !== undefined;
}

/** "`search_text` found it" speaks of the model's own tools. */
function withoutTools(claim: Claim, { items }: State): Claim {
  const tools = toolItems(items).map(({ label }) => label);
  return { ...claim, symbols: claim.symbols.filter((name) => !tools.includes(name)) };
}

/** A follow-up may speak freely of what the answer before it proposed. */
function withoutAgreed(claim: Claim, { tasks }: State): Claim {
  const before = tasks.at(-2);
  if (claim.locates || before?.end?.status !== 'done' || denies(before.answer)) return claim;
  const isNew = (name: string): boolean => !holds(before.answer, name);
  return {
    ...claim,
    places: claim.places.filter((place) => hasLine(place) || isNew(place.path)),
    symbols: claim.symbols.filter(isNew),
  };
}

async function doubtsAboutPlaces(
  claim: Claim,
  sources: readonly Item[],
  workspace: Workspace,
): Promise<Doubts> {
  const missing: string[] = [];
  const unread: string[] = [];
  // Beside what was read, a file that is only pointed to need not have been opened.
  const restsOn = (line?: number): boolean =>
    line !== undefined || (claim.locates && claim.places.length === 1) || sources.length === 0;
  for (const { path, line } of claim.places) {
    if (path.endsWith('/')) {
      const name = path.slice(0, -1);
      if (claim.locates && !isQuoted(name, sources) && !(await hasFolder(name, workspace)))
        missing.push(path);
      continue;
    }
    const files = await filesCalled(path, workspace);
    const [first] = files ?? [];
    // A path that the code itself names, such as a file that it writes, need not exist.
    if (!files || (!first && isQuoted(path, sources))) continue;
    if (!first) missing.push(path);
    else if (line !== undefined && files.every(({ lines }) => line < 1 || line > lines.length))
      missing.push(`${path}:${line}`);
    else if (isMisplaced(claim, files)) missing.push(`${claim.symbols[0]} in ${path}`);
    else if (restsOn(line) && !isQuoted(path, sources) && !files.some((file) => isListed(file.path, sources)))
      unread.push(first.path);
    else if (line !== undefined && isGuessed(line, claim, files, sources))
      missing.push(`${claim.symbols[0]} at ${path}:${line}`);
  }
  return { missing, unread };
}

function isQuoted(text: string, items: readonly Item[]): boolean {
  return items.some(
    ({ content, metadata }) =>
      holds(content, text) || metadata.evidence?.some(({ path }) => holds(path, text)),
  );
}

/** As a whole: "port.js" does not hold "ort.js". */
function holds(text: string, name: string): boolean {
  return new RegExp(String.raw`(?<!\w)${escapeRegExp(name)}(?!\w)`).test(text);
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

/** An import, an alias, a diff and a view from outside each put something before a path. */
function withoutLead(path: string, { root }: Workspace): string {
  const own = `${basename(root)}/`;
  return path.startsWith(own) ? path.slice(own.length) : path.replace(/^(?:(?:\.\.\/)+|[@ab]\/)/, '');
}

/** The files that a path may mean, from the root or below. `undefined` where the model may not look. */
async function filesCalled(path: string, workspace: Workspace): Promise<Text[] | undefined> {
  try {
    const exact = path.startsWith('../') ? undefined : await workspace.read(path);
    const others = exact ? [] : await workspace.files(`**/${withoutLead(path, workspace)}`);
    if (others.length > MOST_NAMESAKES) return undefined;
    const files = [exact, ...(await Promise.all(others.map((other) => workspace.read(other))))];
    return files.flatMap((file) => (file ? [{ path: file.path, lines: linesOf(file.text ?? '') }] : []));
  } catch {
    return undefined;
  }
}

async function hasFolder(path: string, workspace: Workspace): Promise<boolean> {
  // Reading a folder is refused, even an ignored one, and reading nothing is not.
  const isAtRoot = (await filesCalled(path, workspace))?.length !== 0;
  return isAtRoot || (await workspace.files(`**/${withoutLead(path, workspace)}/**`)).length > 0;
}

function isMisplaced({ locates, places, symbols }: Claim, files: readonly Pick<Text, 'lines'>[]): boolean {
  if (!locates || places.length !== 1 || symbols.length === 0) return false;
  const names = symbols.map((name) => name.slice(name.lastIndexOf('.') + 1).toLowerCase());
  const text = files.map(({ lines }) => lines.join('\n').toLowerCase());
  return !names.some((name) => text.some((each) => each.includes(name)));
}

/** A symbol is put at a line that the model never saw, and is not near it. */
function isGuessed(line: number, claim: Claim, files: readonly Text[], sources: readonly Item[]): boolean {
  const [from, to] = [Math.max(1, line - NEAR_LINES), line + NEAR_LINES];
  const wasShown = sources
    .flatMap(({ metadata }) => metadata.evidence ?? [])
    .some(
      ({ path, startLine, endLine }) =>
        startLine <= to && from <= endLine && files.some((file) => file.path === path),
    );
  return (
    !wasShown &&
    isMisplaced(
      claim,
      files.map(({ lines }) => ({ lines: lines.slice(from - 1, to) })),
    )
  );
}
