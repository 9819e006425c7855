/** Reads the code in a model's answer, and gives the texts of the files with that code in its place. */
import { posix } from 'node:path';
import { type FencedBlock, fencedBlocks, withoutFences } from '../../base/fences';
import { differences, isBlank, toLf } from '../../base/lines';
import { newSyntaxErrors } from '../../changes/diagnostics/syntax';
import { patchText } from '../../changes/patch';
import { findPlaceholder } from '../../changes/patch/placeholder';
import type { Patch } from '../../changes/patch/replacement';
import type { Evidence } from '../../context/item';
import { formatOf } from '../../search/outline';
import type { Workspace } from '../../workspace/ports';
import { grammarOf } from '../../workspace/syntax-tree';
import { type Code, placesOf, redefines } from './definitions';
import { isWhollyShown, type Page, type Splice } from './page';
import { type Rename, textsRenamed, withRename } from './rename';

export interface Reply {
  readonly prompt: string;
  readonly answer: string;
  /** The lines that the model can see, the likeliest place first. */
  readonly shown: readonly Evidence[];
  /** One that the model has confirmed. It is made before the code is placed. */
  readonly rename?: Rename;
}

interface Block {
  readonly lines: readonly string[];
  readonly language: string;
  /** The paths on its fence, on its first line or on the line above it. */
  readonly paths: readonly string[];
  /** The one of them that stands alone, as a heading. */
  readonly heading?: string;
  /** The line above it. */
  readonly leadIn: string;
  readonly isFenced: boolean;
  /** Read as Markdown, it may go on beyond what was taken for its end. */
  readonly mayBeCut: boolean;
}

