/** The search for a prompt: its words, the places that it names, and what the editor knows. */
import type { EditorPort, LineRange, OpenFile, SymbolPlace, Workspace } from '../workspace/ports';
import { filesDefining, type Library } from './library';
import type { LookQuery } from './passages';
import { type Find, findsIn } from './ranking';
import { readText, type SourceFile, standingFor } from './source';
import { addsMember, answerShape, type Subject, wantsUses } from './subject';
import {
  type Frequencies,
  Matcher,
  type Places,
  type Criteria,
  shortlist,
  survey,
  Weights,
  widespreadNames,
} from './survey';
import { glossed, isForeign, wordsOf } from './vocabulary';

const FILES_READ = 8;
const TOKENS_PER_FURTHER_FILE = 800;
/** Enough to break a tie. */
const OPEN_FILE = 1.15;

export interface Findings {
  readonly criteria: Criteria;
  readonly places: Places;
  readonly frequencies: Frequencies;
  /** The files that were read, and the places in them that match. */
  readonly sources: readonly SourceFile[];
  readonly finds: readonly Find[];
}

/** Ranks every file by one pass of ripgrep, then reads the best few and ranks their lines. */
export async function search(
  library: Library,
  subject: Subject,
  places: Places,
  { budget, aim, editor }: LookQuery,
  isWide = false,
): Promise<Findings> {
  const { workspace, signal } = library;
  const { prompt } = subject;
  const open = editor?.openFile()?.path;
  const usual = standingFor(prompt, aim);
  const priorOf = (path: string): number => usual(path) * (path === open ? OPEN_FILE : 1);
  const matcher = new Matcher(subject.terms);
  const shape = answerShape(isForeign(prompt) ? glossed(prompt).join(' ') : prompt);
  const [surveyed, manifest, symbols] = await Promise.all([
    survey(library, matcher, shape, priorOf),
    readText(workspace, 'package.json'),
    symbolsFor(subject, editor, signal),
  ]);
  const { frequencies } = surveyed;
  const projectName = /"name":\s*"([^"]{1,100})"/.exec(manifest?.text ?? '')?.[1] ?? '';
  const weights = new Weights(subject.terms, frequencies, wordsOf(projectName));
  const criteria = {
    matcher,
    weights,
    shape,
    wantsUses: wantsUses(prompt),
    addsMember: addsMember(prompt),
    owners: ownersIn(prompt, places),
  };
  const widespread = criteria.wantsUses ? [] : widespreadNames(surveyed, subject.terms);
  const definers = await filesDefining(library, widespread);
  for (const { path } of symbols) definers.add(path);
  const count = FILES_READ * (isWide ? 2 : 1) + Math.floor(budget / TOKENS_PER_FURTHER_FILE);
  const candidates = places.onlyListed
    ? []
    : await shortlist(surveyed, criteria, places, definers, count, isWide);

  const sources: SourceFile[] = [];
  const finds: Find[][] = [];
  // One file at a time, so that other work can run in between.
  for (const { path, prior } of candidates) {
    const source = await library.read(path);
    if (!source) continue;
    sources.push(source);
    const defined = symbols.filter((symbol) => symbol.path === path).map(({ line }) => line - 1);
    finds.push(await findsIn(source, prior, criteria, defined));
  }
  return { criteria, places, frequencies, sources, finds: finds.flat() };
}

/** The names before a dot, unless they begin a file's name. */
function ownersIn(prompt: string, { files }: Places): string[] {
  const names = prompt.match(/\b\w{1,80}(?=\.[a-z_]\w)/g) ?? [];
  return names.filter((name) => !files.some(({ path }) => path.includes(`${name}.`)));
}

