/** Finds the place of code: a definition by its name, a few lines by their likeness, new code by its neighbours. */
import { differences, indentOf, isBlank } from '../../base/lines';
import { likenessOf } from '../../changes/patch/closest';
import { findPlaceholder } from '../../changes/patch/placeholder';
import { blockEnds, type EntryKind } from '../../search/declarations';
import { formatOf, outline, quickOutline } from '../../search/outline';
import { grammarOf } from '../../workspace/syntax-tree';
import { codeOf, indented, isWhollyShown, marked, type Page, smallest, type Splice, wordsOf } from './page';
import { renameIn } from './rename';

/** A block of an answer, with the pages that it may belong to. */
export interface Code {
  readonly lines: readonly string[];
  readonly pages: readonly Page[];
  /** The answer says which file it is for. */
  readonly isHeaded: boolean;
}

/** A definition, the head of a class, or any other statement. Its `lines` begin at `start`, counted from 0. */
interface Unit {
  readonly kind: EntryKind | 'import' | 'remark' | 'statement';
  readonly name: string;
  readonly owner?: string;
  readonly start: number;
  /** With the members of a class. */
  readonly end: number;
  /** The comments and decorators above it. */
  readonly lead: readonly string[];
  readonly lines: readonly string[];
}

type Old = Unit & { readonly page: Page };
type Fresh = Unit & { readonly code: Code; readonly olds: readonly Old[] };

