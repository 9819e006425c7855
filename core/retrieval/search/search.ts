import type { Workspace } from '../../host/ports';
import { wordsOf } from '../prompt/english';
import { answerShape, wantsUses } from '../prompt/shapes';
import type { Subject } from '../prompt/subject';
import { filesDefining } from './definitions';
import { Matcher } from './matcher';
import type { Places } from './places';
import { findsIn, type Find, type Quest } from './ranking';
import { shortlist, widespreadNames } from './shortlist';
import { readSource, readText, type Source } from './source';
import { standingFor } from './standing';
import { survey } from './survey';
import { Weights, type Frequencies } from './weights';

const FILES_READ = 8;
const TOKENS_PER_FURTHER_FILE = 800;

export interface Findings {
  readonly quest: Quest;
  readonly places: Places;
  readonly frequencies: Frequencies;
  /** The files that were read, and the places in them that match. */
  readonly sources: readonly Source[];
  readonly finds: readonly Find[];
}

/** Ranks every file by one pass of ripgrep, then reads the best few and ranks their lines. */
export async function search(
  workspace: Workspace,
  subject: Subject,
  places: Places,
  budget: number,
  signal: AbortSignal,
): Promise<Findings> {
  const matcher = new Matcher(subject.terms);
  const shape = answerShape(subject.prompt);
  const [surveyed, manifest] = await Promise.all([
    survey(workspace, matcher, shape, standingFor(subject.prompt), signal),
    readText(workspace, 'package.json'),
  ]);
  const { frequencies } = surveyed;
  const projectName = /"name":\s*"([^"]{1,100})"/.exec(manifest?.text ?? '')?.[1] ?? '';
  const weights = new Weights(subject.terms, frequencies, wordsOf(projectName));
  const quest = { matcher, weights, shape, wantsUses: wantsUses(subject.prompt) };
  const widespread = quest.wantsUses ? [] : widespreadNames(surveyed, subject.terms);
  const definers = await filesDefining(workspace, widespread, signal);
  const count = FILES_READ + Math.floor(budget / TOKENS_PER_FURTHER_FILE);
  const candidates = places.onlyListed ? [] : await shortlist(surveyed, quest, places, definers, count);

  const sources: Source[] = [];
  const finds: Find[][] = [];
  // One file at a time, so that other work can run in between.
  for (const { path, standing } of candidates) {
    signal.throwIfAborted();
    const source = await readSource(workspace, path);
    if (!source) continue;
    sources.push(source);
    finds.push(await findsIn(source, standing, quest));
  }
  return { quest, places, frequencies, sources, finds: finds.flat() };
}
