/** Log format 1 stored no findings: they were read out of the answer's prose. */
import { hasKnownEnding } from '../../base/file-kinds';
import type { Evidence } from '../../context/item';

interface Citation {
  readonly path: string;
  readonly line?: number;
  /** Where it stands in the text. */
  readonly offset: number;
}

const LONGEST_PLACE = 300;
const WORD = /[\p{L}\p{N}_@./\\-]+(?::\d+|`?,? \(?(?:at |on )?lines? \d+)?/gu;
const PLACE = /^(?:\.\/)?([^:`, ]*\.[a-z][a-z\d]{0,7})\.*(?:\D+(\d+))?$/i;

/** The files that a text names: a path with a folder, or any file name with a line. */
function citationsIn(text: string): Citation[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index: offset }) => {
    const [, written, line] = (word.length < LONGEST_PLACE && PLACE.exec(word)) || [];
    const path = written?.replaceAll('\\', '/');
    if (path === undefined || path.startsWith('/')) return [];
    if (line !== undefined) return [{ path, line: Number(line), offset }];
    return path.includes('/') ? [{ path, offset }] : [];
  });
}

interface Finding {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}

const NEXT_POINT = /\n(?=[ \t\r]*\n|(?:[-*•]|\d+[.)]|#+) |[`*]*(?:[\w./-]+:|Lines? )\d)/;
/** A line with no file before it, where a point opens. In running text it is no finding. */
const BARE_LINE = /^\s{0,8}(?:(?:[-*•]|\d+[.)]|#+) .{0,100}?|\W{0,4})\blines?:? (\d+)(?: (?:of|in) \S+)?/i;
const HEADING = /^\s{0,8}(?:#.*|\S+|\*\*.*\*\*:?|.*:)(?=\n|$)/;

/** A review's points that are at a line which the model was shown. */
export function findingsIn(answer: string, evidence: readonly Evidence[]): Finding[] {
  const real: Finding[] = [];
  let file: string | undefined;
  for (const point of answer.split(NEXT_POINT)) {
    const cited = citationsIn(point).find(({ line }) => line !== undefined);
    const [opening = '', bare] = BARE_LINE.exec(point) ?? HEADING.exec(point) ?? [];
    file = cited?.path ?? fileIn(opening) ?? file;
    const line = cited?.line ?? Number(bare);
    if (Number.isNaN(line)) continue;
    const [path, ...others] = filesShownAt(line, file, evidence);
    if (path !== undefined && (file !== undefined || others.length === 0))
      real.push({ path, line, text: point.trim().replace(/^(?:[-*•]|\d+[.)]|#+) /, '') });
  }
  return real;
}

function fileIn(opening: string): string | undefined {
  const words = opening.slice(0, LONGEST_PLACE).match(WORD) ?? [];
  return words.map((word) => PLACE.exec(word)?.[1]).find((path) => path && hasKnownEnding(path));
}

function filesShownAt(line: number, name: string | undefined, evidence: readonly Evidence[]): Set<string> {
  // Of a path with spaces, only the last word is read as the citation.
  const isMeant = (path: string): boolean =>
    name === undefined || name === path || `/${path}`.replaceAll(' ', '/').endsWith(`/${name}`);
  const shown = evidence.filter(
    ({ path, startLine, endLine }) => startLine <= line && line <= endLine && isMeant(path),
  );
  return new Set(shown.map(({ path }) => path));
}
