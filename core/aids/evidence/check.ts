/** Looks an answer's references up in the workspace, and in what the model was shown. */
import { basename, posix } from 'node:path';
import * as z from 'zod';
import { failureOf } from '../../base/errors';
import { linesOf } from '../../base/lines';
import { escapeRegExp } from '../../base/text';
import type { Item } from '../../context/item';
import { absentWords } from '../../search/absence';
import type { Workspace } from '../../workspace/ports';
import { type Citation, describeCitation, type References, referencesIn, UNSPACED } from './references';

export const lookupSchema = z.object({
  /** Citations of a file or a line that is not there. */
  nonexistent: z.array(z.string()),
  /** Citations of lines that are there, and that the model never saw. */
  unseen: z.array(z.string()),
  /** The other names and paths that the workspace lacks, and such places as the user named first. */
  unknown: z.array(z.string()),
});
export type Lookup = z.infer<typeof lookupSchema>;

/** A bare `index.js` may mean very many files. */
const MOST_NAMESAKES = 20;

/** `sources` are the items that told the model of the workspace. */
export async function lookUp(
  { citations, ambiguous, paths, names }: References,
  sources: readonly Item[],
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Lookup> {
  const { root } = workspace;
  const shown = [
    ...new Set(sources.flatMap(({ metadata }) => metadata.evidence ?? []).map(({ path }) => path)),
  ];
  let listing: Promise<readonly string[]> | undefined;
  const meant = async (path: string): Promise<string[]> =>
    (await (listing ??= workspace.files())).filter((file) => means(path, file, root));
  const isListed = async (path: string): Promise<boolean> =>
    shown.some((file) => means(path, file, root)) || (await meant(path)).length > 0;
  const withoutProse = async (path: string): Promise<string> => {
    const readings = readingsOf(path);
    for (const each of readings.length > 1 ? readings : []) if (await isListed(each)) return each;
    return path;
  };

  const cited: Citation[] = [];
  for (const each of [...citations, ...ambiguous]) {
    const path = await withoutProse(each.path);
    // A bare word, as in `node:18`, stands for no file further down.
    const isFile = async (): Promise<boolean> =>
      /[./]/.test(path) ? isListed(path) : (await meant(path)).includes(path);
    if (citations.includes(each) || (await isFile())) cited.push({ ...each, path });
  }

  const lookup: Lookup = { nonexistent: [], unseen: [], unknown: [] };
  const typed = cited.length > 0 ? placesTyped(sources) : [];
  for (const citation of cited) {
    const { path, startLine, endLine } = citation;
    const isTyped = typed.some(
      (each) =>
        each.startLine === startLine && (means(path, each.path, root) || means(each.path, path, root)),
    );
    const isShown = wasShown(citation, sources, root);
    if (!isTyped && isShown && wasShown({ ...citation, startLine: endLine }, sources, root)) continue;
    const file = await fileWithLine(citation, [path, ...(await meant(path))], workspace);
    if (file === undefined) lookup[isTyped ? 'unknown' : 'nonexistent'].push(describeCitation(citation));
    else if (!isShown && !isTyped) lookup.unseen.push(describeCitation({ ...citation, path: file }));
  }
  const lacking: string[] = [];
  for (const path of paths)
    if (!(await isListed(await withoutProse(path))) && !(await isThere(path, workspace))) lacking.push(path);
  // What was shown is there, or was a program's own word.
  const unquoted = [...lacking, ...names].filter(
    (word) =>
      !sources.some((item) => item.kind !== 'user' && !item.metadata.absent && holds(item.content, word)),
  );
  // The scan of the files' text takes only ASCII, so for any other path the listing decides.
  const isAscii = (word: string): boolean => /^[!-~]+$/.test(word);
  const absent = await absentWords(workspace, unquoted.filter(isAscii), signal);
  const unknown = [...lookup.unknown, ...unquoted.filter((word) => !isAscii(word) || absent.includes(word))];
  return { ...lookup, unknown: [...new Set(unknown)] };
}

/** Where prose runs into a path, it may begin after any letter of that prose. The longest comes first. */
function readingsOf(path: string): string[] {
  const letters = [...path.matchAll(new RegExp(`${UNSPACED}(?![./])`, 'gu'))];
  return [path, ...letters.map(({ 0: letter, index }) => path.slice(index + letter.length))].filter(Boolean);
}

/** Those in the user's messages and pasted texts. A model that repeats one has not invented it. */
function placesTyped(sources: readonly Item[]): Citation[] {
  return sources
    .filter(({ source, metadata }) => source === 'user' && !metadata.evidence?.length)
    .flatMap(({ content }) => {
      // A stack trace is often in a code block.
      const { citations, ambiguous } = referencesIn(content.replace(/```|~~~/g, ''));
      return [...citations, ...ambiguous];
    });
}

/** Whether `spelled` may stand for `file`: from the root, from a folder below it, or as a folder above the file. */
export function means(spelled: string, file: string, root: string): boolean {
  if (spelled === file) return true;
  const written = posix.normalize(spelled.replaceAll('\\', '/'));
  const path = written.replace(`${root.replaceAll('\\', '/')}/`, '').replace(/^(?:\.\.\/)+|^[@~]?\//, '');
  const [inner = path] = path.startsWith(`${basename(root)}/`) ? [path.slice(basename(root).length + 1)] : [];
  // A model may put the root of another machine before it.
  if (/^(?:\w:)?\//.test(written) && written.endsWith(`/${file}`)) return true;
  return [path, inner].some((each) => {
    const at = each.endsWith('/') ? file.indexOf(each) : file.endsWith(each) ? file.length - each.length : -1;
    return at >= 0 && !/[\w.-]/.test(file[at - 1] ?? '');
  });
}

function wasShown({ path, startLine, endLine }: Citation, sources: readonly Item[], root: string): boolean {
  // A stack trace or the user named the place, or an outline gave its number.
  const numbered = new RegExp(String.raw`^\s*${startLine}\b`, 'm');
  return sources.some(({ content, metadata: { evidence = [] } }) => {
    const ranges = evidence.filter((lines) => means(path, lines.path, root));
    return (
      ranges.some((lines) => lines.startLine <= endLine && startLine <= lines.endLine) ||
      (ranges.length > 0 && numbered.test(content)) ||
      new RegExp(String.raw`${escapeRegExp(path)}(?::|", line |\()${startLine}\b`).test(content)
    );
  });
}

async function fileWithLine(
  { startLine, endLine }: Citation,
  paths: readonly string[],
  workspace: Workspace,
): Promise<string | undefined> {
  for (const path of paths.slice(0, MOST_NAMESAKES)) {
    const file = await workspace.read(path).catch(() => undefined);
    // A range may count the empty line after the last.
    const last = Math.max(startLine, endLine - 1);
    if (file?.text !== undefined && startLine >= 1 && last <= linesOf(file.text).length) return file.path;
  }
  return undefined;
}

/** For what no listing shows: an ignored file or folder, or a secret one. */
async function isThere(path: string, workspace: Workspace): Promise<boolean> {
  try {
    return (await workspace.read(path)) !== undefined;
  } catch (error) {
    return ['is_folder', 'secret', 'file_too_large'].includes(failureOf(error).code);
  }
}

function holds(text: string, word: string): boolean {
  return text.includes(word) && new RegExp(String.raw`(?<!\w)${escapeRegExp(word)}(?!\w)`).test(text);
}
