/** Passages about a whole: the project, a folder, a file or the selection. */
import { posix } from 'node:path';
import { estimateTokens } from '../context/tokens';
import type { LineRange, Workspace } from '../workspace/ports';
import type { Library } from './library';
import { Matcher } from './matcher';
import {
  Layout,
  type LookQuery,
  narrow,
  opening,
  type Passage,
  type Snippet,
  whole,
  wholeDefinition,
} from './passages';
import { findAt, referencesOf } from './selection';
import { extentOf, readSource, type SourceFile } from './source';
import { isTelling, type Subject } from './subject';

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

const WHOLE = String.raw`(?:this|the|our|my) (?:project|repo|repository|code ?base|package|library|app|workspace)`;
const ASKS_ABOUT_THE_WHOLE = new RegExp(
  String.raw`\b${WHOLE}\b|\b(?:overview|top[- ]level|(?:folder|directory|project) (?:structure|layout))\b|^what is this\W*$`,
  'i',
);
/** The words of such a question. Any other shows that it is about something in particular. */
const GENERAL_WORDS =
  /^(?:overview|summar|structur|organi[sz]|laid|lay|purpos|architectur|main|top|level|folder|director|brief|short|sentenc|tour|high|quick|app|workspac|base|problem|solv|contain|walk)/i;
const MANIFESTS = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'composer.json', 'setup.cfg'];
const MANIFEST_LINE = /^(?: {0,4}|\t)"?(?:name|description|main|module)\b/;
const SOURCE_FOLDERS = ['src', 'lib', 'source', 'packages', 'app'];
/** Not the badges, logos and other markup that open a README and say nothing. */
const UNDECORATED = /^(?!\s*(?:\[?!\[|<[^>]*>\s*$|<(?:a|img|source)\b|\[[^\]]*\]: |[-*] \[[^\]]*\]\(#))/;

export function wantsOverview({ prompt, terms, paths }: Subject): boolean {
  const particular = terms.filter((term) => isTelling(term) && !GENERAL_WORDS.test(term.text));
  return ASKS_ABOUT_THE_WHOLE.test(prompt) && particular.length + paths.length === 0;
}

/** What the project says of itself, and how it is laid out. */
export async function overview(workspace: Workspace, budget: number): Promise<Passage[]> {
  const all = await workspace.files();
  if (all.length === 0) return [];
  const [manifest, readme] = await Promise.all(
    [MANIFESTS.find((name) => all.includes(name)), all.find((path) => /^readme(?:\.\w+)?$/i.test(path))].map(
      async (path) => (path === undefined ? undefined : readSource(workspace, path)),
    ),
  );
  const sourceFolder = SOURCE_FOLDERS.find((name) => all.some((path) => path.startsWith(`${name}/`)));
  const layout = new Layout(budget);
  const start = (source: SourceFile | undefined, keep: RegExp, share: number, reason: string): Passage[] => {
    const lines = source ? opening(source, (line) => keep.test(line), layout, budget * share) : [];
    return source && lines.length > 0 ? [layout.passageOf({ source, lines, reason })] : [];
  };
  return [
    ...start(manifest, MANIFEST_LINE, 0.15, "the project's manifest"),
    ...start(readme, UNDECORATED, 0.4, 'the start of the README'),
    listingOf('.', all, budget * 0.17, "the project's layout"),
    ...(sourceFolder ? [listingOf(sourceFolder, all, budget * 0.17, "the project's source")] : []),
  ];
}
const SELECTION_SHARE = 0.9;

/** The whole file if it fits; else the first line of each definition or section; else its start. */
export function gistOf(source: SourceFile, layout: Layout, allowance: number): Snippet {
  const heads = new Set(
    source.units.flatMap(({ defines }) =>
      defines && defines.kind !== 'variable' ? [defines.startLine - 1] : [],
    ),
  );
  const lines =
    whole(source, layout, allowance) ??
    opening(source, (_, index) => heads.size < 3 || heads.has(index), layout, allowance);
  return { source, lines, reason: 'named in the prompt' };
}

/** What is selected in the editor, or the function that the cursor is in, and the constants that it uses. */
export async function selectionOf(
  source: SourceFile,
  { startLine, endLine }: LineRange,
  { terms }: Subject,
  library: Library,
  { budget, aim }: LookQuery,
): Promise<Passage[]> {
  const layout = new Layout(budget, aim === 'change');
  const allowance = budget * SELECTION_SHARE;
  const reason = 'open in the editor';
  const [find] = findAt(source, Math.min(startLine, source.lines.length), 1, reason);
  if (!find) return [];
  const isRange = endLine > startLine;
  const holdsAll = extentOf(find.unit).last >= endLine - 1;
  // A question is about the lines selected; a change needs the whole function around them.
  const around =
    holdsAll && (!isRange || aim === 'change') ? wholeDefinition(find, layout, allowance) : undefined;
  const lines =
    around ??
    (isRange
      ? opening(source, (_, index) => index >= startLine - 1 && index < endLine, layout, allowance)
      : narrow(find, layout, allowance));
  if (lines.length === 0) return [];
  const excerpt = { source, lines, reason };
  const references = await referencesOf(excerpt, find.focus, new Matcher(terms), library);
  return [excerpt, ...references].map((part) => layout.passageOf(part));
}
