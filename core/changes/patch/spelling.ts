/** Carries a file's own spelling over to an edit whose old text only looks like it. */
import { differences, isBlank, LINE_END } from '../../base/lines';
import { CJK, plainForm } from '../../base/look-alikes';
import type { Patch } from './replacement';

/** A word, or any other character alone. */
const TOKEN = new RegExp(String.raw`(?:(?!${CJK})[\p{L}\p{N}\p{M}_])+|[^]`, 'gu');
const SPACED_WORDS = new RegExp(String.raw`${CJK} [\p{L}\p{N}]|[\p{L}\p{N}] ${CJK}`, 'u');

/** What the new text repeats of the old takes the characters of `actual`, the text that was matched. */
export function respelled({ oldText, newText }: Patch, actual: string): Patch {
  const [old, fresh] = [tokensOf(oldText), tokensOf(newText)];
  const spelled = spellingOf(oldText, actual);
  // Where the file sets no spaces around CJK text and the model does, those in its new words are a habit too.
  const addsSpaces = !SPACED_WORDS.test(actual) && SPACED_WORDS.test(oldText);
  let [text, at] = ['', 0];
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(old, fresh)) {
    const added = fresh.slice(newStart, newEnd).join('');
    text += spelled.slice(at, oldStart).join('');
    text += addsSpaces && !added.includes('\n') ? unspaced(fresh, newStart, newEnd) : added;
    // A space that the old text lacks stays after the word that is replaced.
    const isWordEnd =
      !isBlank(old[oldEnd - 1] ?? '') && oldEnd > oldStart && added.trimEnd() === added && added !== '';
    const last = isWordEnd ? (spelled[oldEnd - 1] ?? '') : '';
    text += last.slice(last.trimEnd().length);
    at = oldEnd;
  }
  return { oldText: spelled.join(''), newText: text + spelled.slice(at).join('') };
}

function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

/** The file's text for each token of the old text. The space around each line stays as it was sent. */
function spellingOf(oldText: string, actual: string): string[] {
  const [lines, actualLines] = [oldText.split('\n'), actual.split(LINE_END)];
  const first = lines.findIndex((line) => line.trim() !== '');
  return lines.flatMap((line, index) => {
    const sent = line.trim();
    const start = line.length - line.trimStart().length;
    return [
      ...(index > 0 ? ['\n'] : []),
      ...tokensOf(line.slice(0, start)),
      ...aligned(tokensOf(sent), actualLines[index - first]?.trim() ?? ''),
      ...tokensOf(line.slice(start + sent.length)),
    ];
  });
}

/** `actual` in as many pieces as `sent` has tokens. Both are the same once made plain and rid of spaces. */
function aligned(sent: readonly string[], actual: string): string[] {
  const lengthOf = (text: string): number => plainForm(text).replace(/\s/g, '').length;
  const characters = Array.from(actual);
  let [at, owed] = [0, 0];
  return sent.map((token, index) => {
    const start = at;
    owed += lengthOf(token);
    if (isBlank(token) && characters[at]?.trim() === '') at++;
    for (; at < characters.length && owed > 0; at++) owed -= lengthOf(characters[at] ?? '');
    // What the old text lacks, such as an invisible character, stays with the token before it.
    const isSpaceNext = isBlank(sent[index + 1] ?? '');
    const isExtra = (character = '.'): boolean =>
      lengthOf(character) === 0 && !(isSpaceNext && isBlank(character));
    while (isExtra(characters[at])) at++;
    return characters.slice(start, at).join('');
  });
}

/** The tokens of a range, less the spaces between CJK text and a word. */
function unspaced(tokens: readonly string[], start: number, end: number): string {
  const isHabit = (at: number): boolean =>
    tokens[at] === ' ' && SPACED_WORDS.test(`${tokens[at - 1] ?? ''} ${tokens[at + 1] ?? ''}`);
  return tokens
    .slice(start, end)
    .filter((_, offset) => !isHabit(start + offset))
    .join('');
}
