import { definitionsIn, type Library } from './library';
import { costOf, type Layout, type Passage } from './passages';
import type { Findings } from './search';
import { copyTest, MAX_LINE_LENGTH, type SourceFile, standingFor, unitAt } from './source';
import { maskOf, type Subject } from './subject';
import { isFiller } from './vocabulary';

const MAX_FILES_READ = 40;
const MAX_FILES_LISTED = 8;
/** Kept for the sentence about the files that did not fit. */
const NOTICE_TOKENS = 90;
const MAX_MENTION_LENGTH = 200;
/** As a share of the best score. */
const WORTH_MENTIONING = 0.3;
const RENAMED =
  /\brenam\w+ (?:(?:the|our|private|internal|helper|function|method|class|variable|constant|option|field|property|type) )*[`'"]?(?:[\w$]+\.)*([\w$]+)\b.{0,80}\b(?:to|into|as)\b/i;

/** The name that a prompt wants to rename, or to see the uses of. */
export function usedName({ prompt, terms }: Subject, atCursor: string | undefined): string | undefined {
  const renamed = RENAMED.exec(prompt)?.[1];
  const isPronoun = renamed === undefined || isFiller(renamed);
  // In `cache.get` the member is meant, and after "rename it to" stands the new name.
  const isBeside = (text: string): boolean =>
    new RegExp(String.raw`\b${text}\.\w|\bto \W?${text}\b`).test(prompt);
  const old = terms.find(({ role, text }) => role === 'name' && !isBeside(text));
  const name = isPronoun ? (atCursor ?? old?.text) : renamed;
  return /^\w+$/.test(name ?? '') ? name : undefined;
}

/** Every line that has `name`, its definition first, and a sentence on the files that did not fit. */
export async function usesOf(
  name: string,
  prompt: string,
  library: Library,
  layout: Layout,
  budget: number,
): Promise<Passage[]> {
  const found = new Map<string, number[]>();
  await library.workspace.scan(
    String.raw`\b${name}\b`,
    (path, uses) => found.set(path, [...new Set(uses.map(({ line }) => line - 1))]),
    library.signal,
  );
  const priorOf = standingFor(prompt);
  const isCopy = copyTest([...found.keys()]);
  const paths = [...found.keys()]
    .filter((path) => priorOf(path) > 0 && !isCopy(path))
    .sort((a, b) => priorOf(b) - priorOf(a) || (a < b ? -1 : 1));
  const sources: SourceFile[] = [];
  for (const path of paths.slice(0, MAX_FILES_READ))
    sources.push(...[await library.read(path)].flatMap((source) => source ?? []));
  const defines = (source: SourceFile): number => definitionsIn(source, name).length;

  const passages = new Map<string, Passage>();
  let left = budget - NOTICE_TOKENS;
  for (const source of sources.sort((a, b) => defines(b) - defines(a))) {
    const uses = (found.get(source.path) ?? []).filter(
      (at) => (source.lines[at] ?? '').length <= MAX_LINE_LENGTH,
    );
    const lines = RENAMED.test(prompt) ? uses : underSignatures(source, uses);
    const passage = layout.passageOf({
      source,
      lines,
      reason: `${defines(source) ? 'defines' : 'uses'} ${name}`,
    });
    if (lines.length === 0 || costOf(passage) > left) continue;
    left -= costOf(passage);
    passages.set(source.path, passage);
  }
  const rest = paths.filter((path) => !passages.has(path));
  return [...passages.values(), ...(rest.length > 0 ? [notice(name, rest)] : [])];
}

/** One line from each further file that a plan may have to touch, the likeliest first. */
export function mentionsOf(
  { sources, finds, criteria }: Findings,
  shown: ReadonlySet<string>,
  layout: Layout,
): Passage[] {
  const names = maskOf(criteria.matcher.terms, 'name');
  const ranked = finds.toSorted((a, b) => b.score - a.score);
  const mentions = sources
    .filter(({ path }) => !shown.has(path))
    .flatMap((source) => {
      const best = ranked.find(
        (find) => find.source === source && find.score >= (ranked[0]?.score ?? 0) * WORTH_MENTIONING,
      );
      const index =
        best?.focus ??
        source.lines.findIndex(
          (line) => line.length <= MAX_MENTION_LENGTH && criteria.matcher.hitsIn(line).exact & names,
        );
      const isShort = index >= 0 && (source.lines[index] ?? '').length <= MAX_MENTION_LENGTH;
      return isShort ? [{ source, lines: [index], reason: 'may have to change too' }] : [];
    });
  return mentions.map((mention) => layout.passageOf(mention));
}

/** "Who calls it?" is answered by the function that a use lies in. */
function underSignatures(source: SourceFile, uses: readonly number[]): number[] {
  const signatures = uses.flatMap((index) => {
    const entry = source.format === 'code' ? unitAt(source, index)?.within.at(-1) : undefined;
    return entry ? [entry.startLine - 1] : [];
  });
  return [...new Set([...uses, ...signatures])].sort((a, b) => a - b);
}

function notice(name: string, paths: readonly string[]): Passage {
  const more = paths.length > MAX_FILES_LISTED ? `, and ${paths.length - MAX_FILES_LISTED} more files` : '';
  return {
    label: `more uses of ${name}`,
    content: `\`${name}\` also occurs in ${paths.slice(0, MAX_FILES_LISTED).join(', ')}${more}.`,
    reason: `the uses of ${name} that missed the budget`,
    fits: true,
  };
}
