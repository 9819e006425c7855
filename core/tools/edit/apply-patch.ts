import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import { countLineEnds, differences, isBlank, linesOf, toLf, withLineEndsOf } from '../../base/lines';
import { contentOf } from '../../changes/content';
import { type Patched, patchText } from '../../changes/patch';
import { closestLine } from '../../changes/patch/closest';
import { withoutOwnNumbers } from '../../changes/patch/line-numbers';
import type { Patch } from '../../changes/patch/replacement';
import { aroundChanges } from '../../workspace/long-lines';
import { unmasked, withMasks } from '../../workspace/secrets/masks';
import { decodeText, encodeText, hashOf } from '../../workspace/text';
import { editingTool, type ToolContext } from '../file-tool';
import { nameSchema } from '../tool';
import { looksEscaped, refuseEscapes } from './escapes';
import { evidenceFor, excerptOf, MAX_LINE_LENGTH } from './excerpt';
import { openTarget, refusePlaceholder, type Target } from './guards';
import { unreadIn } from './shown';

const MAX_MATCHES_SHOWN = 5;
/** With more unlike characters than this, the lines are in another script, which the model can see. */
const MAX_CHARACTERS_NAMED = 3;

const APPLY_PATCH = {
  name: 'apply_patch',
  description: 'Replace old_text, unique in the file, with new_text.',
  parameters: z.object({
    path: nameSchema,
    old_text: z.string(),
    new_text: z.string(),
    replace: z.enum(['every_match', 'whole_file']).optional(),
  }),
};

export const applyPatch = editingTool(APPLY_PATCH, async (args, context) => {
  const file = await openTarget(args.path, context);
  const { path } = file;
  const decoded = await decodeText(file.bytes);
  if (!decoded) throw new ReinsError('binary', `${path} is not a text file.`, 'Leave it as it is.');

  // The edit is made on the text as the model sees it, so that it cannot reach into a secret.
  const { masks, text: before = '' } = file;
  const patch = { oldText: withMasks(args.old_text, masks), newText: withMasks(args.new_text, masks) };
  const { text, places } =
    args.replace === 'whole_file' || (patch.oldText === '' && before === '')
      ? { text: await rewritten(file, before, patch, context), places: 1 }
      : patched(path, before, patch, args.replace === 'every_match', context.budget);
  if (text === before) {
    throw new ReinsError(
      'no_change',
      `The edit leaves ${path} as it is.`,
      'Put the changed lines in new_text.',
    );
  }
  await refuseEscapes(path, patch.newText, before, text);

  const bytes = await encodeText(unmasked(path, text, before, masks), decoded.format);
  const lines = linesOf(text);
  const ranges = differences(linesOf(before), lines).map(({ newStart, newEnd }) => ({
    startLine: newStart,
    endLine: newEnd + 1,
  }));
  const excerpt = excerptOf(aroundChanges(linesOf(before), lines, MAX_LINE_LENGTH), ranges, context.budget);
  const hash = hashOf(bytes);
  const summary = `Edited ${path}${places > 1 ? ` in ${places} places` : ''}.`;
  return {
    label: path,
    content: excerpt.text === '' ? summary : `${summary} It now reads:\n${excerpt.text}`,
    evidence: excerpt.shown.map((range) => evidenceFor(path, hash, lines, range)),
    staged: [{ path, before: contentOf(file.bytes), after: contentOf(bytes) }],
  };
});

/** The file keeps its line ends, and whether it ends in one. */
async function rewritten(
  { path, bytes }: Target,
  text: string,
  { oldText, newText }: Patch,
  context: ToolContext,
): Promise<string> {
  if (text === '') return newText;
  const unread = await unreadIn(path, bytes, context);
  if (unread) throw unread;
  const rest = isBlank(oldText) ? undefined : patchText(text, { oldText, newText: '' });
  if (rest && (rest.kind !== 'patched' || !isBlank(rest.text))) {
    throw new ReinsError(
      'not_whole_file',
      `"whole_file" replaces all of ${path}, but old_text is not all of it.`,
      'To replace only old_text, leave out "replace". To replace the whole file, leave old_text empty.',
    );
  }
  const sent = toLf(newText.replace(/^\ufeff/, ''));
  const fresh = /^1 ?\|/.test(text) ? sent : withoutOwnNumbers(sent, 1);
  refusePlaceholder(path, text, fresh);
  const ending = fresh !== '' && /[\r\n]$/.test(text) ? '\n' : '';
  return withLineEndsOf(text, fresh.replace(/\n$/, '') + ending);
}

function patched(
  path: string,
  text: string,
  patch: Patch,
  everyMatch: boolean,
  budget: number,
): { text: string; places: number } {
  if (patch.oldText === '') {
    throw new ReinsError(
      'empty_old_text',
      `old_text is empty, so it names no place in ${path}.`,
      'To add lines, put a neighbouring line in old_text, and repeat it in new_text beside the new ones.',
    );
  }
  const result = patchText(text, patch, everyMatch);
  if (result.kind === 'none') throw noMatch(path, linesOf(text), result.patch, budget);
  if (result.kind === 'several') throw severalMatches(path, linesOf(text), result, patch, budget);
  refusePlaceholder(path, result.patch.oldText, result.patch.newText);
  return result;
}

function noMatch(path: string, lines: string[], { oldText, newText }: Patch, budget: number): ReinsError {
  const wanted = linesOf(oldText.trim());
  const line = isBlank(oldText) ? undefined : closestLine(lines, wanted);
  const range = line === undefined ? [] : [{ startLine: line - 1, endLine: line + wanted.length }];
  const { text, shown } = excerptOf(lines, range, budget);
  const cure =
    shown.length === 0
      ? 'Read the file, and copy old_text from it.'
      : `Copy it from the closest lines, without their numbers:\n${text}`;
  const made = !isBlank(newText) && lines.join('\n').includes(newText.trim());
  const hint = made ? ', but new_text is: the edit may already be made' : '';
  const closest = line === undefined ? [] : lines.slice(line - 1, line - 1 + wanted.length);
  const why = looksEscaped(oldText)
    ? ' It has escapes such as \\n: where the file has a line break, send a real one.'
    : unlikeCharacters(closest.join(''), oldText);
  return new ReinsError('no_match', `old_text is not in ${path}${hint}.${why}`, cure);
}

/** Names what may look like another character, such as a Cyrillic letter in a Latin word. */
function unlikeCharacters(closest: string, oldText: string): string {
  const named = (text: string, other: string, where: string): string => {
    const odd = [...new Set(text.match(/\P{ASCII}/gu))].filter((character) => !other.includes(character));
    const code = (character: string): string =>
      `${character} (U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')})`;
    return odd.length > 0 && odd.length <= MAX_CHARACTERS_NAMED
      ? ` Only ${where} has ${odd.map(code).join(', ')}.`
      : '';
  };
  return closest === ''
    ? ''
    : named(closest, oldText, 'the closest text') + named(oldText, closest, 'old_text');
}

function severalMatches(
  path: string,
  lines: string[],
  matches: Extract<Patched, { kind: 'several' }>,
  { oldText }: Patch,
  budget: number,
): ReinsError {
  const height = Math.min(2, countLineEnds(oldText.trim()));
  const ranges = matches.lines
    .slice(0, MAX_MATCHES_SHOWN)
    .map((line) => ({ startLine: line - 1, endLine: line + height + 1 }));
  return new ReinsError(
    'several_matches',
    `old_text is in ${path} ${matches.lines.length} times.`,
    `Add a neighbouring line to make it unique, or set replace to "every_match".\n${excerptOf(lines, ranges, budget).text}`,
  );
}
