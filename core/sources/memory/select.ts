/** What of project memory is sent: short files whole, long ones by the sections that bear on the task. */
import type { Evidence } from '../../context/item';
import { estimateTokens, fits } from '../../context/tokens';
import { type Mode, modeAllows } from '../../machine/modes';
import { bearingsOn, mentions } from '../../search/relevance';
import type { MemoryFile } from './files';
import { linesOf, type Section, sectionsOf } from './sections';

export interface MemoryBudget {
  /** For the root's files that go in whole. */
  readonly whole: number;
  /** For each task: sections of the root's long files and, apart, what its folders say. */
  readonly sections: number;
  readonly nested: number;
}

export interface MemoryQuery {
  readonly prompt: string;
  readonly mode: Mode;
  readonly budget: MemoryBudget;
  /** Whether house rules and a file's opening go in though the prompt has none of their words. */
  readonly isGenerous: boolean;
  /** Where a part with this key already stands in the context. */
  standing(key: string): 'from this task' | 'from before' | 'withheld by the user' | undefined;
  /** Whether a passage or a read shows these lines. */
  isShown(lines: Evidence): boolean;
}

export interface MemoryPart {
  readonly key: string;
  readonly label: string;
  readonly content: string;
  readonly evidence: Evidence;
  readonly isWhole: boolean;
  readonly isSent: boolean;
  /** Why it is sent, or why not. */
  readonly reason: string;
}

interface Candidate extends Omit<MemoryPart, 'isSent' | 'reason'> {
  readonly file: MemoryFile;
  readonly section: Section;
}

/** Of each file. The others can still be chosen for a later task, and read. */
const MOST_LISTED = 40;
/** A section that scores under this share of the best is an accident of wording. */
const NEAR_BEST = 0.4;
const HEADING_TOKENS = 15;
/** Headings that matter to a kind of task, whatever it is about. */
const HOUSE_RULES: Partial<Record<Mode, RegExp>> = {
  build: /\b(?:style|conventions?|rules|guidelines|standards|important|boundaries)\b/i,
  review: /\b(?:style|conventions?|rules|guidelines|standards|reviews?)\b/i,
  debug: /\b(?:debug\w*|troubleshoot\w*|pitfalls|gotchas)\b/i,
  plan: /\b(?:goals?|constraints|roadmap|next steps)\b/i,
};

/** In the order of the files. */
export function selectMemory(files: readonly MemoryFile[], query: MemoryQuery): MemoryPart[] {
  const candidates = candidatesOf(files, query.budget);
  const left = { ...query.budget };
  const poolOf = ({ file, isWhole }: Candidate): keyof MemoryBudget =>
    file.folder !== '.' ? 'nested' : isWhole ? 'whole' : 'sections';
  const cost = ({ section }: Candidate): number => section.tokens + HEADING_TOKENS;
  for (const part of candidates)
    if (query.standing(part.key) === 'from this task') left[poolOf(part)] -= cost(part);

  const verdicts = new Map<Candidate, Pick<MemoryPart, 'isSent' | 'reason'>>();
  for (const { part, reason } of ranked(candidates, query)) {
    const pool = poolOf(part);
    const withheld = (why: string): unknown => verdicts.set(part, { isSent: false, reason: why });
    if (query.standing(part.key))
      verdicts.set(part, { isSent: true, reason: reason ?? 'bore on an earlier task' });
    else if (reason === undefined) withheld('does not bear on the task');
    else if (query.isShown(part.evidence)) withheld('a passage or a read shows these lines');
    else if (pool !== 'whole' && cost(part) > left[pool])
      withheld(`missed the memory budget of ${query.budget[pool]} tokens`);
    else {
      left[pool] -= cost(part);
      verdicts.set(part, { isSent: true, reason });
    }
  }

  const parts = candidates.map((part) => ({ isSent: false, reason: '', ...part, ...verdicts.get(part) }));
  return files.flatMap((file) =>
    listed(
      parts.filter((part) => part.file === file),
      file,
    ),
  );
}

