/** Which of a few short texts bear on a prompt: sections of project memory, skills, MCP tools. */
import { isFiller, isVague, stem, wordsOf } from './vocabulary';

export interface Topic {
  readonly title: string;
  readonly text: string;
}

export interface Bearing {
  /** 0 where it has nothing to do with the prompt. */
  readonly score: number;
  /** By its title or by several words, and not by one word alone. */
  readonly isClear: boolean;
}

const LONGEST_PROMPT = 4000;
const TITLE_WORTH = 3;
/** A word that more of the topics share tells them apart too little to count alone. */
const RARE_SHARE = 0.25;
/** Scripts that put no spaces between words are compared by pairs of characters. */
const PAIRS = /(?=([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2}))/g;

interface Terms {
  readonly title: ReadonlySet<string>;
  readonly all: ReadonlySet<string>;
}

const known = new WeakMap<Topic, Terms>();

/** In the order of `topics`. */
export function bearingsOn(prompt: string, topics: readonly Topic[]): Bearing[] {
  const asked = [...termsOf(prompt.slice(0, LONGEST_PROMPT))].filter((term) => !isVague(term));
  if (asked.length === 0) return topics.map(() => ({ score: 0, isClear: false }));
  const indexed = topics.map(indexOf);
  const holders = new Map(asked.map((term) => [term, indexed.filter(({ all }) => all.has(term)).length]));
  const isRare = (term: string): boolean =>
    (holders.get(term) ?? 0) <= Math.max(1, topics.length * RARE_SHARE);
  const worth = (term: string): number => Math.log(1 + topics.length / (holders.get(term) ?? 1));

  return indexed.map(({ title, all }) => {
    const shared = asked.filter((term) => all.has(term));
    const isClear = shared.length > 1 || shared.some((term) => title.has(term));
    const score = shared.reduce((sum, term) => sum + worth(term) * (title.has(term) ? TITLE_WORTH : 1), 0);
    return { score: isClear || shared.some(isRare) ? score : 0, isClear };
  });
}

/** Whether the prompt has this name as words of its own, however they are joined. */
export function mentions(prompt: string, name: string): boolean {
  const words = wordsOf(name);
  return (
    words.length > 0 &&
    ` ${wordsOf(prompt.slice(0, LONGEST_PROMPT)).join(' ')} `.includes(` ${words.join(' ')} `)
  );
}

function indexOf(topic: Topic): Terms {
  const terms = known.get(topic) ?? {
    title: termsOf(topic.title),
    all: termsOf(`${topic.title}\n${topic.text}`),
  };
  known.set(topic, terms);
  return terms;
}

function termsOf(text: string): Set<string> {
  const words = [...new Set(wordsOf(text))].filter((word) => !isFiller(word));
  return new Set([...words.map(stem), ...[...text.matchAll(PAIRS)].map(([, pair = '']) => pair)]);
}
