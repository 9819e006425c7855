import { isFiller, isVague, stem, synonymsOf, wordsOf } from './english';

/** Terms are bits of a 32-bit mask. */
const MAX_TERMS = 24;
const MAX_PROMPT_LENGTH = 4000;
const MAX_WORD_LENGTH = 60;

const TOKEN = /`[^`\n]{1,80}`|(?:--)?[\p{L}\p{N}_$@./\\][\p{L}\p{N}_$@./\\-]*(?::\d+)?(?:\((?!s\)))?/gu;
const PATH =
  /[/\\]|^\.[a-z]|\.(?:[cm]?[jt]sx?|py|go|rs|java|cs|cc?|cpp|h|rb|php|sh|md|rst|txt|json|ya?ml|toml|ini|cfg|css|html|gypi?)(?::\d+)?$/i;
const CODE_LIKE = /^`|^--|\($|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[\p{L}\d]_|_\p{L}/u;
/** Spelled like code, but only the name of a product. */
const BRAND =
  /^(?:(?:Java|Type|Coffee)Script|Git(?:Hub|Lab)|macOS|iOS|PowerShell|OAuth|IPv\d|[A-Z]+s|\w+\.js)$/;
const FOLLOW_UP =
  /^\W*(?:and|also|but|so|now|then|what about|how about|why\W*$)|\b(?:it|its|that|those|them|they|there|this(?! \w))\b/i;

/** One thing to search for. */
export interface Term {
  /** As the prompt has it. */
  readonly text: string;
  /** A word's stem, or the words of a longer name run together in lower case. */
  readonly key: string;
  /** One word, or the several of a name such as `maxRetries`. */
  readonly words: readonly string[];
  readonly synonyms: readonly string[];
  /** `name`: written as code. `proper`: capitalized in mid-sentence. `part`: one word of a name. */
  readonly role: 'name' | 'proper' | 'word' | 'part' | 'vague';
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

export function subjectOf(prompt: string, earlier: readonly string[]): Subject {
  const own = read(prompt);
  if (!leansOnEarlier(own)) return own;
  const [previous, ...older] = earlier;
  if (previous === undefined) return own;
  const before = subjectOf(previous, older.slice(0, 3));
  const terms = distinct([...own.terms, ...before.terms.map((term) => ({ ...term, inherited: true }))]);
  return { prompt: own.prompt, terms, paths: before.paths };
}

function leansOnEarlier({ prompt, terms, paths }: Subject): boolean {
  if (paths.length > 0 || terms.some(({ role }) => role === 'name')) return false;
  if (/^\W*(?:thanks|thank you|ok|okay|great)\b[^?]*$/i.test(prompt) && terms.length === 0) return false;
  return FOLLOW_UP.test(prompt) && terms.filter(({ role }) => role !== 'vague').length <= 3;
}

function read(whole: string): Subject {
  const half = MAX_PROMPT_LENGTH / 2;
  const prompt = whole.length > MAX_PROMPT_LENGTH ? `${whole.slice(0, half)}\n${whole.slice(-half)}` : whole;
  const paths: string[] = [];
  const terms: Term[] = [];
  for (const { 0: token, index } of prompt.matchAll(TOKEN)) {
    const text = token.replace(/^`|[`(]$/g, '').replace(/(?<=\w)[.-]{1,3}$/, '');
    const startsSentence = /(?:^|[.?!:\n])\W*$/.test(prompt.slice(Math.max(0, index - 4), index));
    const isPath = PATH.test(text) && !/[\s(]/.test(text) && !token.endsWith('(');
    if (isPath) paths.push(text.replaceAll('\\', '/'));
    const code = !isPath && !BRAND.test(text) && (CODE_LIKE.test(token) || /\w\w\.[a-z]\w/.test(text));
    const searched = isPath ? text.replace(/(?<=\w)\.\w+(?::\d+)?$/, '') : text;
    for (const piece of searched.match(/[\p{L}\p{N}_]+(?:-[\p{L}\p{N}_]+)*/gu) ?? []) {
      if (piece.length > MAX_WORD_LENGTH) continue;
      const proper = !isPath && !startsSentence && /^[A-Z]/.test(piece);
      terms.push(...termsOf(piece, code ? 'name' : proper ? 'proper' : isPath ? 'part' : 'word'));
    }
  }
  return { prompt, terms: distinct(terms), paths: [...new Set(paths)] };
}

function termsOf(text: string, role: Term['role']): Term[] {
  const words = wordsOf(text);
  if (words.length > 1) {
    const whole: Term = { text, key: words.join(''), words, synonyms: [], role, inherited: false };
    return [whole, ...words.flatMap((word) => termsOf(word, role === 'word' ? 'word' : 'part'))];
  }
  const [word] = words;
  if (!word || word.length < 2 || (role !== 'name' && isFiller(word))) return [];
  const key = stem(word);
  const plain = role === 'word' || role === 'proper';
  const synonyms = plain ? synonymsOf(key) : [];
  return [{ text, key, words, synonyms, role: plain && isVague(key) ? 'vague' : role, inherited: false }];
}

/** Each key once, in its strongest role; if there are too many, the weakest go. */
function distinct(terms: readonly Term[]): Term[] {
  const order = ['name', 'proper', 'word', 'part', 'vague'];
  const byKey = new Map<string, Term>();
  for (const term of terms.toSorted((a, b) => order.indexOf(a.role) - order.indexOf(b.role))) {
    if (!byKey.has(term.key)) byKey.set(term.key, term);
  }
  return [...byKey.values()].slice(0, MAX_TERMS);
}
