/** A weak model writes code better than a patch. This finds where the code of its answer belongs. */
import { toLf } from '../../base/lines';
import { findPlaceholder } from '../../changes/patch/placeholder';
import type { Evidence } from '../../context/item';
import type { Workspace } from '../../workspace/ports';
import { bySearch } from './blocks';
import { byName } from './definitions';
import { byLikeness } from './fragments';
import type { Page, Splice } from './page';
import { renamed } from './rename';
import { smallest } from './smallest';

export interface Reply {
  readonly prompt: string;
  readonly answer: string;
  /** The lines that the model can see, the likeliest place first. */
  readonly shown: readonly Evidence[];
}

const ABOUT_FORM = /\b(?:comments?|doc\w*|jsdoc|(?:re)?format\w*|indent\w*|quotes?|semicolons?|typos?)\b/i;
const PROSE = /\.(?:mdx?|rst|txt)$/i;
const NEW_FILE = /\b(?:create|add|new|write)\b.{0,200}?(?<![\w.-])((?:[\w-]+\/)*[\w.-]+\.[a-z]{1,5})\b/is;
const COMMANDS = /^ *```(?:sh|bash|shell|console)\n[^`]*```/gm;
const LONGEST_ORDER = 2000;
const MOST_PAGES = 12;

/** The new text, with LF line ends, of each file that the answer changes or creates. */
export async function textsAfter(reply: Reply, workspace: Workspace): Promise<Map<string, string>> {
  const { prompt, shown } = reply;
  const answer = toLf(reply.answer);
  const blocks = codeIn(answer);
  const whole = [await renamed(prompt, answer, workspace), await created(prompt, answer, workspace)];
  const found = whole.find(({ size }) => size > 0);
  if (found) return found;

  const pages = await pagesOf(shown, workspace);
  const splices =
    bySearch(answer, pages) ??
    (await byName(blocks, pages, prompt)) ??
    byLikeness(blocks.at(-1) ?? '', pages);
  if (splices.some(leavesCodeOut) || splices.some(clashes)) return new Map();
  // In prose, what looks like a comment is a heading or a list.
  const keepsForm = ({ path }: Page): boolean => !ABOUT_FORM.test(prompt) && !PROSE.test(path);
  const texts = pages.map((page): [Page, string] => [
    page,
    spliced(page, splices, keepsForm(page)).join('\n'),
  ]);
  return new Map(
    texts.flatMap(([{ path, lines }, text]) => (text === lines.join('\n') ? [] : [[path, text]])),
  );
}

/** The last block may lack its closing fence, at which the reply was stopped. */
function fencedIn(answer: string): string[] {
  return [...answer.matchAll(/^ *```.*\n([^]*?)(?:^ *```|$(?![^]))/gm)].map(
    ([, code = '']) => `${code.trimEnd()}\n`,
  );
}

/** The fenced blocks or, with none, the whole answer; without the headings and numbers of our own listings. */
function codeIn(answer: string): string[] {
  const fenced = fencedIn(answer);
  const HEADING_OR_NUMBER =
    /^(?:(?:(?:\/\/|#) ?|(?<![^]))[\w./-]+\.\w+|(?:(?:\/\/|#) ?)?[\w./-]+:\d+-\d+)\n|^\d+\| ?/gm;
  return (fenced.length > 0 ? fenced : [answer]).map((code) => code.replace(HEADING_OR_NUMBER, ''));
}

async function created(prompt: string, answer: string, workspace: Workspace): Promise<Map<string, string>> {
  const path = NEW_FILE.exec(prompt.slice(0, LONGEST_ORDER))?.[1];
  const [code] = fencedIn(path?.endsWith('.sh') ? answer : answer.replace(COMMANDS, ''));
  if (path === undefined || code === undefined || !(path.includes('/') || /\bfile\b/i.test(prompt)))
    return new Map();
  // Code that names the path writes to it, or reads it.
  if (code.includes(`'${path}'`) || code.includes(`"${path}"`)) return new Map();
  const namesakes = await workspace.files(`**/${path}`);
  return new Map(namesakes.length > 0 || (await workspace.read(path)) ? [] : [[path, code]]);
}

async function pagesOf(shown: readonly Evidence[], workspace: Workspace): Promise<Page[]> {
  const pages: Page[] = [];
  for (const path of [...new Set(shown.map((lines) => lines.path))].slice(0, MOST_PAGES)) {
    const file = await workspace.read(path).catch(() => undefined);
    const ranges = shown.filter((lines) => lines.path === path && (lines.hash ?? file?.hash) === file?.hash);
    if (file?.text === undefined || ranges.length === 0) continue;
    const isShown = (index: number): boolean =>
      ranges.some(({ startLine, endLine }) => startLine <= index + 1 && index < endLine);
    pages.push({ path, lines: toLf(file.text).split('\n'), isShown });
  }
  return pages;
}

function leavesCodeOut({ page, start, end, lines }: Splice): boolean {
  return findPlaceholder(page.path, page.lines.slice(start, end).join('\n'), lines.join('\n')) !== undefined;
}

/** Of two different edits of the same lines, one would be lost. */
function clashes(one: Splice, _index: number, all: readonly Splice[]): boolean {
  return all.some(
    ({ page, start, end, lines }) =>
      page === one.page && start < one.end && one.start < end && lines.join('\n') !== one.lines.join('\n'),
  );
}

function spliced(page: Page, splices: readonly Splice[], keepsForm: boolean): string[] {
  let lines = [...page.lines];
  let free = lines.length;
  for (const { start, end, lines: fresh } of splices
    .filter((each) => each.page === page)
    .sort((a, b) => b.end - a.end)) {
    if (end > free) continue;
    lines = lines.toSpliced(
      start,
      end - start,
      ...(keepsForm ? smallest(lines.slice(start, end), fresh) : fresh),
    );
    free = start;
  }
  return lines;
}
