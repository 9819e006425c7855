/** Code that is a whole function, method or constant goes where the one of its name is. */
import { indentOf } from '../../base/lines';
import type { OutlineEntry } from '../../search/declarations';
import { outline, quickOutline } from '../../search/outline';
import { indented, type Page, type Splice } from './page';

interface Definition extends OutlineEntry {
  readonly lines: readonly string[];
  /** The class that it is a member of. */
  readonly owner?: string;
}

const EXPORTED = /^([ \t]*)((?:export )?(?:default )?)/;

/** `undefined` if the code defines nothing that was shown or that the prompt asks for. */
export async function byName(
  blocks: readonly string[],
  pages: readonly Page[],
  prompt: string,
): Promise<Splice[] | undefined> {
  const places = new Map<string, Splice[]>();
  const additions: Splice[] = [];

  for (const page of pages) {
    const source = page.lines.join('\n');
    const existing = await definitionsOf(page.path, source);
    const proposed = (await Promise.all(blocks.map((code) => definitionsOf(page.path, code)))).flat();
    // Where a name comes twice, the first is "before" and the last is "after".
    const latest = [...new Map(proposed.filter(isOutermost).map((each) => [each.name, each])).values()];
    const unknown = latest.filter(({ name }) => !existing.some((each) => each.name === name));
    const asked = unknown.filter(({ name, kind }) => kind === 'function' && wordsOf(prompt).has(name));
    const helpers = unknown.filter((each) => !asked.includes(each) && !source.includes(each.name));

    // A weak model may wrap a method in a class of its own naming, which says nothing.
    const classes = new Set([...wordsOf(prompt), ...existing.map(({ name }) => name)]);

    for (const fresh of latest.filter((each) => !isExample(each, latest, prompt))) {
      const olds = existing
        .filter((old) => isSame(old, fresh) && isWhollyShown(page, old))
        .filter(({ owner }) => owner === fresh.owner || !classes.has(fresh.owner ?? ''));
      if (olds.some((old) => sharesLine(old, existing) && !isCopy(old.lines, fresh.lines))) return [];
      const splices = olds.map((old) => replacement(page, old, fresh, helpers));
      if (splices.length > 0) places.set(fresh.name, [...(places.get(fresh.name) ?? []), ...splices]);
    }
    if (page === pages[0]) additions.push(...asked.flatMap((fresh) => addition(page, existing, fresh)));
  }
  if (places.size + additions.length === 0) return undefined;
  // A name that stands in two places does not say which one is meant, and half a change is worse than none.
  const changed = [...places.values()].filter(
    (splices) => !splices.some(({ page, start, end, lines }) => isCopy(page.lines.slice(start, end), lines)),
  );
  return changed.every(({ length }) => length === 1) ? [...changed.flat(), ...additions] : [];
}

function isCopy(old: readonly string[], fresh: readonly string[]): boolean {
  return old.join('\n') === fresh.join('\n');
}

/** A variable beside functions, of which neither they nor the prompt speak, is there to show their use. */
function isExample({ kind, name }: Definition, all: readonly Definition[], prompt: string): boolean {
  const functions = all.filter((each) => each.kind === 'function').flatMap(({ lines }) => lines);
  return kind === 'variable' && functions.length > 0 && !wordsOf([prompt, ...functions].join()).has(name);
}

/** As in `const min = 1, max = 2`. */
function sharesLine(entry: Definition, all: readonly Definition[]): boolean {
  return (
    entry.kind === 'variable' &&
    all.some(
      (other) =>
        other.name !== entry.name && other.kind === 'variable' && other.startLine === entry.startLine,
    )
  );
}

async function definitionsOf(path: string, source: string): Promise<Definition[]> {
  const lines = source.split('\n');
  const parsed = await outline(path, source);
  // A method without its class does not parse.
  const entries = parsed.length > 0 ? parsed : quickOutline(path, lines);
  const ownerOf = ({ depth, startLine }: OutlineEntry): string | undefined =>
    entries.findLast(
      (outer) =>
        outer.kind === 'class' &&
        outer.depth === depth - 1 &&
        outer.startLine <= startLine &&
        startLine <= outer.endLine,
    )?.name;
  return entries
    .filter(({ kind }) => kind !== 'key' && kind !== 'section')
    .map((entry) => ({
      ...entry,
      owner: ownerOf(entry),
      lines: lines.slice(entry.startLine - 1, entry.endLine),
    }));
}

/** Of a class only the members count, since a model leaves out those that it did not change. */
function isOutermost(entry: Definition, _index: number, all: readonly Definition[]): boolean {
  const within = (outer: Definition): boolean =>
    outer.kind !== 'class' &&
    outer.depth < entry.depth &&
    outer.lines.join('\n').includes(entry.lines.join('\n'));
  return entry.kind !== 'class' && entry.name !== 'module.exports' && !all.some(within);
}

function isSame(old: Definition, fresh: Definition): boolean {
  return old.name === fresh.name && old.kind !== 'class' && (old.kind !== 'variable' || old.depth === 0);
}

function isWhollyShown(page: Page, { startLine, lines }: Definition): boolean {
  return lines.every((line, offset) => line.trim() === '' || page.isShown(startLine - 1 + offset));
}

/** At the old one's depth, exported as it was, below any new helper that it uses. */
function replacement(page: Page, old: Definition, fresh: Definition, helpers: readonly Definition[]): Splice {
  const used = helpers.filter(({ name }) => wordsOf(fresh.lines.join('\n')).has(name));
  const above = used.flatMap((helper) => [...moved(helper, old), '']);
  return {
    page,
    start: old.startLine - 1,
    end: old.endLine,
    lines: [...above, ...moved(inFormOf(old, fresh), old, exportOf(old))],
  };
}

/** A method goes below the last one shown, and a function below the last that is at the top level. */
function addition(page: Page, existing: readonly Definition[], fresh: Definition): Splice[] {
  const [head = ''] = fresh.lines;
  const isMethod = /\(self\b/.test(head) || !/\b(?:function|def|func|fn|const)\b|=>/.test(head);
  const neighbour = existing
    .filter((entry) =>
      isMethod ? entry.kind === 'function' && entry.owner !== undefined : entry.depth === 0,
    )
    .findLast(({ startLine }) => page.isShown(startLine - 1));
  if (!neighbour) return [];
  const { endLine } = neighbour;
  return [
    {
      page,
      start: endLine,
      end: endLine,
      lines: ['', ...moved(fresh, neighbour, exportOf(neighbour) && 'export ')],
    },
  ];
}

/** Shown a method without its class, a model writes it as a function. */
function inFormOf({ name, lines: [oldHead = ''] }: Definition, fresh: Definition): Definition {
  const [head = '', ...rest] = fresh.lines;
  const [, modifiers, signature] =
    /^\s*((?:(?:static|async|public|private|protected) )*)(.*)/.exec(oldHead) ?? [];
  const isMethod = signature?.startsWith(name) && /^\s*[(<]/.test(signature.slice(name.length));
  const keyword = /(?:async )?function (?=\w)/;
  return isMethod ? { ...fresh, lines: [head.replace(keyword, modifiers ?? ''), ...rest] } : fresh;
}

function moved({ lines: [head = '', ...rest] }: Definition, beside: Definition, exported = ''): string[] {
  return indented([head.replace(EXPORTED, `$1${exported}`), ...rest], indentOf(beside.lines[0] ?? ''));
}

function exportOf({ lines: [head = ''] }: Definition): string {
  return EXPORTED.exec(head)?.[2] ?? '';
}

function wordsOf(text: string): Set<string> {
  return new Set(text.match(/[\w$]+/g));
}
