import type { LookQuery } from '../passage';
import { wordsOf } from '../prompt/english';
import { glossed, isForeign } from '../prompt/languages';
import { addsMember, answerShape, wantsUses } from '../prompt/shapes';
import type { Subject } from '../prompt/subject';
import { filesDefining } from './definitions';
import { symbolsFor } from './editor';
import type { Library } from './library';
import { Matcher } from './matcher';
import type { Places } from './places';
import { findsIn, type Find, type Quest } from './ranking';
import { shortlist, widespreadNames } from './shortlist';
import { readText, type Source } from './source';
import { standingFor } from './standing';
import { survey } from './survey';
import { Weights, type Frequencies } from './weights';

const FILES_READ = 8;
const TOKENS_PER_FURTHER_FILE = 800;
/** Enough to break a tie. */
const OPEN_FILE = 1.15;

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
  library: Library,
  subject: Subject,
  places: Places,
  { budget, mode, editor }: LookQuery,
  isWide = false,
): Promise<Findings> {
  const { workspace, signal } = library;
  const { prompt } = subject;
  const open = editor?.openFile()?.path;
  const usual = standingFor(prompt, mode);
  const standingOf = (path: string): number => usual(path) * (path === open ? OPEN_FILE : 1);
  const matcher = new Matcher(subject.terms);
  const shape = answerShape(isForeign(prompt) ? glossed(prompt).join(' ') : prompt);
  const [surveyed, manifest, symbols] = await Promise.all([
    survey(library, matcher, shape, standingOf),
    readText(workspace, 'package.json'),
    symbolsFor(subject, editor, signal),
  ]);
  const { frequencies } = surveyed;
  const projectName = /"name":\s*"([^"]{1,100})"/.exec(manifest?.text ?? '')?.[1] ?? '';
  const weights = new Weights(subject.terms, frequencies, wordsOf(projectName));
  const quest = {
    matcher,
    weights,
    shape,
    wantsUses: wantsUses(prompt),
    addsMember: addsMember(prompt),
    owners: ownersIn(prompt, places),
  };
  const widespread = quest.wantsUses ? [] : widespreadNames(surveyed, subject.terms);
  const definers = await filesDefining(library, widespread);
  for (const { path } of symbols) definers.add(path);
  const count = FILES_READ * (isWide ? 2 : 1) + Math.floor(budget / TOKENS_PER_FURTHER_FILE);
  const candidates = places.onlyListed
    ? []
    : await shortlist(surveyed, quest, places, definers, count, isWide);

  const sources: Source[] = [];
  const finds: Find[][] = [];
  // One file at a time, so that other work can run in between.
  for (const { path, standing } of candidates) {
    const source = await library.read(path);
    if (!source) continue;
    sources.push(source);
    const defined = symbols.filter((symbol) => symbol.path === path).map(({ line }) => line - 1);
    finds.push(await findsIn(source, standing, quest, defined));
  }
  return { quest, places, frequencies, sources, finds: finds.flat() };
}

/** The names before a dot, unless they begin a file's name. */
function ownersIn(prompt: string, { files }: Places): string[] {
  const names = prompt.match(/\b\w{1,80}(?=\.[a-z_]\w)/g) ?? [];
  return names.filter((name) => !files.some(({ path }) => path.includes(`${name}.`)));
}
