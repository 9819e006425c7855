/** The yardstick: textbook BM25 over files and their functions, with nothing fitted. */
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { isTestFile } from '../../core/base/file-kinds';
import { quickOutline } from '../../core/search/outline';

const [K1, B] = [1.2, 0.75];
const TITLE_WEIGHT = 3;
const MAX_LINES = 80;
const MAX_BYTES = 1024 * 1024;
const SOURCE = /\.(?:py|[cm]?[jt]sx?|go|rs|java|[ch])$/;
const ASIDE = /(?:^|\/)(?:docs?|examples?)\//;

interface Bag {
  readonly counts: ReadonlyMap<string, number>;
  readonly length: number;
}

export interface Chunk {
  readonly path: string;
  readonly startLine: number;
  readonly endLine: number;
  readonly text: string;
}

type Piece = Bag & Omit<Chunk, 'path'>;

const byContent = new Map<string, { bag: Bag; pieces: Piece[] }>();
const MAX_KEPT = 4000;

export function isSource(file: string): boolean {
  return SOURCE.test(file) && !isTestFile(file) && !ASIDE.test(file);
}

/** The best chunks of `files` that fit in `room`, by the score of each added to its file's. */
export function bm25(
  root: string,
  files: readonly string[],
  prompt: string,
  room: number,
  costOf: (text: string) => number,
): Chunk[] {
  const [title = ''] = prompt.split('\n');
  const query = new Map([...bagOf(prompt).counts.keys()].map((word) => [word, 1]));
  for (const word of bagOf(title).counts.keys()) query.set(word, TITLE_WEIGHT);
  const read = files
    .filter((file) => statSync(path.join(root, file)).size <= MAX_BYTES)
    .map((file) => ({ file, ...indexed(file, readFileSync(path.join(root, file), 'utf8')) }));
  const ofFile = scorer(
    query,
    read.map(({ bag }) => bag),
  );
  const ofPiece = scorer(
    query,
    read.flatMap(({ pieces }) => pieces),
  );
  const ranked = read
    .flatMap(({ file, bag, pieces }) => {
      const base = ofFile(bag);
      return pieces.map((piece) => ({ file, piece, score: base + ofPiece(piece) }));
    })
    .sort((a, b) => b.score - a.score);
  let left = room;
  return ranked.slice(0, 50).flatMap(({ file, piece: { startLine, endLine, text } }) => {
    const cost = costOf(`${file}:${startLine}-${endLine}\n${text}`);
    if (cost > left) return [];
    left -= cost;
    return [{ path: file, startLine, endLine, text }];
  });
}

function scorer(query: ReadonlyMap<string, number>, bags: readonly Bag[]): (bag: Bag) => number {
  const average = bags.reduce((sum, { length }) => sum + length, 0) / bags.length;
  const holders = new Map<string, number>();
  for (const { counts } of bags)
    for (const word of counts.keys()) if (query.has(word)) holders.set(word, (holders.get(word) ?? 0) + 1);
  return ({ counts, length }) => {
    let score = 0;
    for (const [word, held] of holders) {
      const count = counts.get(word);
      if (!count) continue;
      const rarity = Math.log(1 + (bags.length - held + 0.5) / (held + 0.5));
      score +=
        ((query.get(word) ?? 0) * rarity * count * (K1 + 1)) /
        (count + K1 * (1 - B + (B * length) / average));
    }
    return score;
  };
}

/** A file is cut where each definition or section begins, and every `MAX_LINES` lines. */
function indexed(file: string, text: string): { bag: Bag; pieces: Piece[] } {
  const key = createHash('sha1').update(text).digest('hex');
  const known = byContent.get(key);
  if (known) return known;
  const lines = text.split(/\r?\n/);
  const starts = new Set(
    quickOutline(file, lines).flatMap(({ kind, startLine }) =>
      kind === 'variable' || kind === 'key' ? [] : [startLine],
    ),
  );
  const pieces: Piece[] = [];
  for (let first = 0, end = 1; end <= lines.length; end += 1) {
    if (end < lines.length && !starts.has(end + 1) && end - first < MAX_LINES) continue;
    const piece = lines.slice(first, end).join('\n');
    pieces.push({ ...bagOf(piece), startLine: first + 1, endLine: end, text: piece });
    first = end;
  }
  if (byContent.size > MAX_KEPT) byContent.clear();
  const result = { bag: bagOf(`${file}\n${text}`), pieces };
  byContent.set(key, result);
  return result;
}

/** Each identifier, and its words. */
function bagOf(text: string): Bag {
  const counts = new Map<string, number>();
  let length = 0;
  for (const name of text.match(/[A-Za-z_]\w+/g) ?? []) {
    const words = name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [];
    for (const word of words.length > 1 ? [name, ...words] : words) {
      counts.set(word.toLowerCase(), (counts.get(word.toLowerCase()) ?? 0) + 1);
      length += 1;
    }
  }
  return { counts, length };
}
