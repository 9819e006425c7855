import type { Workspace } from '../host/ports';
import { filesDefining } from './definitions';
import { wordsOf } from './english';
import { Matcher } from './matcher';
import { overview, projectName, wantsOverview } from './overview';
import type { LookQuery, Passage } from './passage';
import { listingOf, mayNamePlaces, NO_PLACES, placesIn, type Places } from './places';
import { findsIn, type Find } from './ranking';
import { referencesOf } from './references';
import { costOf, select } from './selection';
import { readSource, type Source } from './source';
import { standingFor } from './standing';
import { subjectOf, type Subject } from './subject';
import { shortlist, survey, type Candidate, type Survey } from './survey';
import { Weights } from './weights';

const FILES_READ = 8;
/** A match in a file or folder that the prompt names counts this many times over. */
const NAMED_PLACE = 1.8;
/** The share of a prompt's weight that one place must hold for the prompt to be about this workspace. */
const FOOTING = 0.33;

/** The first look: the passages most likely to hold what a prompt is about, or none. */
export async function look(workspace: Workspace, query: LookQuery): Promise<Passage[]> {
  const { budget, signal } = query;
  const subject = subjectOf(query.prompt, query.earlier);
  if (wantsOverview(subject)) return withinBudget(await overview(workspace, budget), budget);
  if (subject.terms.length === 0 && subject.paths.length === 0) return [];

  const matcher = new Matcher(subject.terms);
  const standingOf = standingFor(subject.prompt);
  const [surveyed, all, name] = await Promise.all([
    survey(workspace, matcher, standingOf, signal),
    mayNamePlaces(subject) ? workspace.files() : undefined,
    projectName(workspace),
  ]);
  const places = all ? placesIn(subject, workspace.root, all) : NO_PLACES;
  const weights = new Weights(subject.terms, surveyed.frequencies, wordsOf(name));
  const definers = await filesDefining(workspace, widespreadNames(subject, surveyed), signal);
  const candidates = withNamedFiles(shortlist(surveyed, matcher, weights, definers, FILES_READ), places);

  const sources: Source[] = [];
  const finds: Find[] = [];
  for (const { path, standing } of candidates) {
    signal.throwIfAborted();
    const source = await readSource(workspace, path);
    if (!source) continue;
    sources.push(source);
    finds.push(...findsIn(source, standing, matcher, weights));
  }
  const grounded =
    places.files.length > 0 ||
    finds.some((find) => find.named || weights.of(find.hits) >= FOOTING * weights.total);
  const notes = [
    ...absences(subject, surveyed, places),
    ...places.folders.map((folder) => listingOf(folder, all ?? [], budget * 0.3, 'named in the prompt')),
  ];
  const passages = await select({
    finds: grounded ? finds : [],
    matcher,
    weights,
    budget: budget - notes.reduce((sum, note) => sum + costOf(note), 0),
    referencesOf: (excerpt) => referencesOf(excerpt, sources, matcher, workspace, signal),
  });
  return withinBudget([...notes, ...passages], budget);
}

/** Names that so many files use that the one defining them might not be read. */
function widespreadNames({ terms }: Subject, { sightings }: Survey): string[] {
  return terms
    .filter(
      ({ role }, index) =>
        role === 'name' &&
        sightings.filter(({ anywhere }) => (anywhere.exact >>> index) & 1).length > FILES_READ / 2,
    )
    .map(({ text }) => text);
}

function withNamedFiles(candidates: readonly Candidate[], { files }: Places): Candidate[] {
  const named = new Set(files.map(({ path }) => path));
  return [
    ...[...named].map((path) => ({ path, standing: NAMED_PLACE })),
    ...candidates.filter(({ path }) => !named.has(path)),
  ];
}

function absences({ terms }: Subject, { frequencies }: Survey, places: Places): Passage[] {
  const names = terms.filter(
    ({ role, inherited }, index) => role === 'name' && !inherited && frequencies.loose[index] === 0,
  );
  const absent = [...names.map(({ text }) => text), ...places.missing].slice(0, 3);
  return absent.map((name) => ({
    label: `no ${name}`,
    content: `A search of the whole repository found no \`${name}\`: it does not exist here.`,
    reason: `${name} occurs nowhere`,
    fits: true,
  }));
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
