/** Names that the search found nowhere. */
import { readdir } from 'node:fs/promises';
import { failureOf } from '../base/errors';
import { escapeRegExp } from '../base/text';
import type { Workspace } from '../workspace/ports';
import type { Library } from './library';
import type { Passage } from './passages';
import type { Findings } from './search';
import { type Aim, presupposes, type Subject } from './subject';

const MAX_ABSENCES = 3;
const MAX_FOLDERS_NAMED = 5;

/**
 * Says which of the names and files that a prompt takes for granted, or that an answer `cited`, were not
 * found, and where they may yet be. A model would invent them.
 */
export async function absences(
  { workspace, signal, timedOut }: Library,
  { prompt, terms }: Subject,
  { frequencies, places: { missing } }: Findings,
  aim: Aim,
  cited: readonly string[],
): Promise<Passage[]> {
  if (timedOut) return [];
  const unseen = terms
    .filter(({ inherited }, index) => !inherited && frequencies.loose[index] === 0)
    .filter(
      ({ role, text }) =>
        (role === 'name' || role === 'proper') && !missing.some((file) => file.includes(text)),
    );
  const assumed = [...unseen, ...missing.map((text) => ({ text, role: 'path' as const }))]
    .filter((term) => cited.some((name) => name.includes(term.text)) || presupposes(prompt, term, aim))
    .map(({ text }) => text);
  const names = await stillAbsent(workspace, assumed.slice(0, MAX_ABSENCES), signal);
  const leftOut = names.length > 0 ? await leftOutOf(workspace) : '';
  return names.map((name) => ({
    label: `no ${name}`,
    content: `A search of the repository's files found no \`${name}\`. It left out ${leftOut}.`,
    reason: `${name} is in no searched file; left out: ${leftOut}`,
    absent: name,
    fits: true,
  }));
}

/** What no search sees, with the folders at the root that are ignored whole. */
async function leftOutOf(workspace: Workspace): Promise<string> {
  const [files, entries] = await Promise.all([
    workspace.files(),
    readdir(workspace.root, { withFileTypes: true }),
  ]);
  const searched = new Set(['.git', ...files.map((path) => path.split('/', 1)[0])]);
  const folders = entries
    .filter((entry) => entry.isDirectory() && !searched.has(entry.name))
    .map(({ name }) => `${name}/`);
  const some = folders.length > 0 ? ` (${folders.slice(0, MAX_FOLDERS_NAMED).join(', ')})` : '';
  return `ignored${some}, secret and binary files`;
}

/** A false denial does harm, so each name is sought again: in any case, in the singular, and in paths. */
async function stillAbsent(
  workspace: Workspace,
  names: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  if (names.length === 0) return [];
  // `Redis` is not the plural of the start of `redirect`.
  const patterns = names.map((name) =>
    name.replace(/[^\w/-]/g, '.').replace(/(?<=\w{3})s$/, String.raw`(?:s|\b|_)`),
  );
  const [paths, { matches, truncated }] = await Promise.all([
    workspace.files(),
    workspace.search({ patterns, regex: true, ignoreCase: true, maxPerFile: 5, maxMatches: 200, signal }),
  ]);
  const seen = [...paths, ...matches.map(({ text }) => text)].join('\n');
  return truncated ? [] : names.filter((_, index) => !new RegExp(patterns[index] ?? '', 'i').test(seen));
}

/** Those of the names and paths that no file holds as a whole, in its text or its path. One pass, until all are found. */
export async function absentWords(
  workspace: Workspace,
  words: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  // ripgrep scans bytes, so a word with other characters is given the benefit of the doubt.
  const core = (word: string): string => word.replace(/^\W+|\W+$/g, '');
  const unseen = new Set(words.map(core).filter((word) => /^[!-~]+$/.test(word)));
  const enough = new AbortController();
  const see = (found: readonly string[]): void => {
    for (const word of unseen)
      if (found.some((text) => text.split(/\W/).includes(word) || text === word)) unseen.delete(word);
    if (unseen.size === 0) enough.abort();
  };
  if (unseen.size === 0) return [];
  const pattern = String.raw`\b(?:${[...unseen]
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp)
    .join('|')})\b`;
  try {
    await workspace.scan(
      pattern,
      (_, found) => see([...new Set(found.map(({ text }) => text))]),
      AbortSignal.any([signal, enough.signal]),
    );
  } catch (error) {
    // In a tree too large for one pass, nothing is known to be absent.
    if (enough.signal.aborted || failureOf(error).code === 'search_timed_out') return [];
    throw error;
  }
  for (const path of unseen.size > 0 ? await workspace.files() : [])
    for (const word of path.split(/\W/)) unseen.delete(word);
  return words.filter((word) => unseen.has(core(word)));
}
