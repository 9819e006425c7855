/** What an answer says is so. Where the words leave doubt, nothing is claimed: a false alarm costs a good answer. */
import { type Citation, citationsIn } from './citations';

const EDITED =
  '(?:changed|fixed|added|updated|edited|renamed|removed|deleted|created|implemented|modified|replaced)';
const CLAIM = new RegExp(
  `\\b(?:I(?: have|['’]ve)?(?: now| just)?|(?:has|have) (?:now )?been) ${EDITED}\\b`,
  'i',
);

/** Whether an answer says, in English, that a change was made. */
export function claimsEdit(answer: string): boolean {
  return CLAIM.test(answer);
}

/** One sentence's claims on the repository. */
export interface Claim {
  readonly places: readonly Omit<Citation, 'offset'>[];
  readonly symbols: readonly string[];
  /** It says that a symbol is defined at its place. */
  readonly locates: boolean;
}

const LONGEST_ANSWER = 50_000;
const CODE_BLOCK = /^ *(```|~~~)[^]*?(?:^ *\1|$(?![^]))/gm;
const SENTENCE_END = /(?<=[.!?;])\s+|(?<=[。！？])|\n/;
const CLAUSE_END = /,? \b(?:but|however|instead|although|while|whereas)\b/i;

const DENIES =
  /\b(?:(?:does|do|did)(?: not|n['’]t) (?:\w+ ){0,3}(?:exist|have|contain|define|include|find|see|appear|occur|use)|(?:is|are|was|were)(?: not|n['’]t) (?:\w+ )?(?:defined|found|present|implemented|in|part|there|an?|any|used|available)|(?:could|can) ?(?:not|n['’]t|['’]t) (?:be )?(?:find|found|locate|see)|there (?:is|are|['’]s) no|(?:has|have|found|find|contains|defines) no|no such|nowhere|not found|missing|non-?existent|never|neither|deleted|removed|nicht|keine?n?|aucune?|pas|não|non|niet|ningun[ao]?|no (?:existe|hay|se))\b|^\W*no (?![,.])|не[т ]|[不没沒][存有]|ありません|ない|없/i;
const PROPOSES =
  /\(new\)|\b(?:new (?:file|module|function|method|class|helper|option|test)|could|would|should|might|you (?:can|may|need)|suggest\w*|recommend\w*|propose\w*|consider|perhaps|for (?:example|instance)|e\.g|such as|similar to|like|equivalent|(?:re)?name it|call it)\b|(?:^\W*(?:\d+\W+)?|[:,] |\b(?:to|and|then|will|and then|I['’]ll) )(?:create|add|write|introduce|extract|move|rename|put|use|try|implement|define|save)\b/i;
const OUTSIDE =
  /\b(?:built-?in|standard library|stdlib|third-party|external|dependency|browser|framework|API|(?:Node(?:\.js)?|JavaScript|TypeScript|Python|React|lodash)(?:['’]s)?|from the \S+ (?:package|library|module)|library['’]s)\b/i;
const LOCATES = /\b(?:defined|declared|implemented|located|lives|(?:is|are|found) (?:in|at))\b/i;

const QUOTED = /`([\w$]+(?:\.[\w$]+)*)(\([^`]*\))?`/g;
const BARE = /(?<![\w$./\\@-])((?:[a-z]+[A-Z][a-z]|_?[a-z]+_[a-z])[\w$]*)(?![\w$/-]|\.\w)/g;
const CODE_LIKE = /[a-z][A-Z]|\w_\w|\w\.\w/;
const CALLED = /\b(?:function|method|class|variable|constant|option|helper)\b/i;
const FILE_NAME =
  /(?<![\w$./\\@*-])[a-z_][\w.-]*\.(?:[cm]?[jt]sx?|py|go|rs|java|rb|php|cs|cpp|md|ya?ml|toml)(?![\w(/:]|\.\w)/g;
const PRODUCT = /^(?:node|vue|next|nuxt|react|express|three|d3|chart|moment)\.js$/;
const PLATFORM = new Set(
  `Array Object String Number Math JSON Promise Map Set Date RegExp Error Symbol Reflect Intl Buffer URL console process
  document window fs path os http https crypto util url stream sys re json itertools functools collections subprocess
  structuredClone setTimeout setInterval setImmediate queueMicrotask parseInt parseFloat isNaN encodeURIComponent
  decodeURIComponent TypeError RangeError SyntaxError ReferenceError ValueError KeyError IndexError AssertionError
  NaN node_modules macOS iOS camelCase snake_case`.split(/\s+/),
);

/** The places and symbols that an answer says are there: not those that it denies, proposes or credits to a library. */
export function claimsIn(answer: string): Claim[] {
  const clauses = answer
    .slice(0, LONGEST_ANSWER)
    .replace(CODE_BLOCK, '')
    .split(SENTENCE_END)
    .flatMap((sentence) => sentence.split(CLAUSE_END))
    .map((text) => ({ text, ...mentionsIn(text) }));
  // Said once, it holds for the whole answer: "Add `retry`. `retry` takes a count."
  const excused = new Set(
    clauses.flatMap(({ text, places, symbols }) => {
      if (DENIES.test(text) || PROPOSES.test(text)) return [...places.map(({ path }) => path), ...symbols];
      return OUTSIDE.test(text) ? symbols : [];
    }),
  );
  return clauses
    .map(({ text, places, symbols }) => ({
      // A line number is a claim whatever is said around it: "a.js:9 should check for null".
      places: places.filter(({ path, line }) => line !== undefined || !excused.has(path)),
      symbols: symbols.filter((name) => !excused.has(name)),
      locates: LOCATES.test(text),
    }))
    .filter(({ places, symbols }) => places.length + symbols.length > 0);
}

/** Whether an answer opens by saying that something is not there. */
export function denies(answer: string): boolean {
  return DENIES.test(answer.slice(0, 300));
}

/** Whether an answer says what this repository is, has or does. */
export function speaksOfRepository(answer: string): boolean {
  return /\b(?:this|the|your) (?:repo(?:sitory)?|project|code ?base) (?:is|has|uses|contains|defines|does|implements)\b/i.test(
    answer,
  );
}

function mentionsIn(clause: string): Omit<Claim, 'locates'> {
  const cited = citationsIn(clause).map(({ path, line }) => ({ path, line }));
  const named = [...clause.matchAll(FILE_NAME)]
    .map(([path]) => ({ path }))
    .filter(({ path }) => !PRODUCT.test(path) && !cited.some((place) => place.path === path));
  const places = [...cited, ...named];
  return {
    places,
    symbols: symbolsIn(clause).filter((name) => !places.some(({ path }) => path.includes(name))),
  };
}

function symbolsIn(clause: string): string[] {
  const quoted = [...clause.matchAll(QUOTED)]
    .filter(([, name = '', call]) => call !== undefined || CODE_LIKE.test(name) || CALLED.test(clause))
    .map(([, name = '']) => name);
  const bare = [...clause.replace(/`[^`]*`|"[^"]*"/g, '').matchAll(BARE)].map(([name]) => name);
  return [...new Set([...quoted, ...bare])].filter(
    (name) => /^[A-Za-z_$]../.test(name) && !PLATFORM.has(name.split('.')[0] ?? ''),
  );
}

const SHOWN = String.raw`(?:excerpts?|passages?|snippets?|(?:provided|given) (?:code|context|text|information))`;
const IGNORANCE = new RegExp(
  [
    String.raw`\b${SHOWN}(?: \w+){0,2} (?:do|does)(?: not|n't) (?:contain|include|mention|provide|say|show|specify)`,
    String.raw`(?:\b(?:not|no|cannot)|n't)\b[^.,]{0,60} (?:in|from) the (?:\w+ ){0,2}${SHOWN}`,
    String.raw`\benough information|\bI (?:don't|do not) know`,
  ].join('|'),
  'i',
);

/** Whether a model that had only the excerpts says that they were not enough. "It does not exist" is an answer. */
export function admitsIgnorance(answer: string): boolean {
  const opening = answer.slice(0, 300);
  return IGNORANCE.test(opening) && !/not exist/i.test(opening);
}
