import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import { splitLines } from '../../base/lines';
import type { FileChange } from '../../changes/change-set';
import { bytesOf, contentOf, encodeContent } from '../../changes/content';
import type { WorkspaceFile } from '../../workspace/ports';
import { unmasked } from '../../workspace/secrets/masks';
import { PLAIN_UTF8 } from '../../workspace/text';
import { editingTool, EditWithdrawn, type ToolContext, type ToolOutput, UnseenFile } from '../file-tool';
import { counted } from '../read/page';
import { nameSchema } from '../tool';
import { applyPatch } from './apply-patch';
import { refuseEscapes } from './escapes';
import { openTarget, refuseLink, refusePlaceholder, vacantPath } from './guards';
import { unreadIn } from './shown';

const CREATE_FILE = {
  name: 'create_file',
  description: 'Create a new file.',
  parameters: z.object({ path: nameSchema, content: z.string() }),
};

/** Stands for the content of an earlier call. As a parameter it would be paid for in every request. */
const AS_SENT = /^\s*\(as sent for (.+)\)\s*$/;

export const createFile = editingTool(CREATE_FILE, async ({ path: written, content: given }, context) => {
  const content = spelledOut(given, context);
  const origin = AS_SENT.exec(given)?.[1];
  const existing = await context.workspace.read(written);
  if (existing?.text !== undefined) return replace(existing, content, origin ?? written, context);
  const path = await vacantPath(written, context.workspace, 'It is not a text file: choose another path.');
  await refuseReplacing(path, context);
  refusePlaceholder(path, '', content);
  await refuseEscapes(path, content, '', content);
  return {
    label: path,
    content: `Created ${path} (${counted(splitLines(content).length, 'line')}).`,
    staged: [
      { path, before: null, after: await encodeContent(unmasked(path, content, '', new Map()), PLAIN_UTF8) },
      ...(origin === undefined ? [] : await leftAlone(origin, context)),
    ],
  };
});

function spelledOut(content: string, { sentFor }: ToolContext): string {
  const path = AS_SENT.exec(content)?.[1];
  const sent = path === undefined ? content : sentFor(path).findLast((each) => !AS_SENT.test(each));
  if (sent !== undefined) return sent;
  throw new ReinsError('not_sent', `There is no earlier content for ${path}.`, 'Write the content out.');
}

/** It stages nothing, and makes good a failed edit of that file. */
function unchanged(path: string, bytes: Uint8Array): FileChange {
  return { path, before: contentOf(bytes), after: contentOf(bytes) };
}

/** Once its content has found another path, nothing is owed to the file that was in the way. */
async function leftAlone(written: string, { workspace, seen }: ToolContext): Promise<FileChange[]> {
  const file = await workspace.read(written).catch(() => undefined);
  return file && seen.get(file.path) === file.hash ? [unchanged(file.path, file.bytes)] : [];
}

/** A file that the model knows is replaced. For any other it is shown the file, and need not write its content again. */
async function replace(
  { path, bytes, text, hash, origin }: WorkspaceFile,
  content: string,
  sentFor: string,
  context: ToolContext,
): Promise<ToolOutput> {
  if (text === content)
    return { label: path, content: `${path} already has this content.`, staged: [unchanged(path, bytes)] };
  const isStale = origin !== 'staged' && (context.seen.get(path) ?? hash) !== hash;
  if (isStale || (await unreadIn(path, bytes, context))) {
    throw new UnseenFile(
      'exists',
      `${path} already exists, and you have not seen all of it as it is now.`,
      `Once you have, change it with apply_patch. Or to replace it, or use another path, call create_file with only this as content: (as sent for ${sentFor})`,
    );
  }
  const { staged } = await applyPatch.perform(
    { path, old_text: '', new_text: content, replace: 'whole_file' },
    context,
  );
  return {
    label: path,
    content: `Replaced ${path}, which already existed (now ${counted(splitLines(content).length, 'line')}).`,
    staged,
  };
}

const MOVE_FILE = {
  name: 'move_file',
  description: 'Move or rename a file.',
  parameters: z.object({ path: nameSchema, new_path: nameSchema }),
};

export const moveFile = editingTool(MOVE_FILE, async ({ path: written, new_path }, context) => {
  const { path, bytes, mode } = await openTarget(written, context);
  await refuseLink(written, context.workspace);
  const target = await vacantPath(new_path, context.workspace, 'Choose another name, or delete it first.');
  await refuseReplacing(target, context);
  const content = contentOf(bytes);
  return {
    label: target,
    content: `Moved ${path} to ${target}. References to it are not updated.`,
    staged: [
      { path, before: content, after: null, mode },
      { path: target, before: null, after: content, mode, movedFrom: path },
    ],
  };
});

const DELETE_FILE = {
  name: 'delete_file',
  description: 'Delete a file.',
  parameters: z.object({ path: nameSchema }),
};

export const deleteFile = editingTool(DELETE_FILE, async ({ path: written }, context) => {
  const { path, bytes, mode } = await openTarget(written, context);
  await refuseLink(written, context.workspace);
  const unread = await unreadIn(path, bytes, context);
  // A file that was moved aside for another is replaced by it once it is deleted.
  const origin = context.changed.find((change) => change.path === path)?.movedFrom;
  if (unread && origin !== undefined && (await context.workspace.read(origin))) throw unread;
  return {
    label: path,
    content: `Deleted ${path}.`,
    remark: unread && `The model chose to delete ${path} without having read all of it.`,
    staged: [{ path, before: contentOf(bytes), after: null, mode }],
  };
});

/** To fill the place of a file that the task deleted is to replace that file. If that is refused, it comes back. */
async function refuseReplacing(path: string, context: ToolContext): Promise<void> {
  const { changed } = context;
  const deleted = changed.find((change) => change.path === path);
  const bytes = bytesOf(deleted?.before ?? null);
  if (!deleted || !bytes || changed.some(({ movedFrom, after }) => movedFrom === path && after !== null))
    return;
  const unread = await unreadIn(path, bytes, context);
  if (!unread) return;
  throw new EditWithdrawn(
    { ...unread.failure, cause: `${unread.failure.cause} Its deletion is taken back.` },
    [{ path, before: null, after: deleted.before, mode: deleted.mode }],
  );
}
