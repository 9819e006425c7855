import * as z from 'zod';
import { failureOf, ReinsError } from '../../base/errors';
import { linesOf } from '../../base/lines';
import { cutLines } from '../../context/item';
import { fits, mostThatFit, shorten, shortenToFit } from '../../context/tokens';
import { outline } from '../../search/outline';
import { numberLines } from '../../search/passages';
import { missingPath } from '../../workspace/nearest';
import type { WorkspaceFile } from '../../workspace/ports';
import { readingTool, type ToolOutput } from '../file-tool';
import { lineSchema, nameSchema } from '../tool';
import { listDirectory } from './list-directory';
import { counted, cutNotice, joinLines, type NextCall, page } from './page';

interface Range {
  readonly start: number;
  readonly end: number;
}

interface TextFile extends WorkspaceFile {
  readonly lines: readonly string[];
}

/** Past this a line is data, which should not crowd out the lines around it. */
const LONG_LINE = 2000;
const LONG_LINE_PREVIEW = 200;
/** A longer file is data, and outlining it would take seconds. */
const LONGEST_OUTLINED = 2 * 1024 * 1024;
const OUTLINE_SHARE = 0.6;
/** Room for the heading of an outline, a first line and the notice. */
const OUTLINE_RESERVE = 80;

const READ_FILE = {
  name: 'read_file',
  description: 'Read a file or some lines.',
  parameters: z.object({
    path: nameSchema,
    start_line: lineSchema.optional(),
    end_line: lineSchema.optional(),
  }),
};

export const readFile = readingTool(READ_FILE, async (args, context): Promise<ToolOutput> => {
  const { workspace, budget } = context;
  const found = await workspace.read(args.path).catch((error: unknown) => {
    if (failureOf(error).code === 'is_folder') return 'folder' as const;
    throw error;
  });
  if (found === 'folder') return listDirectory.perform(args, context);
  if (found === undefined) {
    // Models copy references such as `src/a.ts:12-40` whole.
    const reference = /(?::|#L)(\d+)(?:-L?(\d+))?$/.exec(args.path);
    if (reference && reference.index > 0) {
      const range = { start_line: Number(reference[1]), end_line: Number(reference[2] ?? 0) };
      return readFile.perform({ ...range, ...args, path: args.path.slice(0, reference.index) }, context);
    }
    const [path, existing] = await Promise.all([workspace.resolve(args.path), workspace.files()]);
    if (existing.some((other) => other.startsWith(`${path}/`))) return listDirectory.perform(args, context);
    throw missingPath(path, existing);
  }
  if (found.text === undefined) {
    const content = `This is a binary file of ${counted(found.bytes.length, 'byte')}; it cannot be shown as text.`;
    return { label: found.path, content: shortenToFit(content, budget) };
  }
  if (found.text === '') return excerpt(found, { start: 1, end: 1 }, 'The file is empty.');

  const file = { ...found, lines: linesOf(found.text) };
  const range = rangeOf(file, args.start_line, args.end_line);
  const whole = numberLines(
    file.lines.slice(range.start - 1, Math.min(range.end, range.start + budget)),
    range.start,
  );
  if (fits(whole, budget)) return excerpt(file, range, whole);
  const ranged = args.start_line !== undefined || args.end_line !== undefined;
  return partOf(file, range, ranged ? '' : await outlineWithin(file, budget), budget);
});

/** Forgives a 0 for either end, ends the wrong way round, and an end past the last line. */
export function rangeOf({ path, lines }: Pick<TextFile, 'path' | 'lines'>, first = 0, last = 0): Range {
  const start = Math.max(1, Math.min(first, last || Infinity));
  if (start > lines.length) {
    throw new ReinsError(
      'bad_range',
      `${path} has only ${counted(lines.length, 'line')}.`,
      `Use a start_line from 1 to ${lines.length}.`,
    );
  }
  return { start, end: Math.min(lines.length, Math.max(first, last || Infinity)) };
}

/** The beginning of a range that is too long to show whole. */
function partOf(file: TextFile, { start, end }: Range, heading: string, budget: number): ToolOutput {
  const lines = file.lines.slice(start - 1, Math.min(end, start + budget));
  const isLong = lines.map((line) => line.length > LONG_LINE || !fits(line, budget));
  const shown = lines.map((line, at) =>
    isLong[at] && start < end ? shorten(line, LONG_LINE_PREVIEW) : line,
  );
  const firstLong = isLong.indexOf(true);
  const call = (start_line: number, end_line?: number): NextCall => ({
    tool: READ_FILE.name,
    args: { path: file.path, start_line, end_line },
    change: `start_line ${start_line}${end_line === undefined ? '' : `, end_line ${end_line}`}`,
  });
  const notice = (count: number): string => {
    const next = start + count;
    const long = firstLong >= 0 && firstLong < count ? start + firstLong : undefined;
    if (start === end) return `[Line ${start} is cut. search_text shows any part of it.]`;
    if (next > end) return long ? cutNotice(`Line ${long} is cut`, call(long, long), budget) : '';
    const what = `Lines ${next}-${end}${long ? ` and part of ${long}` : ''} cut`;
    return cutNotice(what, call(next, end < file.lines.length ? end : undefined), budget);
  };
  const body = (count: number): string => joinLines(heading, numberLines(shown.slice(0, count), start));
  const part = page({ count: lines.length, body, notice }, budget);
  // A page shortens its first line if nothing else makes it fit.
  const isCrammed = !part.content.startsWith(body(part.shown));
  const cut = lines
    .slice(0, part.shown)
    .flatMap((line, at) => (isCrammed || shown[at] !== line ? [start + at] : []));
  return excerpt(file, { start, end: start + part.shown - 1 }, part.content, cut);
}

/** The outer levels of the outline, as deep as its share of the budget allows. */
async function outlineWithin(file: TextFile, budget: number): Promise<string> {
  const room = Math.min(budget * OUTLINE_SHARE, budget - OUTLINE_RESERVE);
  if (room <= 0 || file.bytes.length > LONGEST_OUTLINED) return '';
  const entries = await outline(file.path, file.text ?? '');
  const rowsTo = (deepest: number): string[] =>
    entries
      .filter(({ depth }) => depth <= deepest)
      .map(
        (entry) => `${' '.repeat(entry.depth)}${entry.startLine}-${entry.endLine} ${shorten(entry.name, 80)}`,
      );
  const rows = [2, 1].map(rowsTo).find((level) => fits(level.join('\n'), room)) ?? rowsTo(0);
  const count = mostThatFit(rows.length, room, (some) => rows.slice(0, some).join('\n'));
  if (count === 0) return '';
  return joinLines(
    `Outline of all ${file.lines.length} lines:`,
    ...rows.slice(0, count),
    count < rows.length ? `and ${rows.length - count} more` : '',
    'It begins:',
  );
}

function excerpt(
  { path, hash }: WorkspaceFile,
  { start, end }: Range,
  content: string,
  cut: readonly number[] = [],
): ToolOutput {
  return {
    label: `${path}:${start}-${end}`,
    content,
    evidence: [{ path, startLine: start, endLine: end, hash, ...cutLines(cut) }],
  };
}
