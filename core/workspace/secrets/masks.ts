/** A mask stands where a secret was, as in `[masked:3fa9]`. The same value always gets the same one. */
import { ReinsError } from '../../base/errors';
import type { Masks } from '../ports';

const MASK = /\[masked:[\da-f]{4}\]/g;
/** A mask, or what is left of one that was cut or copied badly. */
const STRAY = /\[?masked:[\da-f]{4}\b\]?|(?<![\w)\]])\[ ?masked[:_ -]{1,2}[\da-f]{4} ?\]/gi;
/** This is ordinary text too, so it counts only where an edit has lost a mask. */
const LOOK_ALIKE = /(?<![\w)\]])\[ ?masked(?:[:_ -]{1,2}\w{0,8})? ?\]|masked:[\da-f]{1,4}\b/gi;

export function maskFor(id: string): string {
  return `[masked:${id.slice(0, 4)}]`;
}

export function countMasks(text: string): number {
  return text.includes('[masked:') ? (text.match(MASK)?.length ?? 0) : 0;
}

/** For a text that Reins itself composes and writes, where a mask would mean nothing. */
export function withoutMasks(text: string): string {
  return text.replace(MASK, '…');
}

/** A model that was sent a file as it is may quote a value where the edit sees a mask. */
export function withMasks(text: string, masks: Masks): string {
  const longestFirst = [...masks].sort(([, a], [, b]) => b.length - a.length);
  return longestFirst.reduce(
    (rest, [mask, value]) => (value.length >= 8 ? rest.replaceAll(value, mask) : rest),
    text,
  );
}

/**
 * The text to write for an edited file, with each of its masks turned back into the value. Refuses any other mask,
 * whole or damaged, unless the file had those very characters: a value never moves to another file unseen.
 */
export function unmasked(path: string, edited: string, before: string, masks: Masks): string {
  const rest = (text: string): string => text.replace(MASK, (mask) => (masks.has(mask) ? '' : mask));
  const [had, has] = [rest(before), rest(edited)];
  const ends = [...masks.keys()].map((mask) => mask.slice(mask.indexOf(':')));
  const hasLost = [...masks.keys()].some((mask) => !edited.includes(mask));
  const stray = [
    ...(has.match(STRAY) ?? []),
    ...((hasLost && has.match(LOOK_ALIKE)) || []),
    ...ends.filter((end) => has.includes(end)),
  ].find((piece) => !had.includes(piece));
  if (stray !== undefined) {
    throw new ReinsError(
      'masked',
      `${stray} stands for no value in ${path}, and a mask is never written.`,
      'Keep each mask whole and in its own file. Elsewhere, read the value from the environment, or ask the user to put it in.',
    );
  }
  return edited.replace(MASK, (mask) => masks.get(mask) ?? mask);
}
