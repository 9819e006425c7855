import type { Workspace } from '../host/ports';
import type { LookQuery, Passage } from './passage';
import { absences } from './passages/absence';
import { costOf, Layout } from './passages/excerpt';
import { listingOf } from './passages/folder';
import { findAt, gistOf } from './passages/named-file';
import { overview, wantsOverview } from './passages/overview';
import { referencesOf } from './passages/references';
import { select } from './passages/selection';
import { maskOf, subjectOf, withNames, type Subject } from './prompt/subject';
import { hasFooting } from './search/footing';
import { placesIn } from './search/places';
import type { Find } from './search/ranking';
import { search, type Findings } from './search/search';

const QUESTION = /^\W*(?:how|what|where|which|why|when|does|is|explain)\b/i;
/** Shares of the budget. */
const SHARE = { listings: 0.4, namedFiles: 0.9, namedFilesBesideWords: 0.6 };
/** A line that the prompt points at outranks whatever its words match, by this factor. */
const POINTED_AT = 1.5;

/** The first look: the passages most likely to hold what a prompt is about, or none. */
export async function look(workspace: Workspace, query: LookQuery): Promise<Passage[]> {
  const { budget, signal } = query;
  const written = subjectOf(query.prompt, query.earlier);
  if (wantsOverview(written)) return withinBudget(await overview(workspace, budget), budget);
  if (written.terms.length === 0 && written.paths.length === 0) return [];

  const places = await placesIn(workspace, written);
  const subject = withNames(written, places.missing);
  const findings = await search(workspace, subject, places, budget, signal);
  const { quest, sources } = findings;
  const layout = new Layout(budget);
  const absent = await absences(workspace, subject, findings.frequencies, places.missing, signal);
  const listingShare = (budget * SHARE.listings) / places.folders.length;
  const listings = places.folders.map((folder) =>
    listingOf(folder, places.all, listingShare, 'named in the prompt'),
  );
  const gists = gistsOf(subject, findings, layout, remainder(budget, [...absent, ...listings]));
  const given = [...absent, ...listings, ...gists];

  // Beside a name that does not exist, mere matches of its words feed an invented answer.
  const falsePremise = absent.length > 0 && QUESTION.test(subject.prompt);
  const shown = new Set(gists.map(({ evidence }) => evidence?.[0]?.path));
  const found = await select({
    finds: findsWorthSending(subject, findings, falsePremise).filter(({ source }) => !shown.has(source.path)),
    quest,
    layout,
    budget: remainder(budget, given),
    referencesOf: (excerpt, focus) => referencesOf(excerpt, focus, sources, quest.matcher, workspace, signal),
  });
  return withinBudget([...given, ...found], budget);
}

/** The terms that say more than which file is meant. */
function topicOf({ terms }: Subject): number {
  return maskOf(terms, 'name', 'phrase', 'proper', 'word');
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
  onlyNamed: boolean,
): Find[] {
  const top = finds.reduce((most, { score }) => Math.max(most, score), 1);
  const pointedAt = places.files.flatMap(({ path, line }) => {
    const source = sources.find((loaded) => loaded.path === path);
    return source && line !== undefined ? findAt(source, line, top * POINTED_AT) : [];
  });
  const grounded =
    places.files.length > 0 ? topicOf(subject) !== 0 : hasFooting(subject, finds, quest.weights);
  return [...pointedAt, ...finds.filter(({ named }) => grounded && (named || !onlyNamed))];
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
