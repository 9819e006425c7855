/** Looks an answer's references up in the workspace, and in what the model was shown. */
import { basename } from 'node:path';
import * as z from 'zod';
import { failureOf } from '../../base/errors';
import { linesOf } from '../../base/lines';
import { escapeRegExp } from '../../base/text';
import type { Item } from '../../context/item';
import { absentWords } from '../../search/absence';
import type { Workspace } from '../../workspace/ports';
import { type Citation, describeCitation, type References } from './references';

export const lookupSchema = z.object({
  /** Citations of a file or a line that is not there. */
  nonexistent: z.array(z.string()),
  /** Citations of lines that are there, and that the model never saw. */
  unseen: z.array(z.string()),
  /** The other names and paths that the workspace lacks. */
  unknown: z.array(z.string()),
});
export type Lookup = z.infer<typeof lookupSchema>;

/** A bare `index.js` may mean very many files. */
const MOST_NAMESAKES = 20;

/** `sources` are the items that told the model of the workspace. */
export async function lookUp(
  { citations, paths, names }: References,
  sources: readonly Item[],
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Lookup> {
  const shown = sources.flatMap(({ metadata }) => metadata.evidence ?? []);
  const isShown = (citation: Citation): boolean => wasShown(citation, sources, workspace.root);
  const doubtful = citations.filter(
    (each) => !isShown(each) || !isShown({ ...each, startLine: each.endLine }),
  );
  const unlisted = paths.filter((path) => !shown.some((lines) => means(path, lines.path, workspace.root)));
  const files = doubtful.length + unlisted.length > 0 ? await workspace.files() : [];
  const meant = (path: string): string[] => files.filter((file) => means(path, file, workspace.root));

  const lookup: Lookup = { nonexistent: [], unseen: [], unknown: [] };
  for (const citation of doubtful) {
    const file = await fileWithLine(citation, [citation.path, ...meant(citation.path)], workspace);
    if (file === undefined) lookup.nonexistent.push(describeCitation(citation));
    else if (!isShown(citation)) lookup.unseen.push(describeCitation({ ...citation, path: file }));
  }
  const lacking: string[] = [];
  for (const path of unlisted)
    if (meant(path).length === 0 && !(await isThere(path, workspace))) lacking.push(path);
  // What was shown is there, or was a program's own word.
  const unquoted = [...lacking, ...names].filter(
    (word) =>
      !sources.some((item) => item.kind !== 'user' && !item.metadata.absent && holds(item.content, word)),
  );
  return { ...lookup, unknown: await absentWords(workspace, unquoted, signal) };
}

/** Whether `written` may stand for `file`: from the root, from a folder below it, or as a folder above the file. */
export function means(written: string, file: string, root: string): boolean {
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
