import * as z from 'zod';
import { failureOf } from '../../base/errors';
import { cutLines } from '../../context/item';
import { estimateTokens, shorten, shortenToFit } from '../../context/tokens';
import { closestTo, relationsOf } from '../../search/lookup';
import { numberLines } from '../../search/passages';
import type { SearchResult } from '../../workspace/ports';
import { byPlace, type Match } from '../../workspace/search';
import { readingTool, type ToolContext } from '../file-tool';
import { nameSchema } from '../tool';
import { noFileMatches } from './find-files';
import { counted, cutNotice, joinLines, page, skipping, splitOffset, withOffset } from './page';
import { type Reading, readingsOf } from './readings';

const MAX_MATCHES = 2000;
/** However large the budget, more than this is a sign that the query is too wide. */
const MAX_SHOWN = 200;
const FIRST_OF_EACH_FILE = 5;
const MAX_TEXT_LENGTH = 200;
/** Words and names, and nothing of a pattern. */
const DESCRIPTION = /^[\p{L}\p{N}_.,'`?-]+(?: [\p{L}\p{N}_.,'`?-]+)+$/u;
const CLOSEST = 'No exact match. The closest code:\n';
const ROOM_FOR_RELATIONS = 1000;
const GENERATED = /(?:\.min\.\w+|\.map|[.-]lock(?:\.\w+)?|\.snap|\.svg)$/;

type Finding = SearchResult & { readonly reading: Reading };

const SEARCH_TEXT = {
  name: 'search_text',
  description: 'Find lines by text, regex or description.',
  parameters: z.object({ query: nameSchema, glob: z.string().optional() }),
};

export const searchText = readingTool(SEARCH_TEXT, async (args, context) => {
  const { budget } = context;
  const { text: glob, skip } = splitOffset(args.glob ?? '');
  const label = shorten(JSON.stringify(args.query), 80) + (glob === '' ? '' : ` in ${glob}`);
  const finding = await firstFinding(args.query, glob, context);
  if (typeof finding === 'string') {
    const room = budget - estimateTokens(CLOSEST);
    const closest =
      DESCRIPTION.test(args.query) && (await closestTo(args.query, glob, { ...context, budget: room }));
    return closest
      ? { label, ...closest, content: CLOSEST + closest.content }
      : { label, content: shortenToFit(finding, budget) };
  }
  const isName = skip === 0 && budget >= ROOM_FOR_RELATIONS && /^\w+$/.test(args.query);
  const relations = isName ? await relationsOf(args.query, finding.matches, context) : '';

  const rest = skipping(byPriority(finding.matches), skip);
  const first = (count: number): Match[] => rest.slice(0, count).sort(byPlace);
  const row = ({ path, line, text }: Match): string =>
    `${path}:${numberLines([partWith(text.trim(), finding.reading)], line)}`;
  const notice = (count: number): string => {
    if (count === rest.length)
      return finding.truncated ? '[More matches were cut. Narrow the query or the glob.]' : '';
    const next = withOffset(glob, skip + count);
    const more = counted(rest.length - count, 'more match', 'more matches');
    const call = {
      tool: SEARCH_TEXT.name,
      args: { query: args.query, glob: next },
      change: `glob "${next}"`,
    };
    return cutNotice(`${finding.truncated ? 'Over ' : ''}${more} cut`, call, budget);
  };
  const body = (count: number): string =>
    joinLines(finding.reading.remark ?? '', relations, ...first(count).map(row));
  const { content, shown } = page({ count: Math.min(rest.length, MAX_SHOWN), body, notice }, budget);
  return {
    label,
    content,
    evidence: first(shown).map(({ path, line, text }) => ({
      path,
      startLine: line,
      endLine: line,
      ...cutLines(text.trim().length > MAX_TEXT_LENGTH ? [line] : []),
    })),
  };
});

/** The matches of the first reading that has any, or else what to tell the model. */
async function firstFinding(query: string, glob: string, context: ToolContext): Promise<Finding | string> {
  const { workspace, signal } = context;
  let badRegex = false;
  for (const reading of readingsOf(query)) {
    try {
      const result = await workspace.search({ ...reading, glob, maxMatches: MAX_MATCHES, signal });
      if (result.matches.length > 0) return { ...result, reading };
    } catch (error) {
      if (!reading.regex || failureOf(error).code !== 'bad_query') throw error;
      badRegex = true;
    }
  }
  if (glob !== '' && (await workspace.files(glob)).length === 0) return noFileMatches(workspace, glob);
  const wider = glob === '' ? '' : ', or leave out the glob';
  return badRegex
    ? `No matches as text, and it is not a regex that ripgrep takes. Try a shorter text${wider}.`
    : `No matches. Try one word or a part of a name${wider}.`;
}

/** When not all can be shown, a few matches from each file say more than all those of the first. */
function byPriority(matches: readonly Match[]): Match[] {
  const isLate = (match: Match, index: number): boolean =>
    matches[index - FIRST_OF_EACH_FILE]?.path === match.path;
  return matches
    .map((match, index) => ({ match, rank: GENERATED.test(match.path) ? 2 : Number(isLate(match, index)) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ match }) => match);
}

/** Of a long line, the part with the match. A regex is placed by its longest word, never run here. */
function partWith(text: string, { patterns, regex }: Reading): string {
  if (text.length <= MAX_TEXT_LENGTH) return text;
  const needles = regex ? patterns.flatMap((pattern) => pattern.split(/\\.|\W/)) : [...patterns];
  const lower = text.toLowerCase();
  const places = needles
    .sort((a, b) => b.length - a.length)
    .map((needle) => lower.indexOf(needle.toLowerCase()));
  const place = places.find((index) => index >= 0) ?? 0;
  if (place < MAX_TEXT_LENGTH / 2) return shorten(text, MAX_TEXT_LENGTH);
  return `…${shorten(text.slice(place - MAX_TEXT_LENGTH / 4).replace(/^[\uDC00-\uDFFF]/, ''), MAX_TEXT_LENGTH)}`;
}
