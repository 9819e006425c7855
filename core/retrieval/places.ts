import { posix } from 'node:path';
import { estimateTokens } from '../context/size';
import type { Passage } from './passage';
import type { Subject } from './subject';

const MAX_NAMESAKES = 3;
const FOLDER_BY_WORD =
  /([\w.@-]{1,60})[`'"]? (?:sub)?(?:folder|director(?:y|ies)|dir)\b|\b(?:folder|directory|dir) [`'"]?([\w.@-]{1,60})/gi;
const LISTS =
  /\b(?:what(?:'s| is| are)? (?:in|inside|under)|(?:which|what|many) (?:\w+ )?(?:files|modules)|list)\b/i;
const AFTER_PREPOSITION = /\b(?:in|inside|under) (?:the )?[`'"]?([\w.@-]{1,60})/gi;
const WELL_KNOWN_FILE = /\b(?:readme|makefile|dockerfile|changelog|tsconfig)\b/gi;

/** The files and folders that a prompt names. */
export interface Places {
  readonly files: readonly { path: string; line: number | undefined }[];
  readonly folders: readonly string[];
  /** File names that the workspace does not have. */
  readonly missing: readonly string[];
}

export const NO_PLACES: Places = { files: [], folders: [], missing: [] };

/** False for most prompts, which spares them a listing of the workspace. */
export function mayNamePlaces(subject: Subject): boolean {
  return (
    subject.paths.length > 0 ||
    folderWords(subject.prompt).length > 0 ||
    subject.prompt.search(WELL_KNOWN_FILE) >= 0
  );
}

export function placesIn(subject: Subject, root: string, all: readonly string[]): Places {
  const files: Places['files'][number][] = [];
  const folders = folderWords(subject.prompt).flatMap((word) => foldersCalled(word, all));
  const missing: string[] = [];
  for (const written of [...subject.paths, ...(subject.prompt.match(WELL_KNOWN_FILE) ?? [])]) {
    const [, whole = '', line] = /^(.*?)(?::(\d+))?$/.exec(written) ?? [];
    const path = whole.replace(`${root.replaceAll('\\', '/')}/`, '').replace(/^@|^\.?\/|\/$/g, '');
    const asFiles = filesCalled(path, all);
    const asFolders = asFiles.length > 0 ? [] : foldersCalled(path, all);
    files.push(...asFiles.map((file) => ({ path: file, line: line ? Number(line) : undefined })));
    folders.push(...asFolders);
    if (asFiles.length + asFolders.length === 0 && /^[\w-]+\/.*\w\.[a-z]+$|^[a-z][\w-]*\.[a-z]+$/.test(whole))
      missing.push(path);
  }
  return { files, folders: [...new Set(folders)], missing: missing.filter((path) => path !== 'node.js') };
}

function folderWords(prompt: string): string[] {
  const named = [
    ...prompt.matchAll(FOLDER_BY_WORD),
    ...(LISTS.test(prompt) ? prompt.matchAll(AFTER_PREPOSITION) : []),
  ];
  return named.map(([, before, after]) => (before ?? after ?? '').replace(/\.$/, ''));
}

/** By its whole path if that exists, else by its end, with or without the extension. */
function filesCalled(name: string, all: readonly string[]): string[] {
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

/** What a folder holds, one level deep. `folder` is `.` for the root. */
export function listingOf(
  folder: string,
  all: readonly string[],
  allowance: number,
  reason: string,
): Passage {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const inside = all.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const entries = [...new Set(inside.map((path) => path.replace(/\/.*/, '/')))];
  const order = (entry: string): number => (entry.startsWith('.') ? 2 : entry.endsWith('/') ? 0 : 1);
  let left = allowance;
  const shown = entries
    .sort((a, b) => order(a) - order(b))
    .filter((entry) => (left -= estimateTokens(entry) + 1) > 0);
  const rest = entries.length > shown.length ? `, and ${entries.length - shown.length} more` : '';
  const title = folder === '.' ? 'The top folder' : `The folder ${prefix}`;
  return {
    label: posix.join(folder, '/'),
    content: `${title} holds: ${shown.join(', ')}${rest}`,
    reason,
    fits: true,
  };
}
