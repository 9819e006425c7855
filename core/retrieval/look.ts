import type { Evidence } from '../context/item';
import type { Workspace } from '../host/ports';
import { lookAtFailure } from './failure';
import type { LookQuery, Passage } from './passage';
import { absences } from './passages/absence';
import { costOf, Layout } from './passages/excerpt';
import { listingOf } from './passages/folder';
import { findAt, gistOf, selectionOf } from './passages/named-file';
import { overview, wantsOverview } from './passages/overview';
import { isHeld, MANNERS, select } from './passages/selection';
import { mentionsOf, usedName, usesOf } from './passages/uses';
import { hasTrace } from './prompt/frames';
import { wantsUses } from './prompt/shapes';
import { maskOf, subjectOf, withNames, type Subject } from './prompt/subject';
import { pointedAt } from './search/editor';
import { hasFooting } from './search/footing';
import { Library } from './search/library';
import { placesIn } from './search/places';
import type { Find } from './search/ranking';
import { search, type Findings } from './search/search';
import { unitAt } from './search/source';
import { isProductCode } from './search/standing';

const QUESTION = /^\W*(?:how|what|where|which|why|when|does|is|explain)\b/i;
/** Shares of the budget. */
const SHARE = { listings: 0.4, mentions: 0.35, namedFiles: 0.9, namedFilesBesideWords: 0.6 };
/** A line that the prompt points at outranks whatever its words match, by this factor. */
const POINTED_AT = 1.5;
const NAMED_AHEAD = 1.1;
/** What a find keeps of its score in a second look, when its best line has been shown. */
const SEEN_IN_PART = 0.65;

/** The first look: the passages most likely to hold what a prompt is about, or none. */
export async function look(workspace: Workspace, query: LookQuery): Promise<Passage[]> {
  const { budget, prompt } = query;
  const library = new Library(workspace, query.signal);
  const written = subjectOf(prompt, query.earlier, query.answer);
  const pointed = pointedAt(written, query.editor?.openFile());
  const onScreen = pointed?.range && (await library.read(pointed.path));
  if (onScreen && pointed.range && !wantsUses(prompt))
    return withinBudget(await selectionOf(onScreen, pointed.range, written, library, query), budget);
  if (!pointed && wantsOverview(written)) return withinBudget(await overview(workspace, budget), budget);

  const traced = hasTrace(prompt) ? await lookAtFailure(workspace, query, prompt) : [];
  if (traced.length > 0) return traced;
  const subject = pointed ? { ...written, paths: [pointed.path, ...written.paths] } : written;
  const atCursor =
    onScreen && pointed.range && unitAt(onScreen, pointed.range.startLine - 1)?.within.at(-1)?.name;
  const name = wantsUses(prompt) ? usedName(subject, atCursor) : undefined;
  const uses = name === undefined ? [] : await usesOf(name, prompt, library, new Layout(budget), budget);
  if (uses.length > 0) return withinBudget(uses, budget);
  return lookFor(subject, library, query);
}

/** The second look: the next best of what the model has not seen, and the definitions of `names`. */
export async function lookAgain(
  workspace: Workspace,
  query: LookQuery,
  names: readonly string[],
): Promise<Passage[]> {
  const quoted = names.map((name) => `\`${name}\``);
  const subject = subjectOf(query.prompt, query.earlier, query.answer);
  const { terms, paths } = subjectOf(quoted.join(' '), []);
  const widened = withNames({ ...subject, paths: [...paths, ...subject.paths] }, [], terms);
  return lookFor(widened, new Library(workspace, query.signal), query, names);
}

