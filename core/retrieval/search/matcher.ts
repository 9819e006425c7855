import { isIrregular, stem, wordsOf } from '../prompt/english';
import type { Term } from '../prompt/subject';

/** Shorter stems begin or end too many other words: `port` in `export`. */
const SAFE_LENGTH = 5;

/** Which terms a text holds, as masks with one bit for each term. */
export interface Hits {
  /** The term itself, in any inflection or case. */
  readonly exact: number;
  /** That, or a synonym, or a longer word that begins with it. */
  readonly loose: number;
}

export const NO_HITS: Hits = { exact: 0, loose: 0 };

export function union(a: Hits, b: Hits): Hits {
  return { exact: a.exact | b.exact, loose: a.loose | b.loose };
}

/** Finds the terms of a prompt in text, however the code spells them. */
export class Matcher {
  private readonly regex: RegExp;
  private readonly known = new Map<string, Hits>();

  constructor(readonly terms: readonly Term[]) {
    this.regex = new RegExp(patternFor(terms), 'g');
  }

  hitsIn(text: string): Hits {
    let hits = NO_HITS;
    for (const match of text.match(this.regex) ?? []) hits = union(hits, this.classify(match));
    return hits;
  }

  /** The terms that stand right beside another, as in `view cache` or `maxPayload`. */
  phrasesIn(text: string): Hits {
    let phrases = NO_HITS;
    let previous = NO_HITS;
    let end = -Infinity;
    for (const { 0: match, index } of text.matchAll(this.regex)) {
      const hits = this.classify(match);
      if (index - end <= 1 && hits.loose & ~previous.loose && previous.loose & ~hits.loose) {
        phrases = union(phrases, union(previous, hits));
      }
      [previous, end] = [hits, index + match.length];
    }
    return phrases;
  }

  /** The terms that one match stands for. */
  classify(match: string): Hits {
    let hits = this.known.get(match);
    if (!hits) this.known.set(match, (hits = this.judge(match)));
    return hits;
  }

  private judge(match: string): Hits {
    const words = wordsOf(match);
    const joined = words.join('');
    const stems = words.map(stem);
    let exact = 0;
    let loose = 0;
    this.terms.forEach(({ key, role, synonyms, words: { length } }, index) => {
      if (length > 1 ? joined === key || joined === `${key}s` : stems.includes(key)) exact |= 1 << index;
      const longer =
        key.length >= 4 && (joined.startsWith(key) || words.some((word) => word.startsWith(key)));
      if (longer && role === 'cognate') exact |= 1 << index;
      if (longer || synonyms.some((synonym) => stems.includes(synonym))) loose |= 1 << index;
    });
    return { exact, loose: exact | loose };
  }
}

/** Means the same to ripgrep and to JavaScript. */
export function patternFor(terms: readonly Term[]): string {
  const names = terms.filter(({ words }) => words.length > 1).flatMap(spellings);
  const numbers = terms.map(({ key }) => key).filter((key) => /^\d+$/.test(key));
  const roots = terms
    .filter(({ key }) => !numbers.includes(key))
    .flatMap(({ key, synonyms, words }) =>
      words.length > 1 ? synonyms : [key, ...synonyms, ...words.filter(isIrregular)],
    )
    .map((key) => key.replace(/(?<=...)(?:y|iz)$/, ''));
  const short = roots.filter((root) => root.length < SAFE_LENGTH);
  const long = roots.filter((root) => root.length >= SAFE_LENGTH);
  const upper = roots.map((root) => root.toUpperCase());
  return [
    oneOf('', names, '[a-zA-Z0-9]*'),
    oneOf('', [...long, ...roots.map(capitalized)], '[a-z]*'),
    oneOf(String.raw`(?:\b|_)`, short, '[a-z]*'),
    oneOf(String.raw`\b`, numbers, String.raw`\b`),
    oneOf('', upper, String.raw`(?:[A-Z]*\b|[A-Z]*_)?`),
  ]
    .flat()
    .join('|');
}

/** Terms hold only letters, digits, spaces, `_`, `-` and `.`. */
function oneOf(before: string, texts: readonly string[], after: string): string[] {
  const longestFirst = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return texts.length > 0 ? [`${before}(?:${longestFirst.join('|').replaceAll('.', '[.]')})${after}`] : [];
}

function spellings({ text, words }: Term): string[] {
  if (/^\d/.test(text)) return [text];
  if (text.includes(' ')) return [text, text.toLowerCase(), capitalized(text)];
  const pascal = words.map(capitalized).join('');
  const snake = words.join('_');
  const camel = pascal.charAt(0).toLowerCase() + pascal.slice(1);
  const joined = words.join('');
  const header = words.map(capitalized).join('-');
  return [
    text,
    camel,
    pascal,
    snake,
    snake.toUpperCase(),
    words.join('-'),
    header,
    joined,
    joined.toUpperCase(),
  ];
}

function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
