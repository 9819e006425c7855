import { isBlank } from '../../base/lines';
import type { Patch } from './replacement';

/** How listings lead a line: ours first, then those of grep, `cat -n`, editors and other agents. */
const SHAPES = [
  /^ {0,8}>? ?L?(\d{1,7}) {0,3}[|│] ?/,
  /^ {0,8}(\d{1,7})[\t→]/,
  /^ {0,8}(?:L|[Ll]ine )?(\d{1,7}): ?/,
  /^[^\s:]{1,200}:(\d{1,7}): ?/,
];
/** These also begin ordinary lines, so it takes a run of consecutive numbers to believe them. */
const DOUBTFUL_SHAPE = /^ {0,8}(\d{1,7})[.)-]?(?: |$)/;

/** The patch without its line numbers, if `oldText` was copied from a listing. */
export function withoutLineNumbers({ oldText, newText }: Patch): Patch | undefined {
  const shape = [...SHAPES, DOUBTFUL_SHAPE].find((candidate) => isListing(oldText, candidate));
  if (!shape) return undefined;
  const numbers = numbersIn(oldText, shape).filter((number) => !Number.isNaN(number));
  const reach = newText.split('\n').length;
  const [low, high] = [(numbers[0] ?? 0) - reach, (numbers.at(-1) ?? 0) + reach];
  // Unless all of the new text is numbered, a number far from the old ones belongs to its line.
  const allNumbered = !numbersIn(newText, shape).some(Number.isNaN);
  return {
    oldText: strip(oldText, shape, () => true),
    newText: strip(newText, shape, (number) => allNumbered || (number >= low && number <= high)),
  };
}

/** New text that is numbered as our own listing would number it at that line. */
export function withoutOwnNumbers(text: string, firstLine: number): string {
  const shape = /^(\d{1,7}) ?\|(?: |$)/;
  const copied = numbersIn(text, shape).every((number, index) => number === firstLine + index);
  return copied ? strip(text, shape, () => true) : text;
}

function isListing(text: string, shape: RegExp): boolean {
  const all = numbersIn(text, shape);
  // A selection often starts just after the first number.
  const numbers = all.length > 1 && Number.isNaN(all[0]) ? all.slice(1) : all;
  const gaps = numbers.slice(1).map((number, index) => number - (numbers[index] ?? 0));
  if (shape === DOUBTFUL_SHAPE) return gaps.length > 0 && gaps.every((gap) => gap === 1);
  return numbers.length > 0 && !numbers.some(Number.isNaN) && gaps.every((gap) => gap > 0);
}

/** One for each line that is not blank; `NaN` where it has none. */
function numbersIn(text: string, shape: RegExp): number[] {
  return text
    .split('\n')
    .filter((line) => !isBlank(line))
    .map((line) => Number(shape.exec(line)?.[1]));
}

function strip(text: string, shape: RegExp, isLineNumber: (number: number) => boolean): string {
  const bare = (line: string): string =>
    line.replace(shape, (prefix, number: string) => (isLineNumber(Number(number)) ? '' : prefix));
  return text.split('\n').map(bare).join('\n');
}
