import type { Mode } from '../../policy/modes';
import { formatOf } from '../outline';

interface Role {
  readonly path: RegExp;
  /** How much a match there counts, against 1 for source code. */
  readonly standing: number;
  /** A prompt that asks for such files turns the order round. */
  readonly wanted?: RegExp;
}

const BUILT =
  /(?:^|\/)(?:dist|build|out|esm?\d*|cjs|umd|bundles?)\/|[.-](?:esm|umd|cjs|bundle|production|development)\./;

const TEST =
  /(?:^|\/)(?:tests?|__tests__|specs?|fixtures?|testdata)\/|[._-](?:test|spec)s?\.\w+$|(?:^|\/)tests?[_.-][^/]*$/;

/** The first role that fits a path decides. */
const ROLES: readonly Role[] = [
  {
    path: /[.-]min\.\w+$|\.(?:map|svg|snap|lock|tsbuildinfo)$|-lock\.(?:json|yaml)$|(?:^|\/)node_modules\//,
    standing: 0,
  },
  {
    path: /(?:^|\/)(?:change(?:s|log)|history|news|release[\w-]*|migration[\w-]*)(?:\.(?:md|rst|txt))?$/i,
    standing: 0.4,
    wanted:
      /\b(?:changelog|release[ds]?|history|migrat\w+|(?:which|what|since|in) version|(?<!to )v?\d+\.\d+\.\d+)\b/i,
  },
  {
    path: /(?:^|\/)(?:licen[sc]e|copying|notice)[\w.-]*$/i,
    standing: 0.4,
    wanted: /\b(?:licen[sc]|copyright (?:holder|owner|year))/i,
  },
  {
    path: TEST,
    standing: 0.55,
    wanted:
      /\b(?:(?<!run )(?:which|what|any|a|the|unit) tests?|tested|tests? (?:for|that|files?|cases?)|specs?)\b/i,
  },
  {
    path: /\.d\.[cm]?ts$|\.pyi$|\.flow$/,
    standing: 0.6,
    wanted: /\b(?:typings?|typescript|type (?:def|decl)\w+)\b/i,
  },
  {
    path: /(?:^|\/)(?:examples?|samples?|demos?|bench(?:marks?)?)\//,
    standing: 0.55,
    wanted: /\b(?:examples?|samples?|demos?|benchmarks?)\b/i,
  },
  {
    path: /^(?:package\.json|pyproject\.toml|Cargo\.toml|go\.mod)$/,
    standing: 0.9,
    wanted:
      /\b(?:dependenc\w+|scripts?|entry point|bump|(?:I|to) (?:run|build|lint)|(?:node|python|package)\S* versions?|versions? of)\b/i,
  },
  { path: /^(?:src|lib)\/(?!.*(?:rc\.|config|default|setting)).*\.json$/, standing: 0.7 },
  {
    path: /(?:^|\/)(?:vendor|third[_-]party)\/|readme[._-][a-z]{2}(?:[_-]\w\w)?\.md$|\.(?:html|css|\d)$/i,
    standing: 0.6,
  },
];

const ASKS_FOR_CODE =
  /\b(?:where|(?:which|what) (?:file|function|method|class|module)|implement\w*|code|fix|add|change|rename)\b/i;
const ASKS_FOR_PROSE =
  /\b(?:readme|docs?|document\w+|guide\w*|polic(?:y|ies)|rules?|conventions?|contribut\w+|according|recommend\w*|should I|do I|can I)\b/i;
const ASKS_TO_WRITE_OTHER =
  /^\W*(?:please )?(?:document\b|(?:add|write|update|bump|fix|remove|change)\b(?: \S+){0,4} (?:(?<!failing )tests? (?:for|that|case)|readme|docs|documentation|changelog|examples?|typings|scripts?|dependency|version to)\b)/i;
const BESIDE_CODE = 0.7;
const WANTED = 1.25;
export const COPY_STANDING = 0.45;

/** How much a match in each file counts for this prompt: source above its tests, typings and copies. */
export function standingFor(prompt: string, mode: Mode = 'ask'): (path: string) => number {
  // A request for a change speaks of versions, rules and tests without asking for such files.
  const onlyCode = mode !== 'ask' && !ASKS_TO_WRITE_OTHER.test(prompt);
  const roles = ROLES.map((role) => {
    if (onlyCode) return { ...role, standing: role.standing * BESIDE_CODE };
    return role.wanted?.test(prompt) ? { ...role, standing: WANTED } : role;
  });
  const asked = ASKS_FOR_PROSE.test(prompt) ? WANTED : ASKS_FOR_CODE.test(prompt) ? 0.65 : 0.8;
  const prose = onlyCode ? 0.65 * BESIDE_CODE : asked;
  return (path) =>
    roles.find((role) => role.path.test(path))?.standing ?? (formatOf(path) === 'prose' ? prose : 1);
}

export function isTest(path: string): boolean {
  return TEST.test(path);
}

/** Not a test, an example, typings or a document. */
export function isProductCode(path: string): boolean {
  return formatOf(path) === 'code' && !ROLES.some((role) => role.path.test(path));
}

/** Looks like the output of a build. */
export function isBuilt(path: string): boolean {
  return BUILT.test(path) && !/(?:^|\/)src\//.test(path);
}

/** Tells which of `paths` are copies of others. Built code is no copy where a package ships nothing else. */
export function copyTest(paths: readonly string[]): (path: string) => boolean {
  const hasSource = paths.some(
    (path) => /^(?:src|source|lib|packages)\/.*(?<!\.d)\.\w+$/.test(path) && !isBuilt(path),
  );
  const compilesToLib = paths.some((path) => /^(?:src|source)\/.*\.[jt]sx?$/.test(path));
  return (path) => (hasSource && isBuilt(path)) || (compilesToLib && /^lib\/.*\.[cm]?js$/.test(path));
}
