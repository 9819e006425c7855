/** The model's calls that read files or stage edits. None needs approval, since none writes. */
import { posix } from 'node:path';
import type * as z from 'zod';
import type { ChangeStep } from '../../changes/attempt';
import { combine, fileAndFolderIn, pathsOf } from '../../changes/change-set';
import { type Draft, runtimeNote } from '../../context/item';
import { failureOf, ReinsError } from '../../errors';
import type { Workspace } from '../../host/ports';
import * as definitions from '../../tools/definitions';
import { findFiles, listDirectory, readFile, searchText } from '../../tools/read';
import { respelledPaths } from '../../tools/spelling';
import { EditWithdrawn, type ToolContext, type ToolDefinition, type ToolOutput } from '../../tools/tool';
import { runtimeCall } from '../conclude';
import type { Call } from '../state';
import { hashesOf } from './disk';
import { changesMade, linesShown, stillFailed } from './edit-history';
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

function contextOf({ workspace, budget, state, task, signal }: CallScope): ToolContext {
  return {
    workspace,
    budget,
    signal,
    seen: new Map(Object.entries(state.hashes)),
    shown: linesShown(state),
    made: changesMade(state),
    changed: combine(task.attempt.applied, task.attempt.staged),
  };
}

async function respelled({ call, workspace, task: { attempt, prompt } }: CallScope): Promise<Call> {
  const spellings = { workspace, prompt, staged: pathsOf(attempt.staged) };
  return { ...call, arguments: await respelledPaths(call.arguments, spellings) };
}

function reading<Parameters extends z.ZodObject>(
  tool: ToolDefinition<Parameters>,
  handle: Handler<Parameters>,
): Planner {
  return (scope) => ({
    run: async () => ({
      result: await handle(tool.parameters.parse((await respelled(scope)).arguments), contextOf(scope)),
    }),
  });
}

function editing<Parameters extends z.ZodObject>(
  tool: ToolDefinition<Parameters>,
  handle: Handler<Parameters>,
): Planner {
  return (scope) => ({
    run: async () => {
      const call = await respelled(scope);
      return handle(tool.parameters.parse(call.arguments), contextOf(scope))
        .then((output) => staged(scope, output))
        .catch((error: unknown) => failedEdit({ ...scope, call }, error));
    },
  });
}

function staged(scope: CallScope, { staged: changes = [], remark, ...result }: ToolOutput): Outcome {
  const folder = fileAndFolderIn(combine(scope.task.attempt.staged, changes));
  if (folder !== undefined)
    throw new ReinsError('is_folder', `${folder} is a folder.`, 'Choose another path.');
  return {
    result,
    steps: [{ kind: 'staged', changes }, ...stillFailed(scope, pathsOf(changes)).map(failedStep)],
    hashes: hashesOf(changes, 'after'),
    drafts: remark === undefined ? [] : [remarkDraft(remark)],
  };
}

function failedStep(path: string): ChangeStep {
  return { kind: 'edit_failed', path };
}

function remarkDraft(remark: string): Draft {
  const note = runtimeNote('remark', remark);
  const metadata = { ...note.metadata, remarks: [remark] };
  return { ...note, metadata, state: 'excluded', reason: 'for the user only', decidedBy: 'runtime' };
}

export async function failedEdit(
  { call, workspace }: Pick<CallScope, 'call' | 'workspace'>,
  error: unknown,
): Promise<Outcome> {
  const failure = failureOf(error);
  if (error instanceof EditWithdrawn) {
    const { staged: changes } = error;
    return {
      ...failedOutcome(call, failure),
      steps: [{ kind: 'staged', changes }, ...pathsOf(changes).map(failedStep)],
      hashes: hashesOf(changes, 'after'),
    };
  }
  const written = String(call.arguments.path);
  const named = await workspace.resolve(written).catch(() => posix.normalize(written));
  const path = failure.code === 'not_found' ? await namesakeOf(named, workspace) : named;
  return {
    ...failedOutcome(call, failure),
    steps: [failedStep(path)],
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
