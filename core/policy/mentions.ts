/** The files, folders and symbols that a piece of prose names, whatever it says of them. */
import { type Citation, citationsIn, FILE, SOURCE } from './citations';

export interface Mentions {
  /** A folder's path ends in a slash. */
  readonly places: readonly Omit<Citation, 'offset'>[];
  readonly symbols: readonly string[];
}

const FILE_NAME = new RegExp(
  String.raw`(?<![\w$./\\@*-])[A-Za-z_][\w.-]*\.(?:${SOURCE})(?![\w(/:]|\.\w)`,
  'g',
);
const FOLDER = /\bin (?:the )?`(?:\.\/)?(\w[\w-]*(?:\/[\w-]+)*)(?:\/`|` (?:folder|directory)\b)/g;
const DEFINED_AT = /\b(?:defined|declared) (?:on|at) line (\d+)/;
const ADDRESS = /^[\w.-]+\.(?:com|org|net|io|dev)\//;
const PRODUCT =
  /^[A-Z]\w*\.js$|(?:^|^[A-Z][\w.]*\/)(?:[Nn](?:ode|ext|uxt)|[Vv]ue|[Rr]eact|[Ee]xpress|three|d3|chart|moment)\.js$/;

const QUOTED = /`([\w$]+(?:\.[\w$]+)*)(\([^`]*\))?`/g;
const BARE =
  /(?<![\w$./\\@-])((?:[a-z]{2,}[A-Z][a-z]|_?[a-z]+_[a-z]|[A-Z]{2,}_[A-Z])[\w$]*)(?![\w$/-]|\.\w)/g;
const CODE_LIKE = /[a-z][A-Z]|\w_\w|\w\.\w/;
const PLACEHOLDER = /^(?:foo|my|your|hello)[A-Z_]/;
const KIND = '(?:function|method|class|variable|constant|option|helper)';
const CALLED = new RegExp(
  `\\b${KIND} (?:is |called |named )?\`([\\w$]+)\`|\`([\\w$]+)\` (?:${KIND}|is defined)\\b`,
  'gi',
);
const PLATFORM = new Set([
  ...`Array Object String Number Math JSON Promise Map Set Date RegExp Error Symbol Reflect Intl Buffer URL console process
  module require document window fs path os http https crypto util url stream sys re json itertools functools collections subprocess
  structuredClone setTimeout setInterval setImmediate queueMicrotask parseInt parseFloat isNaN encodeURIComponent
  decodeURIComponent TypeError RangeError SyntaxError ReferenceError ValueError KeyError IndexError AssertionError
  AttributeError ZeroDivisionError AbortController isinstance len undefined null async None
  readline child_process zlib createReadStream createWriteStream clearTimeout clearInterval requestAnimationFrame
  NaN node_modules NODE_ENV macOS camelCase snake_case`.split(/\s+/),
  ...[String, Array, Object, Number, Promise, Date].flatMap((type) =>
    [type, type.prototype].flatMap((owner) => Object.getOwnPropertyNames(owner)),
  ),
]);

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]`;
const SCRIPT_CHANGE = new RegExp(String.raw`(?<=${UNSPACED})(?=\w)|(?<=\w)(?=${UNSPACED})`, 'gu');

/** The same words, with every way to cite a line as `path:line`, and no emphasis. */
export function plainly(text: string): string {
  return (
    text
      .replaceAll('**', '')
      .replace(SCRIPT_CHANGE, ' ')
      .replace(/\bLine(?=s? \d)/g, 'line')
      .replace(/#L(?=\d)/g, ':')
      .replace(/(?<=\.\w{1,8}`?)(?: \(L|\s{1,3}(?:[-*] )?Lines?: )(?=\d)/g, ' line ')
      .replace(/(?<=\.\w{1,8})`?,? \(?lines (?=\d+[-–]\d)/g, ':')
      // A range may count the empty line after the last.
      .replace(
        /(?<=\.\w{1,8}):(\d{1,7})[-–]L?(\d{1,7})/g,
        (_all, from: string, to: string) => `:${Math.max(Number(from), Number(to) - 1)}`,
      )
      .replace(/\blines? (\d+) (?:of|in) `?([\w./-]{1,200}\.[a-z]+)\b`?/g, '$2:$1')
  );
}

export function mentionsIn(clause: string): Mentions {
  // What has a space in it is a command, an expression or a value.
  const prose = clause.replace(/`[^`]*`|"[^"]*"/g, (span) => (/[ (]/.test(span) ? '' : span));
  const definedAt = DEFINED_AT.exec(prose)?.[1];
  const cited = citationsIn(prose).map(({ path, line }, _, all) => ({
    path,
    line: line ?? (definedAt && all.length === 1 ? Number(definedAt) : undefined),
  }));
  const named = [...prose.matchAll(FILE_NAME)]
    .map(([path]) => ({ path, line: undefined }))
    .filter(({ path }) => !cited.some((place) => place.path === path));
  const files = [...cited, ...named].filter(({ path }) => FILE.test(path));
  return {
    places: [
      ...files.filter(({ path, line }) => !ADDRESS.test(path) && (line !== undefined || !PRODUCT.test(path))),
      ...(files.length > 0 ? [] : foldersIn(prose)),
    ],
    symbols: symbolsIn(clause).filter((name) => !files.some(({ path }) => path.includes(name))),
  };
}

/** Only where something is said to be in one, and no file says more exactly where. */
function foldersIn(prose: string): Mentions['places'] {
  return [...prose.matchAll(FOLDER)]
    .filter(([, name = '']) => !PLATFORM.has(name))
    .map(([, name]) => ({ path: `${name}/`, line: undefined }));
}

function symbolsIn(clause: string): string[] {
  const called = [...clause.matchAll(CALLED)].map(([, after, before]) => after ?? before);
  const quoted = [...clause.matchAll(QUOTED)]
    .filter(([, name = '', call]) => call !== undefined || CODE_LIKE.test(name) || called.includes(name))
    .map(([, name = '']) => name);
  const bare = [...clause.replace(/`[^`]*`|"[^"]*"/g, '').matchAll(BARE)].map(([name]) => name);
  return [...new Set([...quoted, ...bare])].filter(
    (name) =>
      /^[A-Za-z_$]../.test(name) && !PLACEHOLDER.test(name) && !PLATFORM.has(name.split('.')[0] ?? ''),
  );
}
