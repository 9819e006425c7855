import { isFiller, isVague, stem, synonymsOf, wordsOf } from './english';
import { cognateRoot, glossed, isForeign } from './languages';

/** Terms are bits of a 32-bit mask. */
const MAX_TERMS = 24;
const MAX_PROMPT_LENGTH = 4000;
const MAX_TERM_LENGTH = 80;
const MAX_INHERITED_NAMES = 2;
const FEW_WORDS = 3;

const TOKEN =
  /`[^`\n]{1,80}`|(?:--)?[\w\u00c0-\u1fff$@./\\][\w\u00c0-\u1fff$@./\\-]*(?::\d+)?(?:\((?!s\)))?/g;
const PATH =
  /[/\\]|^\.[a-z]|\.(?:[cm]?[jt]sx?|py|go|rs|java|cs|cc?|cpp|h|rb|php|sh|md|rst|txt|json|ya?ml|toml|ini|cfg|css|html|gypi?)(?::\d+)?$/i;
const CODE_LIKE = /^`|^--|\($|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w_|_\w/;
/** Spelled like code, but only the name of a product. */
const BRAND =
  /^(?:(?:Java|Type|Coffee)Script|Git(?:Hub|Lab)|macOS|iOS|PowerShell|OAuth|IPv\d|[A-Z][a-z]+[A-Z]{2,}|[A-Z]{2}[a-z]+|[A-Z]+s|[A-Z]\w+\.js|node\.js)$/;
const PIECE = /\d+(?:\.\d+)+|[\w\u00c0-\u1fff]+(?:-[\w\u00c0-\u1fff]+)*/g;
const PHRASAL_VERB = /\b([a-z]{3,12}) (out|up|back|off|point)\b/g;
const QUOTATION = /(?<!\w)["'“`]([^"'”`\n]{5,200})["'”`](?!\w)/g;
const PHRASE = /[a-z]{1,20}(?: [a-z]{1,20}){1,4}/i;
/** What code calls the quantity or the case that a question asks about. */
const MEASURES: readonly (readonly [RegExp, string, ...string[]])[] = [
  [
    /\bhow (?:many(?! (?:milli)?seconds| ms| minutes)|much|big|large|deep)|\bat most\b/i,
    'max',
    'maximum',
    'limit',
  ],
  [/\bhow long\b/i, 'timeout', 'delay', 'duration', 'ttl', 'length'],
  [/\bhow (?:big|large)\b/i, 'size', 'length', 'byte'],
  [/\bhow often\b/i, 'interval', 'frequency'],
  [/^what\b.*\b(?:called|named)\b(?! (?:with|twice|on))/i, 'name'],
  [/\btoo (?:many|much|big|large|long|deep)\b/i, 'max', 'maximum', 'exceed', 'limit'],
  [/(?:n't|not) (?:exist|be found)\b/i, 'found', 'missing', 'unknown', 'enoent'],
  [
    /\b(?:second time|more than once|two \w+ (?:with|have|share) the same)\b/i,
    'already',
    'twice',
    'duplicate',
  ],
  [/\bif\b.*\b(?:has no|forgets?|omits?|leaves? out|without)\b/i, 'missing', 'required'],
];
/** That a check fails says nothing of where. */
const RED_CHECK =
  /\b(?:npm (?:run )?test(?: fails| shows)?|(?:\w+ )?tests? (?:(?:is|are|keeps?) )?(?:now |still )?(?:fail\w*|red|broken|gets|crash\w*(?: with an? \w+)?)|(?:failing|broken|red) tests?|run the tests?(?= and)|make the tests? pass|at fault)\b/gi;
/** A plain word where only a name can stand: "compose applies them twice", "the function clean". */
const PLAIN_NAME =
  /^([a-z]{3,30})(?<!s)(?= (?:should|must|doesn't|does not|never|always|(?!is|this|its)[a-z]+[^s\W]s) )|\b[Tt]he (?:function|method|helper) ([a-z]{3,30})(?<!s|ed|ing)\b/g;
const IMPERATIVE =
  /^(?:add|fix|list|remove|delete|update|change|write|run|check|print|summari[sz]e|review|rename)$/;
/** "The function signature" is not a function called `signature`. */
const ASPECT = /^(?:name|body|signature|argument|parameter|definition|declaration|header|result|type)$/;
const FOLLOW_UP =
  /^\W*(?:and|also|but|so|now|then|what about|how about|why\W*$)|\b(?:it|its|that|those|them|they|there|this(?! \w))\b/i;

/** What a term is to the prompt, from the most telling to the least. */
const ROLES = [
  'name', // written as code
  'phrase', // in quotation marks
  'proper', // capitalized in mid-sentence
  'word',
  'cognate', // `authen`, for "autenticación"
  'guess', // `timeout`, for "times out"
  'measure', // `size`, for "how big"
  'part', // one word of a name
  'path',
  'vague',
] as const;
export type Role = (typeof ROLES)[number];

/** One thing to search for. */
export interface Term {
  /** As the prompt has it. */
  readonly text: string;
  /** A word's stem, or the words of a longer name run together in lower case. */
  readonly key: string;
  /** One word, or the several of a name such as `maxRetries`. */
  readonly words: readonly string[];
  readonly synonyms: readonly string[];
  readonly role: Role;
  /** Taken from an earlier prompt. */
  readonly inherited: boolean;
}

/** What a prompt is about. */
export interface Subject {
  readonly prompt: string;
  readonly terms: readonly Term[];
  /** What may be paths, with any `:line`. */
  readonly paths: readonly string[];
}

/** A follow-up inherits the subject of the prompts before it, and the names in the `answer` to the last. */
export function subjectOf(prompt: string, earlier: readonly string[], answer = ''): Subject {
  const own = read(prompt);
  const [previous, ...older] = earlier;
  if (previous === undefined || !refersBack(own)) return own;
  const before = subjectOf(previous, older.slice(0, 3));
  const named = ({ terms }: Subject): Term[] =>
    terms.filter(({ role }) => role === 'name').slice(0, MAX_INHERITED_NAMES);
  const inherit = (terms: readonly Term[]): Term[] =>
    distinct([...own.terms, ...terms.map((term) => ({ ...term, inherited: true }))]);
  // With words enough of its own, a prompt's "it" may as well be the project.
  if (own.terms.filter(({ role }) => role !== 'vague').length > FEW_WORDS)
    return { ...own, terms: inherit(named(before).map((term) => ({ ...term, role: 'proper' }))) };
  const answered = named(before).length > 0 && !/\bfix\b/i.test(prompt) ? [] : named(read(answer));
  return { prompt: own.prompt, terms: inherit([...before.terms, ...answered]), paths: before.paths };
}

/** Reads as code what looked like the name of a file but is none, such as `res.json`. */
export function withNames(
  subject: Subject,
  notFiles: readonly string[],
  more: readonly Term[] = [],
): Subject {
  const pieces = notFiles.filter((text) => !text.includes('/')).flatMap((text) => text.match(PIECE) ?? []);
  return {
    ...subject,
    terms: distinct([...pieces.flatMap((piece) => termsOf(piece, 'name')), ...more, ...subject.terms]),
  };
}

function refersBack({ prompt, terms, paths }: Subject): boolean {
  if (paths.length > 0 || terms.some(({ role }) => role === 'name'))
    return /\brename (?:it|that) /i.test(prompt);
  if (/^\W*(?:thanks|thank you|ok|okay|great)\b[^?]*$/i.test(prompt) && terms.length === 0) return false;
  return FOLLOW_UP.test(prompt);
}

function read(whole: string): Subject {
  const half = MAX_PROMPT_LENGTH / 2;
  const prompt = whole.length > MAX_PROMPT_LENGTH ? `${whole.slice(0, half)}\n${whole.slice(-half)}` : whole;
  const paths = new Set<string>();
  const foreign = isForeign(prompt);
  const terms = foreign ? glossed(prompt).flatMap((word) => termsOf(word, 'word')) : [];
  for (const { 0: token, index } of prompt
    .replace(RED_CHECK, (words) => ' '.repeat(words.length))
    .matchAll(TOKEN)) {
    const text = token.replace(/^`|[`(]$/g, '').replace(/(?<=\w)[.-]{1,3}$/, '');
    const role = roleOf(token, text, prompt.slice(Math.max(0, index - 4), index));
    if (role === 'path') paths.add(text.replaceAll('\\', '/'));
    const searched = role === 'path' ? text.replace(/(?<=\w)\.\w+(?::\d+)*$/, '') : text;
    const pieces = searched.match(PIECE) ?? [];
    const isProse = role === 'word' || (role === 'proper' && !/[A-Z]{2}/.test(text));
    terms.push(...pieces.flatMap((piece) => (foreign && isProse ? cognatesOf(piece) : termsOf(piece, role))));
  }
  for (const [, first, second] of foreign ? [] : prompt.matchAll(PLAIN_NAME)) {
    const word = first ?? second ?? '';
    if (!isFiller(word) && !IMPERATIVE.test(word) && !ASPECT.test(second ?? ''))
      terms.push(...termsOf(word, 'name'));
  }
  for (const [, quoted = ''] of prompt.matchAll(QUOTATION)) {
    terms.push(...termsOf(PHRASE.exec(quoted)?.[0] ?? '', 'phrase'));
  }
  for (const [, verb = '', particle] of prompt.toLowerCase().matchAll(PHRASAL_VERB)) {
    if (!isFiller(verb)) terms.push(...termsOf(`${verb.replace(/(?<=e)d$|s$/, '')}${particle}`, 'guess'));
  }
  for (const [question, ...words] of MEASURES) {
    if (question.test(prompt))
      terms.push({ ...bareTerm(stem(words[0]), 'measure'), synonyms: words.slice(1).map(stem) });
  }
  return { prompt, terms: distinct(terms), paths: [...paths] };
}

function cognatesOf(piece: string): Term[] {
  return piece.split('-').flatMap((word) => {
    const root = cognateRoot(word);
    return root === undefined ? [] : [{ ...bareTerm(stem(root), 'cognate'), text: word }];
  });
}

function bareTerm(key: string, role: Role): Term {
  return { text: key, key, words: [key], synonyms: [], role, inherited: false };
}

function roleOf(token: string, text: string, before: string): Role {
  if (/^[\w ]+ \w+$/.test(text) || /^(?:e\.g|i\.e|and\/or)$/.test(text)) return 'word';
  if (BRAND.test(text) && !/[`(]/.test(token)) return 'proper';
  if (PATH.test(text) && !/[\s(]/.test(token)) return 'path';
  if (CODE_LIKE.test(token) || /\w\w\.[a-z]\w/.test(text)) return 'name';
  return /^[A-Z]/.test(text) && !/(?:^|[.?!:\n])\W*$/.test(before) ? 'proper' : 'word';
}

function termsOf(text: string, role: Role): Term[] {
  const words = wordsOf(text);
  const [word] = words;
  if (!word || text.length < 2 || text.length > MAX_TERM_LENGTH) return [];
  if (words.length > 1) {
    const key = words.join('');
    // The parts of `FreeBSD` mean nothing by themselves, and those of a phrase are already terms.
    const parts = (role === 'proper' && !text.includes('-')) || role === 'phrase' ? [] : words;
    const whole: Term = { text, key, words, synonyms: synonymsOf(key), role, inherited: false };
    return [
      whole,
      ...parts.flatMap((part) =>
        termsOf(part, role === 'name' || /\d/.test(text) ? 'part' : role === 'path' ? role : 'word'),
      ),
    ];
  }
  if (role !== 'name' && isFiller(word)) return [];
  const key = stem(word);
  const isEnglish = role === 'word' || role === 'proper' || role === 'guess';
  const vague = isEnglish && (isVague(key) || /...ly$/.test(word));
  return [
    {
      text,
      key,
      words,
      synonyms: isEnglish ? synonymsOf(key) : [],
      role: vague ? 'vague' : role,
      inherited: false,
    },
  ];
}

/** Each key once, in its strongest role; if there are too many, the weakest go. */
function distinct(terms: readonly Term[]): Term[] {
  const byKey = new Map<string, Term>();
  for (const term of terms.toSorted((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role))) {
    if (!byKey.has(term.key)) byKey.set(term.key, term);
  }
  return [...byKey.values()].slice(0, MAX_TERMS);
}

/** A mask with a bit for each term that has one of `roles`. */
export function maskOf(terms: readonly Term[], ...roles: Role[]): number {
  return terms.reduce((mask, { role }, index) => (roles.includes(role) ? mask | (1 << index) : mask), 0);
}
