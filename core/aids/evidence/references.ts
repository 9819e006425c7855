/** The paths, lines and names in a text. They are known by their spelling alone, whatever is said around them. */
import { withoutFences } from '../../base/fences';
import { hasKnownEnding } from '../../base/file-kinds';

export interface Citation {
  readonly path: string;
  readonly startLine: number;
  readonly endLine: number;
}

export interface References {
  readonly citations: readonly Citation[];
  /** Spelled as a host and its port, or any word and a number, may be: they cite a file only if there is one. */
  readonly ambiguous: readonly Citation[];
  /** Files without a line, and folders, which end in a slash. */
  readonly paths: readonly string[];
  readonly names: readonly string[];
}

const LONGEST_TEXT = 50_000;
const MOST_OF_A_KIND = 100;

const URL = /\b[a-z][a-z+]{1,20}:\/\/[^\s)>\]`]*/gi;
/** A letter of a script that sets no space around a path. */
export const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Thai}]`;
/** Where such prose meets a path: before a Latin word or `./`, and after a file's ending. */
const SEAM = new RegExp(
  String.raw`(\x60[^\x60\n]{1,300}\x60)|${UNSPACED}(?=[A-Za-z]|\.\.?/)|\.[A-Za-z]\w{0,7}(?=${UNSPACED})`,
  'gu',
);
const UNSPACED_TAIL = new RegExp(`${UNSPACED}.*`, 'u');
/** As in "a .js file", without the spaces. */
const BARE_ENDING = new RegExp(String.raw`^[^/]*${UNSPACED}\.\w+$`, 'u');
/** Markdown's `_italics_` and `__bold__`, but not `__init__.py`. */
const EMPHASIS =
  /(`[^`\n]{1,300}`)|(?<![\w/.])(_{1,3})(?=[^\s_])((?:(?!_\W|__).){1,300}?)(?<=\S)\2(?![\w/]|\.\w)/g;
const PATH_CHARACTER = String.raw`[\p{L}\p{M}\d_@./\\-]`;
const PATH = `(?<!${PATH_CHARACTER})${PATH_CHARACTER}{1,300}`;
const LINES = String.raw`(\d{1,9})(?:[-–]L?(\d{1,9}))?`;
/** No space follows a full-width colon, so a number after it may count what comes next, unless that is "line". */
const COLON = String.raw`(?::|：(?!\d+ ?(?!行)(?=\p{L})${UNSPACED}))`;
const PATH_THEN_LINES = new RegExp(
  String.raw`(${PATH})(?:(?:[\x60*]{0,3}(?:${COLON}L?|,? \(?(?:at |on )?[Ll]ines? )|#L)${LINES})?(\()?`,
  'gu',
);
const LINES_THEN_PATH = new RegExp(String.raw`\b[Ll]ines? ${LINES} (?:of|in) [\x60*]{0,3}(${PATH})`, 'gu');
/** The endings of files that are top-level domains too. */
const HOST = /^[a-z\d.-]+\.(?:cc|md|py|rs|sh)$/;
const CODE_SPAN = /`[^`\n]{1,300}`/g;
const IDENTIFIER = /(?<![\w$])[A-Za-z_$][\w$]{2,79}(?![\w$])/g;
/** Outside backticks: with an inner capital or underscore, a member, or called. */
const SPELLED_AS_CODE =
  /(?<![\w$])(?:[\w$]{0,40}(?:[a-z\d][A-Z][a-z]|[A-Z]{2}[a-z]{2}|[a-zA-Z\d]_[a-zA-Z\d])[\w$]{0,40}|[A-Za-z_$][\w$]{2,79}(?=\(\))|(?<=\w\w\.)[A-Za-z_][\w$]{2,79})/g;

/** Code blocks are left out: they hold examples and proposals as often as quotations. */
export function referencesIn(text: string): References {
  const citations: Citation[] = [];
  const ambiguous: Citation[] = [];
  const paths: string[] = [];
  const prose = withoutFences(text.slice(0, LONGEST_TEXT))
    .replace(URL, ' ')
    .replace(EMPHASIS, (_, code?: string, _mark?: string, inner?: string) => code ?? ` ${inner} `)
    .replace(SEAM, (before, code?: string) => code ?? `${before} `)
    .replace(LINES_THEN_PATH, (all, from: string, to: string | undefined, path: string) =>
      isFileName(trimmed(path)) ? `${trimmed(path)}:${from}-${to ?? from}` : all,
    );
  const rest = prose.replace(
    PATH_THEN_LINES,
    (all, written: string, from?: string, to?: string, call?: string, at: number = 0) => {
      const path = trimmed(written);
      if (from !== undefined) {
        const citation = {
          path,
          startLine: Number(from),
          endLine: Math.max(Number(from), Number(to ?? from)),
        };
        const isCertain = (isFileName(path) || /(?:^|\/)[A-Z][a-z]+file$/.test(path)) && !mayBeHost(citation);
        if (/\p{L}/u.test(path)) (isCertain ? citations : ambiguous).push(citation);
        if (isCertain) return ' ';
      }
      const named = isFileName(path) ? path : path.replace(UNSPACED_TAIL, '');
      const isPath = isFileName(path) || /^\.\/\w/.test(written) || /^[\w.@-]+(?:\/[\w.@-]+)*\/$/.test(named);
      const isCall = call !== undefined && from === undefined && !path.includes('/');
      if (!isPath || isCall || (BARE_ENDING.test(path) && prose[at - 1] !== '`')) return all;
      paths.push(named);
      return ' ';
    },
  );
  const names = [
    ...(rest.match(CODE_SPAN) ?? []).flatMap((span) => span.match(IDENTIFIER) ?? []),
    ...(rest.replace(CODE_SPAN, ' ').match(SPELLED_AS_CODE) ?? []).map((name) =>
      name.replace(/^_(.+)_$/, '$1'),
    ),
  ];
  const few = <Each>(all: Iterable<Each>): Each[] => [...all].slice(0, MOST_OF_A_KIND);
  return {
    citations: few(citations),
    ambiguous: few(ambiguous),
    paths: few(new Set(paths)),
    names: few(new Set(names)),
  };
}

/** Without the full stop after it, or the `./` before it. */
function trimmed(path: string): string {
  return path
    .replaceAll('\\', '/')
    .replace(/^\.\//, '')
    .replace(/[.-]+$/, '');
}

/** Without a folder, an unknown ending may be a member or a host: `server.listen`, `example.com:8080`. */
function isFileName(path: string): boolean {
  return /[^/.]\.[a-z][a-z\d]{0,7}$/i.test(path) && (hasKnownEnding(path) || /^[^.]*\w\//.test(path));
}

/** With the web's ports, or one that needs no privilege. */
function mayBeHost({ path, startLine, endLine }: Citation): boolean {
  return HOST.test(path) && startLine === endLine && (startLine >= 1024 || [80, 443].includes(startLine));
}

export function describeCitation({ path, startLine, endLine }: Citation): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
}
