/** A failure in the form in which two runs are compared. */
import { shorten } from '../../context/tokens';
import { hashOf } from '../../workspace/text';
import { plainLines } from './failures';
import { NOISE } from './summary';

const LONGEST_MESSAGE = 240;
const DETAIL_LINES = 40;
const LONGEST_DETAIL = 3000;

/** Where it happened, and the code there: both move with any edit. */
const PLACE =
  /^(?:at |❯ |test at |File ".+", line |>? *\d+ ?\||\| *\^|\d+: |npm (?:ERR!|error)|stack backtrace:|\S*:\d+(?::\d+)?\)?$)/;
const VARYING = new RegExp(
  [
    /(?<=\.[a-z]\w{0,4}|localhost|127\.0\.0\.1)(?::\d+)+|(?<=\.\w{1,5}:line) \d+/,
    /\b\d[\d.]* ?m?s\b|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]*/,
    /\b0x[\da-f]{6,}|(?<=\w)@[\da-f]{6,8}\b|(?<=id=')\d{8,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/,
    // Seconds or milliseconds since 1970.
    /\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b/,
    /(?<=[\\/](?:tmp|T|Temp)[\\/])[^\s'"]+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

export interface CheckFailure {
  /** The same from run to run: the file and the test's name, or the file, the rule and its words. */
  readonly id: string;
  /** Why it failed, without what varies between runs. Empty where the id says it all. */
  readonly message: string;
  /** The failure's own output, bounded. */
  readonly detail?: string;
}

/** As a report or the output gives it, at any length. */
export interface RawFailure {
  readonly id: string;
  readonly reason: string;
  readonly detail: string;
  /** It is a compiler's or a linter's, not a test's. */
  readonly isDiagnostic?: boolean;
}

/** The second failure of one name is `name (2)`. */
export function comparable(failures: readonly RawFailure[]): CheckFailure[] {
  const counts = new Map<string, number>();
  return failures.map(({ id: written, reason, detail }) => {
    const id = plainLines(written).join(' ').replace(/\s+/g, ' ').trim();
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return { id: count > 1 ? `${id} (${count})` : id, message: messageOf(reason), detail: bounded(detail) };
  });
}

/** A long message ends in a digest, so that a difference past the cut still shows. */
function messageOf(reason: string): string {
  const lines = plainLines(reason)
    .map((line) => line.trim())
    .filter((line) => !NOISE.test(line) && (!PLACE.test(line) || /error:/i.test(line)))
    .map((line) => line.replace(VARYING, '').replace(/\s+/g, ' '));
  const message = [...new Set(lines)].join(' ');
  if (message.length <= LONGEST_MESSAGE) return message;
  return `${shorten(message, LONGEST_MESSAGE)} #${hashOf(Buffer.from(message)).slice(0, 8)}`;
}

/** Some runners give the reason first and some last, so the middle goes. */
function bounded(detail: string): string {
  const lines = plainLines(detail).filter((line) => !NOISE.test(line));
  for (let half = DETAIL_LINES / 2; ; half -= 1) {
    const kept = lines.length > 2 * half ? [...lines.slice(0, half), '…', ...lines.slice(-half)] : lines;
    const text = kept.join('\n');
    if (text.length <= LONGEST_DETAIL) return text;
  }
}
