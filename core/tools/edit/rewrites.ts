/** A weak model writes a function better than a patch. This finds where the code of its answer belongs. */
import { splitLines, withoutEnd } from '../../changes/lines';
import type { Evidence } from '../../context/item';
import type { Workspace } from '../../host/ports';
import { outline, type OutlineEntry, quickOutline } from '../../retrieval/outline';

export type Rewrite = { readonly path: string; readonly old_text: string; readonly new_text: string };

interface Definition extends OutlineEntry {
  readonly text: string;
}

/** A patch for each definition in the answer's code blocks that differs from the one of its name that was shown. */
export async function rewritesIn(
  answer: string,
  shown: readonly Evidence[],
  workspace: Workspace,
): Promise<Rewrite[]> {
  const blocks = codeIn(answer);
  const rewrites = new Map<string, Rewrite[]>();

  for (const path of new Set(shown.map((lines) => lines.path))) {
    const source = (await workspace.read(path).catch(() => undefined))?.text ?? '';
    const existing = await definitionsOf(path, source);
    const isShown = (line: number): boolean =>
      shown.some((lines) => lines.path === path && lines.startLine <= line && line <= lines.endLine);
    const proposed = (await Promise.all(blocks.map((code) => definitionsOf(path, code))))
      .flat()
      .filter(isOutermost);
    const helpers = proposed.filter(({ name }) => !source.includes(name));

    // Where a name comes twice, the first is "before" and the last is "after".
    for (const fresh of new Map(proposed.map((each) => [each.name, each])).values()) {
      const old = existing.filter(
        (each) => isSame(each, fresh) && isShown(each.startLine) && isShown(each.endLine),
      );
      const patches = old.map((each) => ({
        path,
        old_text: each.text,
        new_text: rewritten(each, fresh, helpers),
      }));
      rewrites.set(fresh.name, [...(rewrites.get(fresh.name) ?? []), ...patches]);
    }
  }
  // A name that stands in two places does not say which one is meant.
  return [...rewrites.values()]
    .flatMap((places) => (places.length === 1 ? places : []))
    .filter(({ old_text, new_text }) => old_text.replace(/\s/g, '') !== new_text.replace(/\s/g, ''));
}

/** The fenced blocks or, with none, the whole answer; without the headings and numbers of our own listings. */
function codeIn(answer: string): string[] {
  const fenced = [...answer.matchAll(/^ *```.*\n([^]*?)^ *```/gm)].map(([, code = '']) => code);
  return (fenced.length > 0 ? fenced : [answer]).map((code) => code.replace(/^\S+:\d+-\d+$|^\d+\| ?/gm, ''));
}

async function definitionsOf(path: string, source: string): Promise<Definition[]> {
  const lines = splitLines(source).map(withoutEnd);
  const parsed = await outline(path, source);
  // A method without its class does not parse.
  const entries = parsed.length > 0 ? parsed : quickOutline(path, lines);
  return entries.map((entry) => ({
    ...entry,
    text: lines.slice(entry.startLine - 1, entry.endLine).join('\n'),
  }));
}

/** Of a class only the members count, since a model leaves out those that it did not change. */
function isOutermost(entry: Definition, _index: number, all: readonly Definition[]): boolean {
  const within = (outer: Definition): boolean =>
    outer.kind !== 'class' && outer.depth < entry.depth && outer.text.includes(entry.text);
  return entry.kind !== 'class' && entry.name !== 'module.exports' && !all.some(within);
}

function isSame(old: Definition, fresh: Definition): boolean {
  return old.name === fresh.name && old.kind !== 'class' && (old.kind !== 'variable' || old.depth === 0);
}

/** At the old one's depth, exported as it was, below any new helper that it uses. */
function rewritten(old: Definition, fresh: Definition, helpers: readonly Definition[]): string {
  const LEAD = /^([ \t]*)((?:export )?(?:default )?)/;
  const [, indent = '', exported = ''] = LEAD.exec(old.text) ?? [];
  const moved = ({ text }: Definition, prefix: string): string => {
    const own = LEAD.exec(text)?.[1] ?? '';
    const lines = text.replace(LEAD, `$1${prefix}`).split('\n');
    return lines
      .map((line) => (line.startsWith(own) && line !== '' ? indent + line.slice(own.length) : line))
      .join('\n');
  };
  const used = helpers.filter(({ name }) => fresh.text.includes(name));
  return [...used.map((helper) => moved(helper, '')), moved(fresh, exported)].join('\n\n');
}