/** `cited` is given for a second look. */
async function lookFor(
  written: Subject,
  library: Library,
  query: LookQuery,
  cited?: readonly string[],
): Promise<Passage[]> {
  if (written.terms.length === 0 && written.paths.length === 0) return [];
  const { budget, held = [], mode = 'ask' } = query;
  const needsWhole = mode === 'build' || mode === 'debug';
  const [first, second] = needsWhole ? [MANNERS.change, MANNERS.suspects] : [MANNERS.answer, MANNERS.wider];
  const places = await placesIn(library.workspace, written);
  const subject = withNames(written, places.missing);
  const findings = await search(library, subject, places, query, cited !== undefined || mode === 'plan');
  const layout = new Layout(budget, mode === 'build');
  const absent = await absences(library, subject, findings, mode, cited ?? []);
  const listingShare = (budget * SHARE.listings) / places.folders.length;
  const listings = places.folders.map((folder) =>
    listingOf(folder, places.all, listingShare, 'named in the prompt'),
  );
  const gists = gistsOf(subject, findings, layout, remainder(budget, [...absent, ...listings]));
  const given = [...absent, ...listings, ...gists];

  // Beside a name that does not exist, mere matches of its words feed an invented answer.
  const falsePremise = absent.length > 0 && !cited?.length && QUESTION.test(subject.prompt);
  const shown = new Set(gists.map(({ evidence }) => evidence?.[0]?.path));
  const finds = findsWorthSending(subject, findings, mode !== 'ask' || cited !== undefined)
    .filter(({ source, named, reason }) => !shown.has(source.path) && (!falsePremise || named || reason))
    .flatMap((find) => (cited ? unseen(find, held) : [find]));
  const found = await select({
    finds: needsWhole ? namedFirst(finds) : finds,
    quest: findings.quest,
    layout,
    library,
    manner: cited ? second : first,
    held,
    budget: remainder(budget, given) * (mode === 'plan' ? 1 - SHARE.mentions : 1),
  });
  const all = withinBudget([...given, ...found], budget);
  if (mode !== 'plan' || finds.length === 0) return all;
  const sent = all.filter(({ fits }) => fits);
  const mentions = mentionsOf(
    findings,
    new Set([...sent.flatMap(({ evidence = [] }) => evidence), ...held].map(({ path }) => path)),
    layout,
  );
  return [
    ...withinBudget([...sent, ...mentions], budget).filter(({ fits }) => fits),
    ...all.slice(sent.length),
  ];
}

/** The terms that say more than which file is meant. */
function topicOf({ terms }: Subject): number {
  return maskOf(terms, 'name', 'phrase', 'proper', 'word', 'cognate');
}

/** A passage for each file that the prompt names with no hint of where in it to look. */
function gistsOf(
  subject: Subject,
  { places, sources, finds }: Findings,
  layout: Layout,
  budget: number,
): Passage[] {
  const topic = topicOf(subject);
  const allowance = (budget * (topic ? SHARE.namedFilesBesideWords : SHARE.namedFiles)) / places.files.length;
  return sources
    .filter((source) => places.files.some(({ path, line }) => path === source.path && line === undefined))
    .filter((source) => !finds.some((find) => find.source === source && find.hits.loose & topic))
    .map((source) => gistOf(source, layout, allowance))
    .filter(({ lines }) => lines.length > 0)
    .map((gist) => layout.passageOf(gist));
}

function findsWorthSending(
  subject: Subject,
  { places, sources, finds, quest }: Findings,
  isAboutWorkspace: boolean,
): Find[] {
  const top = finds.reduce((most, { score }) => Math.max(most, score), 1);
  const lines = places.files.flatMap(({ path, line }) => {
    const source = sources.find((loaded) => loaded.path === path);
    return source && line !== undefined
      ? findAt(source, line, top * POINTED_AT, 'the line named in the prompt')
      : [];
  });
  const grounded =
    places.files.length > 0
      ? topicOf(subject) !== 0
      : hasFooting(subject, finds, quest.weights, isAboutWorkspace);
  return grounded ? [...lines, ...finds] : lines;
}

/** The function that a prompt names is the one to change or blame, whatever else has more of its words. */
function namedFirst(finds: readonly Find[]): Find[] {
  const ranked = finds.toSorted((a, b) => b.score - a.score);
  const named = ranked.find(
    (find) => find.named && find.unit.defines?.kind === 'function' && isProductCode(find.source.path),
  );
  const [best] = ranked;
  if (!best || !named || best.named || best.reason) return ranked;
  return ranked.map((find) => (find === named ? { ...find, score: best.score * NAMED_AHEAD } : find));
}

/** A find, moved to the best of its lines that the model has not seen. */
function unseen(find: Find, held: readonly Evidence[]): Find[] {
  const { source, unit, focus, score } = find;
  if (!isHeld(held, source, focus)) return [find];
  const cues = find.cues.map((cue, offset) =>
    isHeld(held, source, unit.first + offset) || !/\w/.test(source.lines[unit.first + offset] ?? '')
      ? 0
      : cue + 1 / (1 + Math.abs(unit.first + offset - focus)),
  );
  const best = Math.max(...cues);
  return best > 0
    ? [{ ...find, cues, focus: unit.first + cues.indexOf(best), score: score * SEEN_IN_PART }]
    : [];
}

function remainder(budget: number, passages: readonly Passage[]): number {
  return passages.reduce((left, passage) => left - costOf(passage), budget);
}

function withinBudget(passages: readonly Passage[], budget: number): Passage[] {
  let left = budget;
  const judged = passages.map((passage) => {
    const fits = passage.fits && costOf(passage) <= left;
    if (fits) left -= costOf(passage);
    return { ...passage, fits };
  });
  return judged.sort((a, b) => Number(b.fits) - Number(a.fits));
}
