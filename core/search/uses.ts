import { copyTest, isProductCode, kindOf } from './kinds';
import { definitionsIn, type Library } from './library';
import { isExact, termOf } from './matcher';
import { costOf, type Layout, type Passage } from './passages';
import type { Findings } from './search';
import { MAX_LINE_LENGTH, type SourceFile, unitAt } from './source';
import type { Subject } from './subject';
import { isFiller } from './vocabulary';

const MAX_FILES_READ = 40;
const MAX_FILES_LISTED = 8;
/** Kept for the sentence about the files that did not fit. */
const NOTICE_TOKENS = 90;
const MAX_MENTION_LENGTH = 200;
const WORTH_MENTIONING = 0.005;
const RENAMED =
  /\brenam\w+ (?:(?:the|our|private|internal|helper|function|method|class|variable|constant|option|field|property|type) )*[`'"]?(?:[\w$]+\.)*([\w$]+)\b.{0,80}\b(?:to|into|as)\b/i;

/** What may stand between a verb and the name that it acts on, and that name. */
const OBJECT = String.raw`(?:(?:the|our|function|method|class) )*\W?(?:[\w$]+\.)*([\w$]+)`;
const USE = '(?:call|use|import|reference|invoke)';
/** "Which source files call X?", "the callers of X", "Where is X used?" and "Remove X". */
const USED = [
  String.raw`\b(?:who|what|which|where|that)\b(?: \w+){0,4}? ${USE}s? ${OBJECT}`,
  String.raw`\b(?:callers?|call sites?|calls|usages?|uses|references) (?:of|to) ${OBJECT}`,
  String.raw`\b(?:where|how often) (?:is|are) ${OBJECT}\S*(?: \w+){0,2} ${USE}e?d\b`,
  String.raw`\b(?:remove|delete|deprecate) ${OBJECT}[()\x60]*(?: from the| every| and|[.,?]|$)`,
].map((form) => new RegExp(form, 'i'));

/** The name that a prompt wants to rename or remove, or to see the uses of. "This" is `atCursor`. */
export function usedName(
  { prompt, terms, isReport }: Subject,
  atCursor: string | undefined,
): string | undefined {
  if (isReport) return undefined;
  const names = terms.filter(({ role }) => role === 'name' || role === 'proper');
  const renamed = RENAMED.exec(prompt)?.[1];
  const said = renamed ?? USED.map((form) => form.exec(prompt)?.[1]).find(Boolean);
  if (said === undefined || !/^\w+$/.test(said)) return undefined;
  if (/^(?:it|this|that)$/i.test(said)) return atCursor ?? names.find(({ inherited }) => inherited)?.text;
  // A plain word is a name only where nothing follows it: "Who calls slugify?", but not "Which tools use strict mode?"
  const isName =
    names.some(({ text }) => text === said) ||
    new RegExp(String.raw`\b${said}\W*(?:\w+ed\W*)?$`).test(prompt);
  return !isFiller(said) && (renamed || isName) ? said : undefined;
}

export function isRename(prompt: string): boolean {
  return RENAMED.test(prompt);
}

/** Every line that has `name`, its definition first, and a sentence on the files that did not fit. */
export async function usesOf(
  name: string,
  isBare: boolean,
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
  const isCopy = copyTest([...found.keys()]);
  const paths = [...found.keys()]
    .filter((path) => kindOf(path) !== 'noise' && !isCopy(path))
    .sort((a, b) => Number(isProductCode(b)) - Number(isProductCode(a)) || (a < b ? -1 : 1));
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
    const lines = isBare ? uses : underSignatures(source, uses);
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
  { finds, survey }: Findings,
  shown: ReadonlySet<string>,
  layout: Layout,
): Passage[] {
  const mentions = new Map<string, Passage>();
  for (const { source, focus, chance, hits } of finds) {
    const isWorthIt =
      chance >= WORTH_MENTIONING ||
      hits.some((hit) => isExact(hit) && survey.matcher.terms[termOf(hit)]?.role === 'name');
    const isNew = !shown.has(source.path) && !mentions.has(source.path);
    if (isWorthIt && isNew && (source.lines[focus] ?? '').length <= MAX_MENTION_LENGTH)
      mentions.set(
        source.path,
        layout.passageOf({ source, lines: [focus], reason: 'may have to change too' }),
      );
  }
  return [...mentions.values()];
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