/** Those with a reason to be sent come first, the best ahead. */
function ranked(
  candidates: readonly Candidate[],
  query: MemoryQuery,
): { part: Candidate; reason?: string }[] {
  const { prompt, mode, isGenerous } = query;
  const bearings = bearingsOn(
    prompt,
    candidates.map(({ section }) => section),
  );
  const best = bearings.reduce(
    (most, { score }, index) => (candidates[index]?.isWhole ? most : Math.max(most, score)),
    0,
  );
  const named = new Set(
    [...new Set(candidates.map(({ file }) => file))].filter(({ name }) =>
      mentions(prompt, name.slice(0, -'.md'.length)),
    ),
  );

  const rated = candidates.map((part, index): { part: Candidate; reason?: string; rank: number } => {
    const { file, section, isWhole } = part;
    const { score = 0, isClear = false } = bearings[index] ?? {};
    if (isWhole) {
      const reason = file.folder === '.' ? 'short enough to go in whole' : `the task touches ${file.folder}/`;
      // The nearest folder has the last word, so it gets room first.
      return { part, reason, rank: Number.MAX_SAFE_INTEGER - 1000 + file.path.split('/').length };
    }
    if (score > 0 && score >= best * NEAR_BEST && (isClear || isGenerous))
      return { part, reason: 'bears on the task', rank: score };
    if (named.has(file)) return { part, reason: `the task names ${file.path}`, rank: -1 };
    const opens = file.name === 'AGENTS.md' && candidates[index - 1]?.file !== file && section.startLine <= 3;
    if (prompt !== '' && HOUSE_RULES[mode]?.test(section.title) && (isGenerous || modeAllows(mode, 'edit')))
      return { part, reason: `matters in ${mode.toUpperCase()}`, rank: -2 };
    return {
      part,
      reason: prompt !== '' && opens && isGenerous ? `opens ${file.path}` : undefined,
      rank: -3,
    };
  });
  return rated.sort((a, b) => b.rank - a.rank);
}

function candidatesOf(files: readonly MemoryFile[], budget: MemoryBudget): Candidate[] {
  let left = budget.whole;
  return files.flatMap((file) => {
    const isRoot = file.folder === '.';
    if (!fits(file.text, (isRoot ? left : budget.nested) - HEADING_TOKENS))
      return partsOf(file, Math.floor(Math.min(300, budget.nested * 0.75)));
    const lines = linesOf(file.text);
    const text = lines.join('\n');
    const section = { title: '', text, startLine: 1, endLine: lines.length, tokens: estimateTokens(text) };
    if (isRoot) left -= section.tokens + HEADING_TOKENS;
    return [candidateOf(file, section, undefined)];
  });
}

/** Every request looks at the memory again, and a long file seldom changes in between. */
const cutBefore = new Map<string, Section[]>();

function partsOf(file: MemoryFile, most: number): Candidate[] {
  const version = `${file.hash} ${most}`;
  const sections = cutBefore.get(version) ?? sectionsOf(file.text, most);
  if (cutBefore.size > 32) cutBefore.clear();
  cutBefore.set(version, sections);

  const counts = new Map<string, number>();
  return sections.map((section) => {
    const nth = (counts.get(section.title) ?? 0) + 1;
    counts.set(section.title, nth);
    return candidateOf(file, section, `${section.title || 'opening'}${nth > 1 ? ` (${nth})` : ''}`);
  });
}

function candidateOf(file: MemoryFile, section: Section, name: string | undefined): Candidate {
  const { path, folder, hash } = file;
  const { startLine, endLine, text } = section;
  const label = name === undefined ? path : `${path}: ${name}`;
  const scope = folder === '.' ? 'Project notes' : `Notes for ${folder}/`;
  return {
    file,
    section,
    key: label,
    label,
    content: `${scope}, ${path}:${startLine}-${endLine}\n${text}`,
    evidence: { path, startLine, endLine, hash },
    isWhole: name === undefined,
  };
}

function listed(parts: readonly MemoryPart[], { path, hash }: MemoryFile): MemoryPart[] {
  const unlisted = parts.slice(MOST_LISTED).filter(({ isSent }) => !isSent);
  const [first] = unlisted;
  if (!first) return [...parts];
  const { startLine } = first.evidence;
  const rest: MemoryPart = {
    key: `${path}: the rest`,
    label: `${path}: the rest`,
    content: `${path} goes on at line ${startLine}.${path.startsWith('../') ? '' : ' Read it with read_file.'}`,
    evidence: { path, startLine, endLine: startLine, hash },
    isWhole: false,
    isSent: false,
    reason: `${unlisted.length} more sections that are not sent`,
  };
  return [...parts.filter(({ isSent }, index) => isSent || index < MOST_LISTED), rest];
}
