import { contentOf, encodeContent } from '../../changes/content';
import { splitLines } from '../../changes/lines';
import { PLAIN_UTF8 } from '../../host/text';
import type { CREATE_FILE, DELETE_FILE, MOVE_FILE } from '../definitions';
import { counted } from '../read/page';
import type { ToolHandler } from '../tool';
import { openTarget, refuseLink, refusePlaceholder, vacantPath } from './guards';

export const createFile: ToolHandler<typeof CREATE_FILE> = async ({ path: written, content }, context) => {
  const path = await vacantPath(written, context.workspace, 'Use apply_patch to change it.');
  refusePlaceholder(path, '', content);
  return {
    label: path,
    content: `Created ${path} (${counted(splitLines(content).length, 'line')}).`,
    staged: [{ path, before: null, after: await encodeContent(content, PLAIN_UTF8) }],
  };
};

export const moveFile: ToolHandler<typeof MOVE_FILE> = async ({ path: written, new_path }, context) => {
  const { path, bytes, mode } = await openTarget(written, context);
  await refuseLink(written, context.workspace);
  const target = await vacantPath(new_path, context.workspace, 'Choose another name, or delete it first.');
  const content = contentOf(bytes);
  return {
    label: target,
    content: `Moved ${path} to ${target}. References to it are not updated.`,
    staged: [
      { path, before: content, after: null, mode },
      { path: target, before: null, after: content, mode, movedFrom: path },
    ],
  };
};

export const deleteFile: ToolHandler<typeof DELETE_FILE> = async ({ path: written }, context) => {
  const { path, bytes, mode } = await openTarget(written, context);
  await refuseLink(written, context.workspace);
  return {
    label: path,
    content: `Deleted ${path}.`,
    staged: [{ path, before: contentOf(bytes), after: null, mode }],
  };
};
