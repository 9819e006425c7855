/** The model's calls that read files or stage edits. None needs approval, since none writes. */
import { posix } from 'node:path';
import type * as z from 'zod';
import type { ChangeStep } from '../../changes/attempt';
import { combine, fileAndFolderIn } from '../../changes/change-set';
import { failureOf, ReinsError } from '../../errors';
import type { Workspace } from '../../host/ports';
import * as definitions from '../../tools/definitions';
import { findFiles, listDirectory, readFile, searchText } from '../../tools/read';
import type { ToolContext, ToolDefinition, ToolOutput } from '../../tools/tool';
import { runtimeCall } from '../conclude';
import { INVALID_CALL } from '../reply';
import { hashesOf } from './disk';
import { failedOutcome } from './finish';
import type { CallScope, Outcome, Planner } from './plan';

type Handler<Parameters extends z.ZodObject> = (
  args: z.infer<Parameters>,
  context: ToolContext,
) => Promise<ToolOutput>;

const edits = (): Promise<typeof import('../../tools/edit')> => import('../../tools/edit');

export const FILE_PLANNERS: Record<string, Planner> = {
  place_code: (scope) => ({ run: async () => (await import('./placing')).placeCode(scope) }),
  read_file: reading(definitions.READ_FILE, readFile),
  list_directory: reading(definitions.LIST_DIRECTORY, listDirectory),
  search_text: reading(definitions.SEARCH_TEXT, searchText),
  find_files: reading(definitions.FIND_FILES, findFiles),
  create_file: editing(definitions.CREATE_FILE, async (...args) => (await edits()).createFile(...args)),
  apply_patch: editing(definitions.APPLY_PATCH, async (...args) => (await edits()).applyPatch(...args)),
  move_file: editing(definitions.MOVE_FILE, async (...args) => (await edits()).moveFile(...args)),
  delete_file: editing(definitions.DELETE_FILE, async (...args) => (await edits()).deleteFile(...args)),
};

function contextOf({ workspace, budget, state, signal }: CallScope): ToolContext {
  return { workspace, budget, signal, seen: new Map(Object.entries(state.hashes)) };
}

function reading<Parameters extends z.ZodObject>(
  tool: ToolDefinition<Parameters>,
  handle: Handler<Parameters>,
): Planner {
  return (scope) => ({
    run: async () => ({
      result: await handle(tool.parameters.parse(scope.call.arguments), contextOf(scope)),
    }),
  });
}

function editing<Parameters extends z.ZodObject>(
  tool: ToolDefinition<Parameters>,
  handle: Handler<Parameters>,
): Planner {
  return (scope) => ({
    run: () =>
      handle(tool.parameters.parse(scope.call.arguments), contextOf(scope))
        .then((output) => staged(scope, output))
        .catch((error: unknown) => failedEdit(scope, error)),
  });
}

function staged({ state, task }: CallScope, { staged: changes = [], ...result }: ToolOutput): Outcome {
  const folder = fileAndFolderIn(combine(task.attempt.staged, changes));
  if (folder !== undefined)
    throw new ReinsError('is_folder', `${folder} is a folder.`, 'Choose another path.');
  const steps: ChangeStep[] = [{ kind: 'staged', changes }];
  // An edit too broken to name its file is made good by a later reply's edit, not by its neighbour.
  const besideBroken = state.items
    .slice(state.seen)
    .some(({ metadata }) => metadata.purpose === INVALID_CALL);
  if (besideBroken && task.attempt.failedEdits.includes('')) steps.push({ kind: 'edit_failed', path: '' });
  return { result, steps, hashes: hashesOf(changes, 'after') };
}

export async function failedEdit(
  { call, workspace }: Pick<CallScope, 'call' | 'workspace'>,
  error: unknown,
): Promise<Outcome> {
  const failure = failureOf(error);
  const written = String(call.arguments.path);
  const named = await workspace.resolve(written).catch(() => posix.normalize(written));
  const path = failure.code === 'not_found' ? await namesakeOf(named, workspace) : named;
  return {
    ...failedOutcome(call, failure),
    steps: [{ kind: 'edit_failed', path }],
    after: (state) => (failure.code === 'stale' ? [runtimeCall(state, 'read_file', { path }, true)] : []),
  };
}

/** A model that gets only the folder wrong means the one file of that name, and can make the edit good there. */
async function namesakeOf(path: string, workspace: Workspace): Promise<string> {
  const [only, another] = (await workspace.files()).filter(
    (file) => posix.basename(file) === posix.basename(path),
  );
  return only !== undefined && another === undefined ? only : path;
}
