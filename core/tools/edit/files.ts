import * as z from 'zod';
import { splitLines } from '../../base/lines';
import { bytesOf, contentOf, encodeContent } from '../../changes/content';
import { unmasked } from '../../workspace/secrets/masks';
import { PLAIN_UTF8 } from '../../workspace/text';
import { editingTool, EditWithdrawn, type ToolContext } from '../file-tool';
import { counted } from '../read/page';
import { nameSchema } from '../tool';
import { refuseEscapes } from './escapes';
import { openTarget, refuseLink, refusePlaceholder, vacantPath } from './guards';
import { unreadIn } from './shown';

const CREATE_FILE = {
  name: 'create_file',
  description: 'Create a new file.',
  parameters: z.object({ path: nameSchema, content: z.string() }),
};

export const createFile = editingTool(CREATE_FILE, async ({ path: written, content }, context) => {
  const path = await vacantPath(written, context.workspace, 'Use apply_patch to change it.');
  await refuseReplacing(path, context);
  refusePlaceholder(path, '', content);
  await refuseEscapes(path, content, '', content);
  return {
    label: path,
    content: `Created ${path} (${counted(splitLines(content).length, 'line')}).`,
    staged: [
      { path, before: null, after: await encodeContent(unmasked(path, content, '', new Map()), PLAIN_UTF8) },
    ],
  };
});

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
