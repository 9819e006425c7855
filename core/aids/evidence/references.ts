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
  /** Files without a line, and folders, which end in a slash. */
  readonly paths: readonly string[];
  readonly names: readonly string[];
}

const LONGEST_TEXT = 50_000;
const MOST_OF_A_KIND = 100;

const URL = /\b[a-z][a-z+]{1,20}:\/\/[^\s)>\]`]*/gi;
/** Other scripts set no space around a path, so it ends where they begin. */
const PATH = String.raw`(?<![\w@./\\-])[\w@./\\\u00c0-\u024f-]{1,300}`;
const LINES = String.raw`(\d{1,9})(?:[-–]L?(\d{1,9}))?`;
const PATH_THEN_LINES = new RegExp(
  String.raw`(${PATH})(?:(?::L?|#L|[\`*]{0,3},? \(?(?:at |on )?[Ll]ines? )${LINES})?(\()?`,
  'g',
);
const LINES_THEN_PATH = new RegExp(String.raw`\b[Ll]ines? ${LINES} (?:of|in) [\`*]{0,3}(${PATH})`, 'g');
const CODE_SPAN = /`[^`\n]{1,300}`/g;
const IDENTIFIER = /(?<![\w$])[A-Za-z_$][\w$]{2,79}(?![\w$])/g;
/** Outside backticks: with an inner capital or underscore, a member, or called. */
const SPELLED_AS_CODE =
  /(?<![\w$])(?:[\w$]{0,40}(?:[a-z\d][A-Z][a-z]|[A-Z]{2}[a-z]{2}|[a-zA-Z\d]_[a-zA-Z\d])[\w$]{0,40}|[A-Za-z_$][\w$]{2,79}(?=\(\))|(?<=\w\w\.)[A-Za-z_][\w$]{2,79})/g;

/** Code blocks are left out: they hold examples and proposals as often as quotations. */
export function referencesIn(text: string): References {
  const citations: Citation[] = [];
  const paths: string[] = [];
  const prose = withoutFences(text.slice(0, LONGEST_TEXT))
    .replace(URL, ' ')
    .replace(LINES_THEN_PATH, (all, from: string, to: string | undefined, path: string) =>
      isFileName(trimmed(path)) ? `${trimmed(path)}:${from}-${to ?? from}` : all,
    );
  const rest = prose.replace(
    PATH_THEN_LINES,
    (all, written: string, from: string | undefined, to: string | undefined, call: string | undefined) => {
      const path = trimmed(written);
      const isPath = isFileName(path) || /^\.\/\w/.test(written) || /^[\w.@-]+(?:\/[\w.@-]+)*\/$/.test(path);
      if (!isPath || (call !== undefined && from === undefined && !path.includes('/'))) return all;
      if (from === undefined || !isFileName(path)) paths.push(path);
      else
        citations.push({
          path,
          startLine: Number(from),
          endLine: Math.max(Number(from), Number(to ?? from)),
        });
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
  return { citations: few(citations), paths: few(new Set(paths)), names: few(new Set(names)) };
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

export function describeCitation({ path, startLine, endLine }: Citation): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
}
