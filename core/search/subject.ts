/** What a prompt is about: its terms, its paths, and the kind of passage that would answer it. */
import { builtinModules } from 'node:module';
import { cognateRoot, glossed, isFiller, isForeign, isVague, stem, synonymsOf, wordsOf } from './vocabulary';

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

/** A literal that says something: not `0`, `''` or `null`, which mostly stand for "not set yet". */
const LITERAL = String.raw`(?:[\x60'"\[]{1,3}[^\x60'"\]]|[1-9]|0[.xo]|true|false|True|False|Infinity)`;
const NUMBER = String.raw`(?:[\x60'"(]?(?:[1-9]|0[.x])|Infinity)`;
const IS_GIVEN = String.raw`(?:[\x60'"]?(?: ?[=:]|(?: \|\|| \?\?| or|',)) ?)`;
const SAYS_DEFAULT = String.raw`\b[Dd]efault(?:s|ing| value)?(?::| to| is)|@default `;
const FAILURE = /\b(?:throw\w*|raise|reject|panic|abort\w*|die)\b|(?:Error|\bfail)\(/;

/** How the line that answers a question is likely to look. */
export interface Shape {
  readonly line: RegExp;
  /** For a question about a value. */
  readonly value?: {
    /** What follows a name that is given one. It means the same to ripgrep. */
    readonly suffix: string;
    /** Captures each such name. */
    readonly binding: RegExp;
    /** How sure it is that a value is wanted: at most 1. */
    readonly certainty: number;
  };
}

const ASKS_FOR_NUMBER =
  /\bhow (?:long|many|much|often|big|large|wide|deep)|\b(?:what|which) (?:\w+ )?(?:number|size|length|status|port)\b|\b(?:cap|limit|bound) on\b/i;
const ASKS_FOR_VALUE =
  /\bdefaults?\b|out of the box|\bunless\b|\b(?:if|when) (?:(?:I|you|we) don't|no\b|none\b)|\b(?:max|min)imum\b|\b(?:larg|long|small|old)est\b/i;
/** "Which signal is sent?" may well be answered by `signal: 'SIGTERM'`. */
const ASKS_WHICH =
  /^\W*(?:\w+ )?(?:which|what)(?:'s| is| are)? (?!(?:files?|functions?|methods?|modules?|happens|if|do|does|is|are)\b)/i;
const PERHAPS = 0.7;
const ASKS_FOR_FAILURE =
  /\bwhat (?:happens|if)\b|\b(?:do|does) (?:if|when)\b|\b(?:error|exception|throws?|raises?|allowed|invalid)\b|^(?:can|is it (?:ok|okay|legal|valid))\b/i;

export const DEFAULT_LINE = new RegExp(SAYS_DEFAULT);

/** Whether the places that use a name matter as much as the one that defines it. */
export function wantsUses(prompt: string): boolean {
  if (
    /\b(?:[Rr]emov|[Dd]elet|[Dd]eprecat)(?:e|ing) `?[a-z]+[A-Z_]\w*(?:\(\))?`?(?: from the| every| and|[.,?]|$)/.test(
      prompt,
    )
  )
    return true;
  return /\b(?:rename|callers?|usages?|(?:who|what|which \w+) (?:calls?|uses?|imports?))\b|^where\b.*\b(?:used|called|imported)\b/i.test(
    prompt,
  );
}

/** Whether a class or a file is to get something new, which needs the rest of it as a pattern. */
export function addsMember(prompt: string): boolean {
  return /\b(?:add|needs?|want|plan|implement) an? (?:[^\s]+ ){0,3}\b(?:method|getter|setter|function|helper)\b/i.test(
    prompt,
  );
}

export function answerShape(prompt: string): Shape | undefined {
  if (ASKS_FOR_NUMBER.test(prompt)) return valueShape(NUMBER, 1);
  if (ASKS_FOR_VALUE.test(prompt)) return valueShape(LITERAL, 1);
  if (ASKS_FOR_FAILURE.test(prompt)) return { line: FAILURE };
  return ASKS_WHICH.test(prompt) ? valueShape(LITERAL, PERHAPS) : undefined;
}

function valueShape(value: string, certainty: number): Shape {
  const suffix = IS_GIVEN + value;
  return {
    line: new RegExp(String.raw`(?:[^=!]=|[:?|<>(,]|\bor) ?${value}|${SAYS_DEFAULT}`),
    value: { suffix, certainty, binding: new RegExp(String.raw`(?<![\w-])([\w-]{2,60})${suffix}`, 'g') },
  };
}

// Tells a name that a prompt takes to be in the workspace from one to be created, or a library's.

const CONTEXT_LENGTH = 80;
const KIND = String.raw`(?: (?:the|our|existing|old|function|method|class|helper|option|file|module))*`;
/** Such a question takes for granted that the thing is here. */
const ABOUT_HERE =
  /\b(?:where|(?:which|what) (?:file|function|class|module)|(?:this|the|our) (?:project|repo|code|library|package)|(?:do|does|are) (?:we|it)|is there)/i;
/** What comes just before a name that is to be worked on, and so must exist. */
const WORKED_ON = new RegExp(
  String.raw`\b(?:fix|change|update|modify|remove|delete|rename|refactor|simplify|debug|(?:bug|error|crash) in|why does)${KIND} \W?(?:\w+\.)*$`,
  'i',
);
/** What comes before a name that is only proposed, or brought in from outside. */
const PROPOSED =
  /\b(?:add|adding|create|write|introduce|implement|extract|rename|replace|switch|migrate|instead of|rather than|(?:should|could|can|would) (?:I|we) use|better|such as|e\.g)\b[^?!;\n]*$/i;
const GENERAL =
  /\bdifference between\b|\bvs\.? |\bin general\b|\bhow (?:do|can|to) (?:I |you )?use\b|\b(?:in|with) (?:React|Vue|Angular|Python|JavaScript|TypeScript|Node|Java|Rust|Go|CSS|SQL|Git|pandas|numpy|Django)\b/i;
/** Well-known names of the browser, React and Python, which this runtime cannot be asked about. */
const PLATFORM =
  /^(?:use(?:State|Effect|Memo|Callback|Ref|Context|Reducer)|(?:local|session)Storage|XMLHttpRequest|requestAnimationFrame|querySelector(?:All)?|getElementById|addEventListener|innerHTML|__\w+__|(?:Key|Value|Index|Attribute|Import)Error|lru_cache)$/;
const LIBRARIES =
  /^(?:document|window|navigator|React|_|np|pd|sys|re|json|asyncio|itertools|functools|collections)$/;
const PROTOTYPES: readonly object[] = [Array, String, Object, Promise, Map, Set, Date].flatMap((kind) => [
  kind,
  kind.prototype as object,
]);

export function presupposes(prompt: string, { text, role }: Pick<Term, 'text' | 'role'>, aim: Aim): boolean {
  const at = prompt.indexOf(text);
  const before = prompt.slice(Math.max(0, at - CONTEXT_LENGTH), Math.max(0, at));
  if (role !== 'path' && isOfPlatform(text, /(\w+)\.(?:\w+\.)*$/.exec(before)?.[1])) return false;
  if (role === 'proper') return aim === 'answer' && ABOUT_HERE.test(prompt) && !PROPOSED.test(before);
  if (WORKED_ON.test(before)) return true;
  if (aim !== 'answer' || PROPOSED.test(before)) return false;
  return ABOUT_HERE.test(prompt) || !GENERAL.test(prompt);
}

/** Whether a question reads as one about programming at large. */
export function soundsGeneral(prompt: string): boolean {
  return (
    GENERAL.test(prompt) ||
    /^\W*(?:what(?: is|'s| are) an?|write an?) |\bgit (?:commit|branch|rebase|merge)\b/i.test(prompt)
  );
}

function isOfPlatform(name: string, owner: string | undefined): boolean {
  const isLibrary = (word: string): boolean =>
    word in globalThis || builtinModules.includes(word) || LIBRARIES.test(word);
  return (
    isLibrary(owner ?? '') ||
    isLibrary(name) ||
    PLATFORM.test(name) ||
    PROTOTYPES.some((prototype) => name in prototype)
  );
}

/** What the passages are for. */
export type Aim = 'answer' | 'plan' | 'review' | 'diagnosis' | 'change';

/** A function to change or to blame must be whole. */
export function needsWholeFunctions(aim: Aim): boolean {
  return aim === 'change' || aim === 'diagnosis';
}
