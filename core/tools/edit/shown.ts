/** Which lines of a file the model knows, and so may replace without quoting them. */
import { ReinsError } from '../../base/errors';
import { differences, isBlank, linesOf } from '../../base/lines';
import type { ChangeSet } from '../../changes/change-set';
import { bytesOf, contentOf } from '../../changes/content';
import type { Evidence } from '../../context/item';
import { decodeText, hashOf } from '../../workspace/text';
import type { ToolContext } from '../file-tool';

type Knowledge = Pick<ToolContext, 'shown' | 'made'>;

interface Line {
  readonly text: string;
  isKnown: boolean;
}

/** The refusal to replace these bytes whole, unless the model was shown, or wrote, every line of them. */
export async function unreadIn(
  path: string,
  bytes: Uint8Array,
  knowledge: Knowledge,
): Promise<ReinsError | undefined> {
  const lines = await linesKnown(path, bytes, knowledge);
  const unread = lines.flatMap(({ isKnown }, index) => (isKnown ? [] : [index + 1]));
  const [first] = unread;
  if (first === undefined) return undefined;
  return new ReinsError(
    'unread',
    `You have not seen ${unread.length} of the ${lines.length} lines of ${path} in full, so you cannot replace all of it.`,
    `Change a part with apply_patch and old_text alone, or first read lines ${first}-${unread.at(-1)}.`,
  );
}

/** The stretches of lines that were shown whole. */
export function uncut({ cut = [], ...lines }: Evidence): Evidence[] {
  return [lines.startLine - 1, ...cut]
    .map((before, index) => ({
      ...lines,
      startLine: before + 1,
      endLine: (cut[index] ?? lines.endLine + 1) - 1,
    }))
    .filter(({ startLine, endLine }) => startLine <= endLine);
}

/** A binary file has no lines. A search hit has no hash, so it says nothing of these bytes. */
async function linesKnown(path: string, bytes: Uint8Array, { shown, made }: Knowledge): Promise<Line[]> {
  const lines = linesOf((await decodeText(bytes))?.text ?? '').map((text) => ({
    text,
    isKnown: isBlank(text),
  }));
  const know = (start: number, end: number): void => {
    for (const line of lines.slice(start, end)) line.isKnown = true;
  };
  const hash = hashOf(bytes);
  for (const { startLine, endLine } of shown.filter((each) => each.hash === hash).flatMap(uncut))
    know(startLine - 1, endLine);
  if (lines.every(({ isKnown }) => isKnown)) return lines;

  const origin = originOf(path, contentOf(bytes), made);
  if (!origin) return lines;
  const old = await linesKnown(origin.path, origin.bytes, { shown, made: origin.made });
  const textsOf = (some: readonly Line[]): string[] => some.map(({ text }) => text);
  const last = { oldStart: old.length, oldEnd: old.length, newStart: lines.length, newEnd: lines.length };
  let [oldAt, newAt] = [0, 0];
  for (const { oldStart, oldEnd, newStart, newEnd } of [...differences(textsOf(old), textsOf(lines)), last]) {
    for (; oldAt < oldStart; oldAt++, newAt++) if (old[oldAt]?.isKnown) know(newAt, newAt + 1);
    // To change a word of a line is not to have seen the rest of it.
    if (old.slice(oldStart, oldEnd).every(({ isKnown }) => isKnown)) know(newStart, newEnd);
    [oldAt, newAt] = [oldEnd, newEnd];
  }
  return lines;
}

/** The file of which the model's own edits made this content, and the change sets before those. */
function originOf(
  path: string,
  content: string | null,
  made: readonly ChangeSet[],
): { path: string; bytes: Uint8Array; made: readonly ChangeSet[] } | undefined {
  for (const [index, changes] of [...made.entries()].reverse()) {
    const change = changes.find((each) => each.path === path && each.after === content);
    if (!change) continue;
    const from = changes.find((each) => each.path === change.movedFrom) ?? change;
    return { path: from.path, bytes: bytesOf(from.before) ?? new Uint8Array(), made: made.slice(0, index) };
  }
  return undefined;
}
