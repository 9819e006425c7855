/** The files and folders that a prompt names. */
import type { Library } from './library';
import { isTelling, type Subject } from './subject';

export interface Places {
  readonly files: readonly { path: string; line: number | undefined }[];
  readonly folders: readonly string[];
  /** The prompt names folders, and nothing to look for in them. */
  readonly onlyListed: boolean;
  /** File names that the workspace does not have. */
  readonly missing: readonly string[];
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

export async function placesIn(
  library: Library,
  { prompt, paths, terms, isReport }: Subject,
): Promise<Places> {
  const { workspace } = library;
  const words = isReport ? [] : folderWords(prompt);
  const written = [
    ...paths,
    ...[QUOTED_WITH_SPACE, WELL_KNOWN_FILE].flatMap((kind) => prompt.match(kind) ?? []),
  ].slice(0, MAX_PLACES);
  const all = words.length + written.length > 0 ? await library.files() : [];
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
    (term) => isTelling(term) && term.role !== 'part' && !/^(?:folder|directory|dir|list)$/.test(term.key),
  );
  return {
    files: [...files].map(([path, line]) => ({ path, line })),
    folders: [...folders],
    onlyListed: folders.size > 0 && files.size === 0 && topics.every(({ text }) => words.includes(text)),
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
