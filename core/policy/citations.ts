import type { Evidence } from '../context/item';

export interface Citation {
  readonly path: string;
  readonly line?: number;
  /** Where it stands in the text. */
  readonly offset: number;
}

const WORD = /[\p{L}\p{N}_@./\\-]+(?::\d+|`?,? \(?(?:at |on )?lines? \d+)?/gu;
const PLACE = /^(?:\.\/)?([^:`, ]*\.[a-z][a-z\d]{0,7})\.*(?:\D+(\d+))?$/i;

/** The files that a text names: a path with a folder, or any file name with a line. */
export function citationsIn(text: string): Citation[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index: offset }) => {
    const [, written, line] = (word.length < 300 && PLACE.exec(word)) || [];
    const path = written?.replaceAll('\\', '/');
    if (path === undefined || path.startsWith('/')) return [];
    if (line !== undefined) return [{ path, line: Number(line), offset }];
    return path.includes('/') ? [{ path, offset }] : [];
  });
}

export interface Finding {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}

const NEXT_POINT = /\n(?=\s*\n|(?:[-*•]|\d+[.)]|#+) |[`*]*(?:[\w./-]+:|Lines? )\d)/;
const BARE_LINE = /\blines?:? (\d+)/i;

/** A review's points, split into those at a line that the model was shown and those that are not. */
export function findingsIn(
  answer: string,
  evidence: readonly Evidence[],
): { real: Finding[]; unfounded: string[] } {
  const real: Finding[] = [];
  const unfounded: string[] = [];
  let file: string | undefined;
  for (const point of answer.split(NEXT_POINT)) {
    const citations = citationsIn(point);
    const cited = citations.find(({ line }) => line !== undefined);
    // A point may give only a line, under a heading that names the file, or with no file at all.
    file = (cited ?? citations[0])?.path ?? evidence.find(({ path }) => point.includes(path))?.path ?? file;
    const line = cited?.line ?? Number(BARE_LINE.exec(point)?.[1]);
    if (Number.isNaN(line)) continue;
    const [path, ...others] = filesShownAt(line, file, evidence);
    if (path !== undefined && (file !== undefined || others.length === 0))
      real.push({ path, line, text: point.trim().replace(/^(?:[-*•]|\d+[.)]|#+) /, '') });
    else if (cited) unfounded.push(`${cited.path}:${line}`);
  }
  return { real, unfounded };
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
