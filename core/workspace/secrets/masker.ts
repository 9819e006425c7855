/** Replaces the secrets in a text by masks, before anything else sees the text. */
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { readCache, writeCache } from '../../base/cache-file';
import { secretTest } from '../../base/paths';
import { escapeRegExp } from '../../base/text';
import type { Host, MaskedText } from '../ports';
import { findSecrets, type Span } from './content';
import { maskFor } from './masks';
import { isOrdinary, wordPattern } from './ordinary';
import { looksRandom } from './shapes';
import { credential, type KnownValue, spellingsOf, valuesOfEnvironment, valuesOfWorkspace } from './values';

const MOST_KNOWN = 2000;
/** Shorter values, such as `true` or `8080`, would be found in any text. */
const SHORTEST = 6;
/** A test runner may print only the ends of a long value. */
const END_LENGTH = 12;
const keySchema = z.object({ version: z.literal(1), key: z.string() });

/** One for each workspace. It keeps what it has learned, so a value that was rotated or removed stays hidden. */
export class Masker {
  /** The patterns of the files whose values are to be known. */
  secretFiles: readonly string[] = [];
  private readonly known = new Map<string, KnownValue['reach']>();
  private patterns: { inText?: RegExp; inOutput?: RegExp } | undefined;
  private reading: Promise<void> | undefined;
  private key: string | undefined;
  private readonly ordinary = new Map<string, Promise<boolean>>();
  private readonly began = Date.now();

  constructor(
    private readonly host: Host,
    private readonly stateDir: string,
  ) {}

  /** Begins to read the environment and the secret files again. Masking waits for it. */
  refresh(folders: 'everywhere' | 'not ignored' = 'not ignored'): void {
    const values = valuesOfWorkspace(this.host, this.secretFiles, folders);
    this.reading = values.then((found) => this.learn([...valuesOfEnvironment(process.env), ...found]));
    // The failure belongs to whoever needs a text masked.
    this.reading.catch(() => undefined);
  }

  /** For a file's text, or what quotes one. Lines keep their numbers. */
  readonly text = (text: string): Promise<MaskedText> => this.mask(text, 'inText');

  /** For what a program printed. It could read any secret file, so all are read anew, and more is hidden. */
  async output(text: string): Promise<string> {
    this.refresh('everywhere');
    return this.moreOutput(text);
  }

  /** For a further piece of a running program's output, where reading all files anew would cost too much. */
  async moreOutput(text: string): Promise<string> {
    return (await this.mask(text, 'inOutput')).text;
  }

  private async mask(text: string, where: 'inText' | 'inOutput'): Promise<MaskedText> {
    if (!this.reading) this.refresh();
    await this.reading;
    const found = await findSecrets(text, (value) => this.known.has(value));
    // Found once by its name, it is known where it stands alone.
    this.learn(found.map(({ value }) => credential(value)));
    const patterns = [
      (this.patterns ??= this.compile())[where],
      where === 'inOutput' ? anyOf((await this.secretWordsIn(text)).map(wordPattern)) : undefined,
    ];
    const byValue = patterns.flatMap((pattern) => (pattern ? [...text.matchAll(pattern)] : []));
    return this.replace(text, [...found, ...byValue.map(({ 0: value, index }) => ({ value, start: index }))]);
  }

  /** The values in a text that could be ordinary words, but that the workspace does not hold. */
  private async secretWordsIn(text: string): Promise<string[]> {
    const words: string[] = [];
    for (const word of this.reaching('output').filter((each) => text.includes(each))) {
      if (!this.ordinary.has(word))
        this.ordinary.set(word, isOrdinary(this.host, word, secretTest(this.secretFiles), this.began));
      if (!(await this.ordinary.get(word))) words.push(word);
    }
    return words.sort((a, b) => b.length - a.length);
  }

  private reaching(wanted: KnownValue['reach']): string[] {
    return [...this.known].flatMap(([value, reach]) => (reach === wanted ? [value] : []));
  }

  private replace(text: string, spans: Span[]): MaskedText {
    const masks = new Map<string, string>();
    const pieces: string[] = [];
    let done = 0;
    for (const [start, end] of merged(spans)) {
      const value = text.slice(start, end);
      const mask = this.maskOf(value, (each) => (masks.get(each) ?? value) === value && !text.includes(each));
      masks.set(mask, value);
      pieces.push(text.slice(done, start), mask);
      done = end;
    }
    return { text: pieces.join('') + text.slice(done), masks };
  }

  /** Keyed, so that nobody can try passwords against a mask. `isFree` keeps two values of one text apart. */
  private maskOf(value: string, isFree: (mask: string) => boolean): string {
    this.key ??= keyIn(this.stateDir);
    for (let round = 0; ; round += 1) {
      const mask = maskFor(createHmac('sha256', this.key).update(`${round} ${value}`).digest('hex'));
      if (isFree(mask)) return mask;
    }
  }

  private learn(values: readonly KnownValue[]): void {
    for (const { value, reach } of values) {
      const before = this.known.get(value);
      const isWider = before !== reach && before !== 'everywhere';
      if (!isWider || value.length < SHORTEST || this.known.size >= MOST_KNOWN) continue;
      this.known.set(value, reach);
      this.patterns = undefined;
    }
  }

  private compile(): { inText?: RegExp; inOutput?: RegExp } {
    const values = this.reaching('everywhere');
    const spelled = values.flatMap((value) => [...spellingsOf(value), ...inBase64(value)]);
    const anywhere = literals(spelled);
    const ends = values
      .filter((value) => value.length >= 2 * END_LENGTH && looksRandom(value))
      .flatMap((value) => [
        String.raw`${escapeRegExp(value.slice(0, END_LENGTH))}[\w+/-]*`,
        String.raw`(?<=\.\.\.|…)[\w+/-]{0,100}${escapeRegExp(value.slice(-END_LENGTH))}`,
      ]);
    const encoded = literals(this.reaching('output').flatMap(inBase64));
    return { inText: anyOf(anywhere), inOutput: anyOf([...anywhere, ...ends, ...encoded]) };
  }
}

/** A value in base64 by itself, and the characters that it alone decides at each alignment within a longer text. */
function inBase64(value: string): string[] {
  const within = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return [Buffer.from(value).toString('base64').replace(/=+$/, ''), ...within];
}

/** The longest first, so that one that holds another is matched whole. */
function literals(values: readonly string[]): string[] {
  return [...new Set(values)].sort((a, b) => b.length - a.length).map(escapeRegExp);
}

function anyOf(patterns: readonly string[]): RegExp | undefined {
  return patterns.length > 0 ? new RegExp(patterns.join('|'), 'g') : undefined;
}

/** In order, with those that overlap as one. */
function merged(spans: Span[]): [start: number, end: number][] {
  const ranges: [number, number][] = [];
  for (const { start, value } of spans.sort((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], start + value.length);
    else ranges.push([start, start + value.length]);
  }
  return ranges;
}

/** If it is lost, the masks of earlier reads no longer fit, and the model is told to read again. */
function keyIn(stateDir: string): string {
  const file = join(stateDir, 'mask-key.json');
  const key = readCache(file, keySchema)?.key;
  if (key !== undefined) return key;
  const fresh = randomBytes(32).toString('hex');
  writeCache(file, { version: 1, key: fresh });
  return fresh;
}
