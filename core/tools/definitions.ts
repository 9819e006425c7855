import * as z from 'zod';
import type { ToolDefinition } from './tool';

const name = z.string().min(1);
const line = z.number().int().min(0);

function define<Shape extends z.ZodRawShape>(
  definition: Omit<ToolDefinition, 'parameters'>,
  shape: Shape,
): ToolDefinition<z.ZodObject<Shape>> {
  return { ...definition, parameters: z.object(shape) };
}

export const READ_FILE = define(
  { name: 'read_file', effect: 'read', description: 'Read a file or some lines.' },
  { path: name, start_line: line.optional(), end_line: line.optional() },
);

export const LIST_DIRECTORY = define(
  { name: 'list_directory', effect: 'read', description: 'List a folder. The root is ".".' },
  { path: z.string() },
);

export const SEARCH_TEXT = define(
  { name: 'search_text', effect: 'read', description: 'Find lines by text or regex.' },
  { query: name, glob: z.string().optional() },
);

export const FIND_FILES = define(
  { name: 'find_files', effect: 'read', description: 'Find files by name, such as **/*.test.ts.' },
  { glob: name },
);

export const CREATE_FILE = define(
  { name: 'create_file', effect: 'edit', description: 'Create a new file.' },
  { path: name, content: z.string() },
);

export const APPLY_PATCH = define(
  {
    name: 'apply_patch',
    effect: 'edit',
    description: 'Replace old_text, unique in the file, with new_text.',
  },
  {
    path: name,
    old_text: z.string(),
    new_text: z.string(),
    replace: z.enum(['every_match', 'whole_file']).optional(),
  },
);

export const MOVE_FILE = define(
  { name: 'move_file', effect: 'edit', description: 'Move or rename a file.' },
  { path: name, new_path: name },
);

export const DELETE_FILE = define(
  { name: 'delete_file', effect: 'edit', description: 'Delete a file.' },
  { path: name },
);

export const RUN_VERIFICATION = define(
  {
    name: 'run_verification',
    effect: 'check',
    description: 'Run a check: test, typecheck or lint.',
  },
  { check: name },
);

export const SHELL = define(
  { name: 'shell', effect: 'shell', description: 'Run a shell command, if the user approves it.' },
  { command: name },
);

export const LOAD_SKILL = define(
  {
    name: 'load_skill',
    effect: 'read',
    description: 'Load a skill that suits the task, or one of its files.',
  },
  { name, file: z.string().optional(), start_line: line.optional() },
);

export const AMEND = define(
  {
    name: 'amend',
    effect: 'context',
    description: 'See or change your own context. "view" lists its items; revise and note need text.',
  },
  {
    op: z.enum(['view', 'elide', 'exclude', 'revise', 'note', 'undo']),
    item: z.string().optional(),
    text: z.string().optional(),
  },
);