const PATH = /(?<![\w./:@-])(?:\.\/)?((?:[\w.-]+\/)*[\w-][\w.-]*\.[a-z]\w{0,7})(?![\w(/]|\.\w)/g;
/** A path alone on its line, as in our own listings, or in a comment. */
const HEADING = /^(?:(?:\/\/|#) ?(?:\w+: )?)?[\w./-]+\.[a-z]\w*(?::\d+-\d+)?$/;
/** Before each heading of our own listings. */
const LISTING = /^(?=[\w./-]+\.[a-z]\w*:\d+-\d+$)/m;
const SEARCH_AND_REPLACE =
  /^<{5,9} ?SEARCH *\n((?:(?![<=]{5}).*\n)*)={5,9} *\n((?:(?![<>]{5}).*\n)*)>{5,9} ?REPLACE/gm;
/** The names by which fences and file names know one language. */
const LANGUAGES = [
  'js javascript jsx mjs cjs node ts typescript tsx mts cts vue svelte',
  'sh bash shell zsh console powershell cmd',
  'txt text plaintext output',
  'md markdown mdx',
  'py python python3 pyi',
  'c h cc cpp c++ hpp',
  ...['rb ruby', 'rs rust', 'cs csharp c#', 'go golang', 'kt kotlin', 'yml yaml', 'json jsonc'],
].map((names) => names.split(' '));
const MOST_PAGES = 12;

/** The new text, with LF line ends, of each file that the answer changes or creates: all of its code, or none. */
export async function textsAfter(reply: Reply, workspace: Workspace): Promise<Map<string, string>> {
  const seen = await pagesOf(reply.shown, workspace);
  const renamed = reply.rename
    ? await textsRenamed(reply.rename, seen, workspace)
    : new Map<string, string>();
  // Words about a rename are passed over, and code below it is placed too.
  if (renamed.size > 0 && !/```|~~~|[={]|\):/.test(reply.answer)) return renamed;
  const pages = seen.map((page) => ({ ...page, lines: renamed.get(page.path)?.split('\n') ?? page.lines }));
  const absent = await absentPaths(reply.prompt, workspace);
  const texts = new Map<string, string>();
  const splices: Splice[] = [];
  const codes: Code[] = [];

  const blocks = blocksOf(toLf(reply.answer));
  for (const block of blocks) {
    const { lines, language, paths, heading } = block;
    const text = `${lines.join('\n')}\n`;
    const isNamed = (path: string): boolean => paths.some((named) => `/${path}`.endsWith(`/${named}`));
    const fits = (path: string): boolean =>
      language === '' || language === languageOf(posix.extname(path).slice(1) || posix.basename(path));
    const patches = patchesIn(text, language);
    const named = pages.filter(
      ({ path }) => isNamed(path) && (heading !== undefined || patches.length > 0 || fits(path)),
    );
    if (patches.length > 0) {
      const places = patches.map((patch) =>
        (named.length > 0 ? named : pages).flatMap((page) => splicesOf(page, patch)),
      );
      if (places.some(({ length }) => length !== 1)) return new Map();
      splices.push(...places.flat(2));
      continue;
    }
    const isElsewhere = heading !== undefined && named.length === 0;
    // A lone block may be labelled with the wrong language.
    const lists = [
      named,
      pages.filter(({ path }) => fits(path)),
      blocks.length === 1 && language !== 'sh' ? pages : [],
    ];
    const code = { lines, pages: lists.find(({ length }) => length > 0) ?? [], isHeaded: named.length > 0 };
    // Code that quotes a path reads it or writes to it. A name such as Node.js is a file only as a heading.
    const open = absent.filter(
      (path) =>
        fits(path) &&
        !texts.has(path) &&
        !/^[A-Z]\w*\.js$/.test(path) &&
        !new RegExp(`["'/]${posix.basename(path)}["']`).test(text),
    );
    const headed = absent.filter((path) => isNamed(path) && (heading !== undefined || open.includes(path)));
    const [path, other] = headed.length > 0 || heading !== undefined || code.isHeaded ? headed : open;
    const targets = path === undefined ? code.pages.map((page) => page.path) : [path];
    if (block.mayBeCut && targets.length > 0 && targets.every((each) => formatOf(each) === 'prose'))
      return new Map();

    if (path !== undefined && block.isFenced) {
      if (other !== undefined || texts.has(path) || (headed.length === 0 && (await redefines(code))))
        return new Map();
      texts.set(path, text);
    } else if (
      isElsewhere &&
      ((await workspace.files(`**/${heading}`)).length > 0 || !(await redefines(code)))
    ) {
      return new Map();
    } else if (!isAside(block, code, blocks, texts)) {
      codes.push(code);
    } else {
      const meant = await filesMeant(block, workspace);
      const own = pages.filter((page) => meant.includes(page.path));
      if (meant.length > 0) codes.push({ lines, pages: own, isHeaded: true });
    }
  }

  const placed = await placesOf(codes, reply.prompt);
  if (placed.length === 0 && codes.length > 0 && !codes.every((code) => isQuoted(code, pages)))
    return new Map();
  splices.push(...placed);
  for (const page of pages) {
    const text = spliced(page, splices)?.join('\n');
    if (text === undefined) return new Map();
    const before = page.lines.join('\n');
    if (text === before) continue;
    // Code that was cut off would take the place of the whole definition.
    if ((await newSyntaxErrors(page.path, before, text)).length > 0) return new Map();
    texts.set(page.path, text);
  }
  return renamed.size > 0 ? new Map([...renamed, ...texts]) : withRename(texts, reply.prompt, workspace);
}

/** The fenced blocks or, with none, the whole answer; without the headings and numbers of our own listings. */
function blocksOf(answer: string): Block[] {
  const all = answer.split('\n');
  const fenced = fencedBlocks(answer);
  const bare: FencedBlock = { info: '', code: answer, start: -1, end: all.length };
  const parts = (fenced.length > 0 ? fenced : [bare]).flatMap((block, index) =>
    (languageOf(block.info) === 'md' ? [block.code] : block.code.split(LISTING)).map((code) => ({
      ...block,
      code,
      index,
    })),
  );
  return parts.flatMap(({ info, code, start, end, index }) => {
    const [, margin = '', fence = ''] = /^([ \t>]*)([`~]*)/.exec(all[start] ?? '') ?? [];
    const lines = code
      .split('\n')
      .map((line) =>
        line.startsWith(margin) ? line.slice(margin.length) : line === margin.trimEnd() ? '' : line,
      )
      .join('\n')
      .replace(/^\s*\n/, '')
      .trimEnd()
      .split('\n');
    const language = languageOf(/^[\w+#]*(?![\w./])/.exec(info)?.[0] ?? '');
    const above =
      all.slice(fenced[index - 1]?.end ?? 0, Math.max(0, start)).findLast((line) => !isBlank(line)) ?? '';
    const first =
      language !== 'md' && HEADING.test(lines[0] ?? '') && isFileName(pathsIn(lines[0] ?? '')[0] ?? '')
        ? lines.shift()
        : '';
    const title = above.replace(/^[\s#>*\d.-]+ |[*`]|:\W*$/g, '').trim();
    const [heading] = pathsIn(
      `${info.replace(/[:=]/g, ' ')} ${first} ${HEADING.test(title) ? title : ''}`,
    ).filter(isFileName);
    const isNumbered = lines.every((line) => isBlank(line) || /^\d+\|/.test(line));
    const mayBeCut =
      (fence.length === 3 &&
        (!isBlank(all[end] ?? '') || fenced.slice(index + 1).some((later) => later.info === ''))) ||
      (fencedBlocks(code).at(-1)?.end ?? 0) > code.split('\n').length ||
      (info === '' && heading === undefined && start >= 0 && /^#+ /m.test(withoutFences(answer)));
    const block = {
      lines: isNumbered ? lines.map((line) => line.replace(/^\d+\| ?/, '')) : lines,
      language,
      paths: heading === undefined ? pathsIn(above) : [heading],
      leadIn: above,
      heading,
      isFenced: start >= 0,
      mayBeCut,
    };
    return lines.every(isBlank) ? [] : [block];
  });
}

function languageOf(name: string): string {
  const lower = name.toLowerCase();
  return LANGUAGES.find((names) => names.includes(lower))?.[0] ?? lower;
}

function pathsIn(text: string): string[] {
  return [...text.matchAll(PATH)].map(([, path = '']) => path);
}

/** Unlike `res.send`. */
function isFileName(path: string): boolean {
  return (
    path.includes('/') ||
    grammarOf(path) !== undefined ||
    formatOf(path) !== 'code' ||
    /\.(?:html|s?css|sql|xml)$/.test(path)
  );
}

/** The files that the prompt names and the workspace lacks. */
async function absentPaths(prompt: string, workspace: Workspace): Promise<string[]> {
  const named = [...new Set(pathsIn(prompt))].filter((path) => isFileName(path) && !path.includes('../'));
  const files = named.length > 0 ? await workspace.files() : [];
  const absent: string[] = [];
  for (const path of named.filter((each) => !files.some((file) => `/${file}`.endsWith(`/${each}`))))
    if ((await workspace.read(path).catch(() => null)) === undefined) absent.push(path);
  return absent;
}

/** A command, its output, or the use of a file that the answer creates. */
function isAside(
  { language, lines, heading }: Block,
  code: Code,
  all: readonly Block[],
  created: ReadonlyMap<string, string>,
): boolean {
  const text = lines.join('\n');
  const isUse =
    [...created.keys()].some((path) => text.includes(posix.parse(path).name)) && code.pages.length === 0;
  const isOutput =
    language === '' && !/[=({]|\bimport\b/.test(text) && all.some((block) => block.language !== '');
  return (
    heading === undefined && (isUse || isOutput || (code.pages.length === 0 && /^(?:sh|txt)$/.test(language)))
  );
}

/** The files that the line above a block names, and that such a block may be part of. */
async function filesMeant({ language, leadIn }: Block, workspace: Workspace): Promise<string[]> {
  const names = (leadIn.match(/[\w./-]*\w/g) ?? []).map((name) => `/${name.replace(/^\.\//, '')}`);
  const mayHold = (path: string): boolean =>
    language === '' ||
    language === languageOf(posix.extname(path).slice(1)) ||
    (/^(?:sh|txt)$/.test(language) && grammarOf(path) === undefined && formatOf(path) !== 'prose');
  return (await workspace.files()).filter(
    (path) => names.some((name) => `/${path}`.endsWith(name)) && mayHold(path),
  );
}

function isQuoted({ lines }: Code, pages: readonly Page[]): boolean {
  return pages.some((page) => page.lines.join('\n').includes(lines.join('\n')));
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

/** Edits that say themselves what they replace: search and replace blocks, and the hunks of a diff. */
function patchesIn(text: string, language: string): Patch[] {
  if (language !== 'diff' && language !== 'patch')
    return [...text.matchAll(SEARCH_AND_REPLACE)].map(([, oldText = '', newText = '']) => ({
      oldText,
      newText,
    }));
  const side = (hunk: string, other: string): string =>
    hunk
      .split('\n')
      .filter((line) => !line.startsWith(other))
      .map((line) => line.replace(/^[-+ ]/, ''))
      .join('\n');
  return text
    .replace(/^(?:diff .*\n|index .*\n|--- .*\n\+\+\+ .*\n)/gm, '')
    .split(/^@@.*\n/m)
    .filter((hunk) => /^[-+]/m.test(hunk))
    .map((hunk) => ({ oldText: side(hunk, '+'), newText: side(hunk, '-') }));
}

/** The patch as one list of splices, or no list if it does not fit the lines that were shown. */
function splicesOf(page: Page, patch: Patch): Splice[][] {
  const isWhole =
    !isBlank(patch.oldText) && findPlaceholder(page.path, patch.oldText, patch.newText) === undefined;
  const result = isWhole ? patchText(page.lines.join('\n'), patch) : undefined;
  if (result?.kind !== 'patched') return [];
  const lines = result.text.split('\n');
  const splices = differences(page.lines, lines).map(({ oldStart, oldEnd, newStart, newEnd }) => ({
    page,
    start: oldStart,
    end: oldEnd,
    lines: lines.slice(newStart, newEnd),
  }));
  return splices.every(isWhollyShown) ? [splices] : [];
}

/** `undefined` if two different edits are of the same lines, since one would be lost. */
function spliced(page: Page, splices: readonly Splice[]): string[] | undefined {
  const own = splices.filter(
    (each) =>
      each.page === page && each.lines.join('\n') !== page.lines.slice(each.start, each.end).join('\n'),
  );
  const distinct = new Map(own.map((each) => [[each.start, each.end, ...each.lines].join('\n'), each]));
  const lines: string[] = [];
  let at = 0;
  for (const { start, end, lines: fresh } of [...distinct.values()].sort(
    (a, b) => a.start - b.start || a.end - b.end,
  )) {
    if (start < at) return undefined;
    lines.push(...page.lines.slice(at, start), ...fresh);
    at = end;
  }
  return [...lines, ...page.lines.slice(at)];
}