const MAX_PLACES = 8;
const MAX_NAMESAKES = 3;
const FILE_NAME = /^(?:[\w-]+\/)*[\w-][\w.-]*\.[a-z]+$/;
const FOLDER_BY_WORD =
  /([\w.@-]{1,60})[`'"]? (?=(?:sub)?(?:folder|director(?:y|ies)|dir)\b)|\b(?:folder|directory|dir) [`'"]?([\w.@-]{1,60})/gi;
const ASKS_FOR_LISTING =
  /\b(?:what(?:'s| is| are)? (?:in|inside|under)|(?:which|what|many) (?:\w+ )?(?:files|modules)|list)\b/i;
const AFTER_PREPOSITION = /\b(?:in|inside|under) (?:the )?[`'"]?([\w.@-]{1,60})(?![\w.@/-])/gi;
const QUOTED_WITH_SPACE = /(?<=`)[^`\s]{1,100}(?: [^`\s]{1,100}){1,8}\.[a-z]{1,8}(?::\d+)?(?=`)/g;
const WELL_KNOWN_FILE = /\b(?:readme|makefile|dockerfile|changelog|tsconfig)\b/gi;

export async function placesIn(workspace: Workspace, { prompt, paths, terms }: Subject): Promise<Places> {
  const words = folderWords(prompt);
  const written = [
    ...paths,
    ...[QUOTED_WITH_SPACE, WELL_KNOWN_FILE].flatMap((kind) => prompt.match(kind) ?? []),
  ].slice(0, MAX_PLACES);
  // Most prompts name no place, and are spared a listing of the workspace.
  const all = words.length + written.length > 0 ? await workspace.files() : [];
  const files = new Map<string, number | undefined>();
  const folders = new Set(words.flatMap((word) => foldersCalled(word, all)));
  const missing: string[] = [];
  for (const text of written) {
    const [, whole = '', line] = /^(.*?)(?::(\d+))?$/.exec(text) ?? [];
    const path = whole.replace(`${workspace.root.replaceAll('\\', '/')}/`, '').replace(/^@|^\.?\/|\/$/g, '');
    const asFiles = filesCalled(withItsSpaces(path, prompt, all), all);
    const asFolders = asFiles.length > 0 ? [] : foldersCalled(path, all);
    for (const file of asFiles) files.set(file, files.get(file) ?? (line ? Number(line) : undefined));
    for (const folder of asFolders) folders.add(folder);
    if (asFiles.length + asFolders.length > 0 || !FILE_NAME.test(path)) continue;
    // A file that the ignore rules hide is still there, and a secret one may be.
    const hidden = await workspace.read(path).then(
      (file) => file?.path ?? false,
      () => true,
    );
    if (typeof hidden === 'string') files.set(hidden, line ? Number(line) : undefined);
    else if (!hidden) missing.push(path);
  }
  const topics = terms.filter(
    ({ role, key }) => role !== 'vague' && role !== 'path' && !/^(?:folder|directory|dir|list)$/.test(key),
  );
  return {
    files: [...files].map(([path, line]) => ({ path, line })),
    folders: [...folders],
    onlyListed: folders.size > 0 && files.size === 0 && topics.every(({ text }) => words.includes(text)),
    all,
    missing,
  };
}

/** A prompt is read word by word, so only the last word of `my app/main.js` is taken for a path. */
function withItsSpaces(lastWord: string, prompt: string, all: readonly string[]): string {
  const ending = ` ${lastWord}`;
  const spellings = all
    .filter((path) => path.endsWith(ending))
    .flatMap((path) => [path, path.slice(path.lastIndexOf('/', path.length - ending.length) + 1)]);
  return spellings.filter((path) => prompt.includes(path)).sort((a, b) => b.length - a.length)[0] ?? lastWord;
}

function folderWords(prompt: string): string[] {
  const named = [
    ...prompt.matchAll(FOLDER_BY_WORD),
    ...(ASKS_FOR_LISTING.test(prompt) ? prompt.matchAll(AFTER_PREPOSITION) : []),
  ];
  return named.map(([, before, after]) => (before ?? after ?? '').replace(/\.$/, ''));
}

/** By its whole path if that exists, else by its end, with or without the extension. */
export function filesCalled(name: string, all: readonly string[]): string[] {
  if (all.includes(name)) return [name];
  const ending = `/${name.toLowerCase()}`;
  return shallowest(
    all.filter((path) => {
      const lower = `/${path.toLowerCase()}`;
      return lower.endsWith(ending) || lower.slice(0, lower.lastIndexOf('.')).endsWith(ending);
    }),
  );
}

function foldersCalled(name: string, all: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const path of all) {
    const at = `/${path}`.indexOf(`/${name}/`);
    if (at >= 0) folders.add(path.slice(0, at + name.length));
  }
  return shallowest([...folders]);
}

function shallowest(paths: readonly string[]): string[] {
  const depth = (path: string): number => path.split('/').length;
  const least = paths.reduce((min, path) => Math.min(min, depth(path)), Infinity);
  return paths.filter((path) => depth(path) === least).slice(0, MAX_NAMESAKES);
}

// What the editor adds to a prompt: the code that "this" means, and where a name is defined.

const SYMBOLS_WAIT_MS = 300;
const MAX_NAMES = 3;
const MAX_PLACES_PER_NAME = 3;

const THIS_FILE = /\b(?:this|the (?:current|open|active)) (?:file|module|document|script|page)\b/i;
const ON_SCREEN = /\bon (?:my |the )?screen\b|\b(?:I am|I'm) looking at\b/i;
const THIS_CODE =
  /\b(?:this|these|the current) (?:function|method|class|code(?! ?base)|lines?|block|loop|test|snippet|part|bit|variable|regex|expression|type|component|call|condition)\b(?! of)|\bthe (?:selection|selected|highlighted)\b|\b(?:at|under) (?:the|my) cursor\b/i;
const THIS = /\b(?:this|here)\b(?! (?:project|repo|repository|code ?base|package|library|app|workspace))/i;
/** With more words than this, a prompt has a subject of its own. */
const FEW_WORDS = 2;

/** The part of the open file that a prompt points at; with no range, all of it. */
export function pointedAt(
  { prompt, terms, paths }: Subject,
  open: OpenFile | undefined,
): { path: string; range?: LineRange } | undefined {
  // Beside a path or pasted code, "this" means that.
  if (!open || paths.length > 0 || prompt.includes('```')) return undefined;
  const { path, selection, visible } = open;
  if (THIS_CODE.test(prompt)) return { path, range: selection };
  if (ON_SCREEN.test(prompt)) return { path, range: visible };
  if (THIS_FILE.test(prompt)) return { path };
  const telling = terms.filter(({ role, inherited }) => role !== 'vague' && !inherited);
  const isSelected = selection.endLine > selection.startLine;
  const hasOther = terms.some(({ role, inherited }) => role === 'name' || inherited);
  const means = THIS.test(prompt) && (isSelected || (telling.length <= FEW_WORDS && !hasOther));
  return means ? { path, range: selection } : undefined;
}

/** Where the editor says that the prompt's names are defined. One that is slow or fails knows nothing. */
async function symbolsFor(
  { terms }: Subject,
  editor: EditorPort | undefined,
  signal: AbortSignal,
): Promise<SymbolPlace[]> {
  const names = terms.filter(({ role }) => role === 'name').slice(0, MAX_NAMES);
  if (!editor || names.length === 0) return [];
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), SYMBOLS_WAIT_MS);
  const over = AbortSignal.any([signal, late.signal]);
  const silence = new Promise<SymbolPlace[]>((resolve) => over.addEventListener('abort', () => resolve([])));
  const found = await Promise.all(
    names.map(async ({ text: name }) => {
      const places = await Promise.race([editor.symbols(name, over), silence]).catch(() => []);
      return places.slice(0, MAX_PLACES_PER_NAME);
    }),
  );
  clearTimeout(timer);
  return found.flat();
}