const EXPORTED = /^([ \t]*)((?:export )?(?:default )?)/;
const DECORATOR = /^\s*(?:@\w|#\[)/;
const IMPORT =
  /^(?:import\b(?!\()|from \S+ import |use \w|using [\w.]+;|#include|require\b|(?:const|let|var) [^=]+= require\()/;
const PREAMBLE = /^(?:#!|package |<\?php|["']use |"""|''')/;
/** A call that its title tells from others: a test, a route, a listener. Its callback may be given by name. */
const TITLED =
  /^[ \t]*(?:await )?([\w$.]+)[( ]\s*(["'`])(.*?)\2(?= do\b|\s*,(?:\s*.*(?:=>|\bfunc(?:tion)?\b|\bdo\b|lambda\b)|[\s\w$.,]+\)))/gm;
/** The grammars in which two definitions may differ only in their parameters. */
const OVERLOADING = /java$|c-sharp|cpp|\.(?:kts?|swift|scala)$/;
/** Below this, a line is not the old one rewritten. */
const LEAST_LIKENESS = 0.6;
const MOST_LINES = 200;

/** Nothing if any of the code, other than a block that shows its use, has no one place. */
export async function placesOf(codes: readonly Code[], prompt: string): Promise<Splice[]> {
  const asked = wordsOf(prompt);
  const olds: Old[] = [];
  for (const page of new Set(codes.flatMap(({ pages }) => pages)))
    olds.push(...(await unitsOf(page.path, page.lines)).map((unit) => ({ ...unit, page })));
  const blocks = await Promise.all(codes.map((code) => matched(code, olds)));

  const splices: Splice[] = [];
  const units: Fresh[] = [];
  for (const [index, code] of codes.entries()) {
    const own = blocks[index] ?? [];
    const fits = isFragment(own) ? fitsOf(code) : [];
    const [best, next] = fits;
    if (best && best.score === next?.score && best.score < 1) return [];
    if (best) splices.push(best);
    else if (!isExample(own, blocks.filter((other) => other !== own).flat())) units.push(...own);
  }
  const changes = units.filter(({ olds }) => olds.length > 0).map(replacement);
  const known = [...splices, ...changes.flat()].filter((splice) => splice !== undefined);
  const added = units.filter((unit) => unit.olds.length === 0);
  const isMeant = ({ name, olds, code }: Fresh): boolean =>
    olds.length > 0 || asked.has(name) || code.isHeaded;
  if (splices.length === 0 && !units.some(isMeant)) return [];
  // Code under a new name would be only a copy.
  if (renameIn(prompt) && added.some(({ name }) => asked.has(name))) return [];
  const all = [
    ...splices,
    ...changes,
    ...added.map((unit) => addition(unit, units, olds, known, asked)),
  ].flat();
  return all.every((splice) => splice !== undefined) ? all : [];
}

/** Whether the code has a function or class of the name of one on a page, or is like some of its lines. */
export async function redefines(code: Code): Promise<boolean> {
  const { lines, pages } = code;
  for (const page of pages) {
    const names = (await unitsOf(page.path, lines)).filter(isCallable).map(({ name }) => name);
    if ((await unitsOf(page.path, page.lines)).some(({ name }) => names.includes(name))) return true;
  }
  return fitsOf(code).length > 0;
}

/** Every line that is not blank is in one unit, but for the end of a class. */
async function unitsOf(path: string, lines: readonly string[]): Promise<Unit[]> {
  // A method without its class does not parse, so only the quick outline has it.
  const entries =
    formatOf(path) === 'code'
      ? [...(await outline(path, lines.join('\n'))), ...quickOutline(path, lines)]
      : [];
  const [ends, marks] = [blockEnds(lines), marked(path, lines)];
  const within = (from: number, to: number, owner?: string): Unit[] => {
    const units: Unit[] = [];
    for (let first = from, start = from; start < to; first = start) {
      while (start < to && (marks[start]?.isRemark || DECORATOR.test(lines[start] ?? '')))
        start = (marks[start]?.isRemark ? start : (ends[start] ?? start)) + 1;
      const [lead, head] = [lines.slice(first, start), start < to ? (lines[start] ?? '') : ''];
      if (isBlank(head)) {
        if (lead.length > 0)
          units.push({ kind: 'remark', name: '', owner, start: first, end: start, lead: [], lines: lead });
        start += 1;
        continue;
      }
      const entry = entries.find(
        ({ startLine, endLine }) => first < startLine && startLine <= start + 1 && start < endLine,
      );
      const end = Math.min(to, entry?.endLine ?? (ends[start] ?? start) + 1);
      const kind = IMPORT.test(head.trimStart()) ? 'import' : (entry?.kind ?? 'statement');
      const name = kind === 'import' ? '' : (entry?.name ?? '');
      const opens = kind === 'class' || kind === 'module';
      const body = opens ? lines.findIndex((line, at) => at >= start && /[{:]\s*$/.test(line)) + 1 : 0;
      const hasBody = body > 0 && body < end;
      units.push({ kind, name, owner, start, end, lead, lines: lines.slice(start, hasBody ? body : end) });
      if (hasBody)
        units.push(
          ...within(body, lines[end - 1]?.replace(/;$/, '') === `${indentOf(head)}}` ? end - 1 : end, name),
        );
      start = end;
    }
    return units;
  };
  return within(0, lines.length);
}

/** The units of a block, each with those of the pages that it may stand for. A new class is one unit. */
async function matched(code: Code, all: readonly Old[]): Promise<Fresh[]> {
  const olds = all.filter(({ page }) => code.pages.includes(page));
  const readings: Fresh[][] = [];
  for (const { path } of code.pages.length > 0 ? code.pages : [{ path: '' }]) {
    const units = await unitsOf(path, code.lines);
    const reading: Fresh[] = [];
    for (const unit of units) {
      const last = reading.at(-1);
      if (last?.olds.length === 0 && unit.start < last.end) continue;
      const owner = units.find(({ name }) => name === unit.owner) && last?.olds[0];
      const peers = olds.filter(
        (old) => unit.owner === undefined || old.owner === unit.owner || (owner && old.owner === owner.name),
      );
      const found = versionsOf(unit, peers, units);
      const shown = found.filter(({ page, start }) => page.isShown(start));
      const lines = found.length > 0 ? unit.lines : code.lines.slice(unit.start, unit.end);
      reading.push({ ...unit, lines, code, olds: shown.length > 0 ? shown : found });
    }
    if (reading.some((unit) => unit.olds.length > 0)) return reading;
    readings.push(reading);
  }
  return readings[0] ?? [];
}

/** The old definitions that a new one may stand for. An overload stands for none that the answer has besides. */
function versionsOf(fresh: Unit, olds: readonly Old[], answer: readonly Unit[]): Old[] {
  const named = olds.filter((old) => isSame(old, fresh));
  if (!named.some((old) => mayOverload(old, fresh))) return named;
  const takenBy = (unit: Unit): Old[] => named.filter((old) => isSame(old, unit) && !mayOverload(old, unit));
  const taken = answer.flatMap(takenBy);
  return takenBy(fresh).length > 0 ? takenBy(fresh) : named.filter((old) => !taken.includes(old));
}

function isSame(old: Unit, fresh: Unit): boolean {
  const isField = old.kind === 'variable' && old.owner !== fresh.owner;
  return fresh.name !== '' && old.name === fresh.name && !isField && roleOf(old) === roleOf(fresh);
}

/** What sets a definition apart from others of its name: it is a setter, a mere signature, or of another receiver. */
function roleOf({ kind, name, lead, lines }: Unit): string {
  const [head = '', decorators] = [lines[0], lead.join('\n')];
  if (/^\s*(?:\w+ )*set [#\w$]+ ?\(/.test(head)) return 'setter';
  const isBodiless =
    kind === 'function' && /^[^{=]*\)[^{=]*$/.test(head) && /^[^{=]*;\s*$/.test(lines.join(' '));
  if (isBodiless || /@(?:\w+\.)?overload\b/.test(decorators)) return 'signature';
  const [, owner, accessor = ''] = /@(\w+)\.(setter|deleter)\b/.exec(decorators) ?? [];
  return owner === name ? accessor : (/^func \(\w* ?\*?(\w+)/.exec(head)?.[1] ?? '');
}

/** With other parameters, the new one may as well be meant to stand beside the old. */
function mayOverload(old: Old, fresh: Unit): boolean {
  const { page, kind, lead } = old;
  const parameters = ({ lines }: Unit): string =>
    /\([^)]*/.exec(lines.join(''))?.[0].replace(/\s/g, '') ?? '';
  const isOneOfMany =
    OVERLOADING.test(grammarOf(page.path) ?? page.path) ||
    roleOf(old) === 'signature' ||
    lead.some((line) => /@property\b|@\w+\.register\b/.test(line));
  return kind === 'function' && isOneOfMany && parameters(old) !== parameters(fresh);
}

function isCallable({ kind }: Unit): boolean {
  return kind === 'function' || kind === 'class';
}

/** Lines from the inside of something. A new name or import is not one, however like an old one it looks. */
function isFragment(units: readonly Fresh[]): boolean {
  const isNew = ({ name, code }: Fresh): boolean =>
    !code.pages.some(({ lines }) => wordsOf(lines.join('\n')).has(name));
  const [first] = units.filter(({ kind }) => kind !== 'remark');
  if (first?.kind === 'import' || (first?.name && (isNew(first) || roleOf(first) !== ''))) return false;
  return units.every(({ olds }) => olds.length === 0);
}

/** A block that only calls what the others define, and defines nothing that they use. */
function isExample(units: readonly Fresh[], others: readonly Fresh[]): boolean {
  const textOf = (all: readonly Unit[]): string => all.flatMap(({ lines }) => lines).join('\n');
  const [text, used] = [textOf(units), wordsOf(textOf(others))];
  const isNeeded = ({ name, olds }: Fresh): boolean => olds.length > 0 || used.has(name);
  return (
    !units.some((unit) => isCallable(unit) || unit.code.isHeaded || /^export /.test(unit.lines[0] ?? '')) &&
    others.some((other) => isCallable(other) && text.includes(`${other.name}(`)) &&
    (units.some(({ kind }) => kind === 'statement') || !units.some(isNeeded))
  );
}

/** The places that begin and end like the code, the likeliest first. Comments above its first line go along. */
function fitsOf({ lines: all, pages }: Code): (Splice & { score: number })[] {
  const isLike = (old = '', fresh = ''): boolean => likenessOf(old, fresh) >= LEAST_LIKENESS;
  const fits: (Splice & { score: number })[] = [];
  for (const page of all.length > MOST_LINES ? [] : pages) {
    const isProse = formatOf(page.path) === 'prose';
    const above = isProse
      ? 0
      : Math.max(
          0,
          marked(page.path, all).findIndex(({ isRemark }) => !isRemark),
        );
    for (const [start, first] of page.lines.entries()) {
      if (!page.isShown(start) || !isLike(first, all[above])) continue;
      const moved = indented(all, indentOf(first), indentOf(all[above] ?? ''));
      const fresh = moved.slice(above);
      const lead = moved.slice(0, above).filter((line, at) => line !== page.lines[start - above + at]);
      const most = fresh.length === 1 ? 1 : fresh.length + 2;
      for (let end = start + 1; end <= start + most && page.isShown(end - 1); end++) {
        const [old, last = ''] = [page.lines.slice(start, end), page.lines[end - 1]];
        if (!isLike(last, fresh.at(-1)) || indentOf(last) !== indentOf(fresh.at(-1) ?? '')) continue;
        if (findPlaceholder(page.path, old.join('\n'), moved.join('\n')) !== undefined) continue;
        if (!isProse && !namesIn(old).every((name) => namesIn(fresh).includes(name))) continue;
        const lines = [...lead, ...(isProse ? fresh : smallest(page.path, old, fresh))];
        const score = likenessOf(old.join(' '), fresh.join(' '));
        // Only a mere quotation may fit twice.
        const isCopy = lines.join('\n') === old.join('\n');
        fits.push({ page, start, end, lines, score: isCopy ? 1 : score * 0.99 });
      }
    }
  }
  return fits.filter(({ score }) => score >= LEAST_LIKENESS * 0.99).sort((a, b) => b.score - a.score);
}

/** The titled calls and the setters, which are other things than those that they look like. */
function namesIn(lines: readonly string[]): string[] {
  const text = lines.join('\n');
  const titles = [...text.matchAll(TITLED)].map(([, callee, , title]) => `${callee} ${title}`);
  return [...titles, ...(text.match(/\bset [#\w$]+(?= ?\()|@\w+\.(?:setter|deleter)\b/g) ?? [])];
}

/** No splice for a mere copy, and `undefined` where the name stands in two places or unseen lines would go. */
function replacement(fresh: Fresh): Splice[] | undefined {
  const splices = fresh.olds.map((old) => {
    const { page, start } = old;
    const [head = '', ...rest] = inFormOf(old, fresh.lines);
    const moved = (lines: readonly string[]): string[] =>
      indented(lines, indentOf(old.lines[0] ?? ''), indentOf(head));
    const lines = moved([head.replace(EXPORTED, `$1${exportOf(fresh) || exportOf(old)}`), ...rest]);
    const isCut = findPlaceholder(page.path, old.lines.join('\n'), lines.join('\n')) !== undefined;
    const body = smallest(page.path, old.lines, lines);
    const after = [...leadOf(old, moved(fresh.lead)), ...body];
    const end = start + old.lines.length;
    const wasShown = differences(old.lines, body).every(({ oldStart, oldEnd }) =>
      isWhollyShown({ page, start: start + oldStart, end: start + oldEnd }),
    );
    const isSafe =
      !isCut && page.isShown(start) && wasShown && !sharesLine(old, fresh) && !mayOverload(old, fresh);
    const isCopy = !isCut && after.join('\n') === [...old.lead, ...old.lines].join('\n');
    return { page, start: start - old.lead.length, end, lines: after, isSafe, isCopy };
  });
  if (splices.some(({ isCopy }) => isCopy)) return [];
  return splices.length === 1 && splices[0]?.isSafe ? splices : undefined;
}

/** As in `const min = 1, max = 2`. */
function sharesLine({ kind, lines: [head = ''] }: Unit, fresh: Unit): boolean {
  const words = wordsOf(fresh.lines.join('\n'));
  const others = head.replace(/\(.*\)|\{.*\}|\[.*\]/g, '').matchAll(/[,;] *(?:\w+ )?([\w$]+) *=/g);
  return kind === 'variable' && [...others].some(([, name = '']) => !words.has(name));
}

/** The old comments stay unless the model rewrote them, and the old decorators unless it saw them and wrote its own. */
function leadOf({ page, start, lead }: Old, fresh: readonly string[]): string[] {
  const split = (lines: readonly string[]): string[][] => {
    const at = lines.findIndex((line) => DECORATOR.test(line));
    return at < 0 ? [[...lines], []] : [lines.slice(0, at), lines.slice(at)];
  };
  const [[comments = [], decorators = []], [newComments = [], newDecorators = []]] = [
    split(lead),
    split(fresh),
  ];
  const wasShown = isWhollyShown({ page, start: start - lead.length, end: start });
  const isRewritten =
    wasShown &&
    (likenessOf(comments.join(' '), newComments.join(' ')) >= LEAST_LIKENESS ||
      [comments, newComments].every(([first]) => first?.includes('/**')));
  const unsaid = (lines: string[]): string[] => (lines.every((line) => fresh.includes(line)) ? [] : lines);
  return [
    ...(isRewritten ? smallest(page.path, comments, newComments) : [...unsaid(comments), ...newComments]),
    ...newDecorators,
    ...(wasShown && newDecorators.length > 0 ? [] : unsaid(decorators)),
  ];
}

/** Shown a method without its class, a model writes it as a function. */
function inFormOf(old: Unit, [head = '', ...rest]: readonly string[]): string[] {
  const [, modifiers = '', signature = ''] =
    /^\s*((?:(?:static|async|public|private|protected) )*)(.*)/.exec(old.lines[0] ?? '') ?? [];
  const isMethod = signature.startsWith(old.name) && /^\s*[(<]/.test(signature.slice(old.name.length));
  const prefix = (_all: string, async = ''): string => modifiers + (modifiers.includes(async) ? '' : async);
  return [isMethod ? head.replace(/(async )?function (?=\w)/, prefix) : head, ...rest];
}

function exportOf({ lines: [head = ''] }: Unit): string {
  return EXPORTED.exec(head)?.[2] ?? '';
}

/** New code goes beside what it stands beside in the answer, or else below the last of its kind that was shown. */
function addition(
  fresh: Fresh,
  units: readonly Fresh[],
  all: readonly Old[],
  known: readonly Splice[],
  asked: ReadonlySet<string>,
): Splice[] | undefined {
  const index = units.indexOf(fresh);
  const isAnchor = ({ olds: [old], code }: Fresh): boolean =>
    old !== undefined &&
    fresh.code.pages.includes(old.page) &&
    (code === fresh.code || !code.isHeaded || !fresh.code.isHeaded);
  const anchors = [
    ...units.slice(index).filter(isAnchor),
    ...units.slice(0, index).filter(isAnchor).reverse(),
  ];
  const anchor =
    anchors.find(({ code, owner }) => code === fresh.code && owner === fresh.owner) ?? anchors[0];
  const changed = fresh.code.pages.filter((page) => known.some((splice) => splice.page === page));
  const isBeside = anchor?.code === fresh.code;
  const page = isBeside
    ? anchor.olds[0]?.page
    : changed.length > 1
      ? undefined
      : (changed[0] ?? fresh.code.pages[0]);
  if (!page) return undefined;

  const olds = all.filter((old) => old.page === page);
  const text = fresh.lines.join('\n');
  const at = (start: number, lines: string[]): Splice[] => [{ page, start, end: start, lines }];
  if (fresh.kind === 'remark' && findPlaceholder(page.path, page.lines.join('\n'), text) !== undefined)
    return [];
  if (fresh.name === '') {
    const gist = ({ lines }: Unit): string => codeOf(page.path, lines) || lines.join('').trim();
    const copy = olds.find((old) => gist(old) === gist(fresh));
    if (copy) return replacement({ ...fresh, olds: [copy] });
  }
  if (fresh.kind === 'statement') return undefined;
  if (fresh.kind === 'import') return importAdded(fresh, page, olds);
  // As `exports.f`, which a second `f` would not replace.
  if (olds.some(({ name }) => name.endsWith(`.${fresh.name}`))) return undefined;
  // A variable that is like one inside a function does not belong outside it.
  const isLocal = ({ start }: Splice): boolean =>
    olds.some((old) => old.kind === 'function' && old.start < start && start < old.end);
  if (
    !isCallable(fresh) &&
    !anchor &&
    fitsOf({ ...fresh.code, lines: fresh.lines, pages: [page] }).some(isLocal)
  )
    return undefined;

  const isMethod =
    fresh.owner !== undefined ||
    (fresh.kind === 'function' &&
      (/\((?:self|cls)\b/.test(fresh.lines[0] ?? '') ||
        !/\b(?:function|def|func|fn|const|let|var)\b|=>/.test(fresh.lines[0] ?? '')));
  const target = anchor?.olds[0]?.page === page ? anchor.olds[0] : undefined;
  const peers = olds.filter(({ owner }) =>
    isMethod ? owner !== undefined && owner === (fresh.owner ?? target?.owner ?? owner) : owner === undefined,
  );
  const around = target && peers.find(({ start, end }) => start <= target.start && target.start < end);
  const uses = known.filter(
    (splice) => splice.page === page && wordsOf(splice.lines.join('\n')).has(fresh.name),
  );
  const user = peers.find(({ start, end }) => uses.some((use) => start < use.end && use.end <= end));
  const twin = isCallable(fresh) ? peers.findLast(({ name }) => name === fresh.name) : undefined;
  const neighbour =
    twin ??
    around ??
    user ??
    peers.findLast(({ start, end }) => page.isShown(start) || page.isShown(end - 1));
  if (!neighbour) return undefined;
  const exported =
    exportOf(fresh) || (asked.has(fresh.name) && !isMethod && exportOf(neighbour) ? 'export ' : '');
  const [head = '', ...rest] = fresh.lines;
  const lines = indented(
    [...fresh.lead, head.replace(EXPORTED, `$1${exported}`), ...rest],
    indentOf(neighbour.lines[0] ?? ''),
    indentOf(head),
  );
  const isAbove = twin
    ? roleOf(fresh) === 'signature'
    : around && anchor
      ? units.indexOf(anchor) > index
      : neighbour === user;
  return isAbove
    ? at(neighbour.start - neighbour.lead.length, [...lines, ''])
    : at(neighbour.end, ['', ...lines]);
}

/** It widens an import of the same module, or goes below the others. */
function importAdded(fresh: Unit, page: Page, olds: readonly Old[]): Splice[] {
  const own = [...fresh.lead, ...fresh.lines];
  const at = (start: number, lines: string[], end = start): Splice[] => [{ page, start, end, lines }];
  const imports = olds.filter(({ kind, owner }) => kind === 'import' && owner === undefined);
  const words = ({ lines }: Unit): string[] => [...wordsOf(lines.join('\n'))];
  const twin = imports.find((old) => moduleOf(old) === moduleOf(fresh));
  const covers = (one: Unit, other: Unit): boolean => words(other).every((word) => words(one).includes(word));
  if (twin && covers(fresh, twin)) return at(twin.start, own, twin.end);
  if (twin && covers(twin, fresh) && fresh.lead.length === 0) return [];
  const first = olds.findIndex(
    ({ kind, lines }) => kind !== 'import' && kind !== 'remark' && !PREAMBLE.test(lines[0] ?? ''),
  );
  const top = first < 0 ? olds : olds.slice(0, first);
  const last = top.findLast(({ kind }) => kind === 'import') ?? top.at(-1);
  return at(last?.end ?? 0, indented(own, ''));
}

function moduleOf({ lines }: Unit): string {
  const text = lines.join('\n');
  return /(?:from |require\()["']?([^\s"')]+)/.exec(text)?.[1] ?? text;
}
