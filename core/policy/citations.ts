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

/** A review's points, split into those at a line that the model was shown and those that are not. */
export function findingsIn(
  answer: string,
  evidence: readonly Evidence[],
): { real: Finding[]; unfounded: string[] } {
  const real: Finding[] = [];
  const unfounded: string[] = [];
  for (const point of answer.split(/\n(?=\s*\n|(?:[-*•]|\d+[.)]|#+) |[`*]*[\w./-]+:\d)/)) {
    const { path: cited, line } = citationsIn(point).find((citation) => citation.line !== undefined) ?? {};
    if (cited === undefined || line === undefined) continue;
    // Of a path with spaces, only the last word is read as the citation.
    const shown = evidence.find(
      ({ path, startLine, endLine }) =>
        `/${path}`.replaceAll(' ', '/').endsWith(`/${cited}`) && startLine <= line && line <= endLine,
    );
    if (shown)
      real.push({ path: shown.path, line, text: point.trim().replace(/^(?:[-*•]|\d+[.)]|#+) /, '') });
    else unfounded.push(`${cited}:${line}`);
  }
  return { real, unfounded };
}
