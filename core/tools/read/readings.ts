import { withoutCjkSpaces } from '../../base/look-alikes';
import { escapeRegExp } from '../../base/text';
import type { SearchQuery } from '../../workspace/ports';

/** One way to take a query. */
export interface Reading extends Pick<SearchQuery, 'patterns' | 'regex' | 'ignoreCase'> {
  /** Tells the model that the matches are not quite what it asked for. */
  readonly remark?: string;
}

/** Rare in source code and common in patterns. */
const SURELY_REGEX = /\\[bdsw.(]|\.[*+]|^\^|\w\|\w/;
/** As a pattern, `a || b` would match every line. */
const EMPTY_BRANCH = /^\||(?<!\\)\|(?:\||$)/;
const WRAPPED = /^(?:(["'`])(.+)\1|\/(.+)\/[gimsu]*)$/;

/** What a query may mean, most likely first. A model never says whether it wrote text or a regex. */
export function readingsOf(query: string): Reading[] {
  const lines = query.split(/[\r\n]+/).filter((line) => line.trim() !== '');
  if (lines.length > 1) {
    const longest = lines.map((line) => line.trim()).reduce((a, b) => (b.length > a.length ? b : a));
    return [{ patterns: [longest], remark: 'Searches go line by line. Matches of the longest line:' }];
  }
  // A regex's \b that was not escaped for JSON arrives as a backspace.
  const text = (lines[0] ?? query).replaceAll('\b', '\\b');
  const wrapped = WRAPPED.exec(text);
  const bare = wrapped?.[2] ?? wrapped?.[3] ?? text.trim();
  const exact = bare === text || bare === '' ? exactReadings(text) : [text, bare].flatMap(exactReadings);
  const remark = 'No exact match. In another letter case:';
  const unspaced = withoutCjkSpaces(bare);
  return [
    ...exact,
    ...exact.map((reading) => ({ ...reading, ignoreCase: true, remark })),
    ...(unspaced === bare ? [] : [{ patterns: [unspaced], remark: 'No exact match. Without the spaces:' }]),
  ];
}

function exactReadings(text: string): Reading[] {
  const literal = { patterns: [text] };
  const escaped = escapeRegExp(text);
  if (escaped === text || EMPTY_BRANCH.test(text)) return [literal];
  const regex = { patterns: [text, escaped], regex: true };
  const readings = SURELY_REGEX.test(text) ? [regex, literal] : [literal, regex];
  // `slugify(|truncate(` is no valid regex, but its meaning is plain.
  const branches = text.split(/\\?\|/);
  return branches.length > 1 && !branches.includes('') ? [...readings, { patterns: branches }] : readings;
}
