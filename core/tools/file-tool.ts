/** What the tools that read files or stage edits share. None needs approval, since none writes. */
import { posix } from 'node:path';
import type * as z from 'zod';
import { failureOf, ReinsError } from '../base/errors';
import type { ChangeStep } from '../changes/attempt';
import { type ChangeSet, combine, fileAndFolderIn, pathsOf } from '../changes/change-set';
import { type Draft, type Evidence, type Item, itemIndex, runtimeNote } from '../context/item';
import { callOf } from '../context/projection';
import { failedOutcome } from '../machine/calls';
import type { CallScope, Outcome, Planner } from '../machine/calls/plan';
import { runtimeCall } from '../machine/conclude';
import type { Call, State } from '../machine/state';
import type { Workspace } from '../workspace/ports';
import * as definitions from './definitions';
import { namedPath } from './edit/named-path';
import { hashesOf } from './environment';
import { findFiles, listDirectory, readFile, searchText } from './read';
import { findTool } from './registry';
import { respelledPaths } from './spelling';
import { EditWithdrawn, type ToolContext, type ToolDefinition, type ToolOutput } from './tool';

// The model's calls that read files or stage edits. None needs approval, since none writes.

type Handler<Parameters extends z.ZodObject> = (
  args: z.infer<Parameters>,
  context: ToolContext,
) => Promise<ToolOutput>;

const edits = (): Promise<typeof import('./edit')> => import('./edit');

export const FILE_PLANNERS: Record<string, Planner> = {
  place_code: (scope) => ({ run: async () => (await import('../aids/placing')).placeCode(scope) }),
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

// What a session's items and tasks tell the edit tools: what the model has read, written and lost.

/** The items whose lines reached the model as their files have them. */
export function readItems({ items, seen, amendments }: State): Item[] {
  const revised = new Set(
    amendments.flatMap(({ op, changes }) => (op === 'revise' ? changes.map(({ id }) => id) : [])),
  );
  return items
    .slice(0, seen)
    .filter(({ id, state, metadata }) => (state === 'active' || metadata.wasRead) && !revised.has(id));
}

export function linesShown(state: State): Evidence[] {
  return readItems(state).flatMap(({ kind, metadata }) =>
    kind === 'memory' ? [] : (metadata.evidence ?? []),
  );
}

/** The model's change sets, oldest first. */
export function changesMade({ tasks }: State): ChangeSet[] {
  return tasks.flatMap(({ direct, attempt }) => (direct ? [] : [attempt.applied, attempt.staged]));
}

/**
 * The failed edits that this call, an edit of `paths`, does not make good. One that failed beside it in the
 * same reply stays failed, and several that were lost from one reply take as many later edits.
 */
export function stillFailed({ state, task, call }: CallScope, paths: readonly string[]): string[] {
  const own = state.items.find(({ metadata }) => metadata.callId === call.id);
  if (!own || task.attempt.failedEdits.length === 0) return [];
  const items = state.items.slice(task.firstItem);
  const results = new Map(
    items.filter(({ kind }) => kind === 'tool_result').map((item) => [item.metadata.callId, item]),
  );
  const edits = items.flatMap((item) => {
    const result = item.kind === 'tool_call' ? results.get(item.metadata.callId) : undefined;
    if (!result || findTool(result.source)?.effect !== 'edit') return [];
    const { failed = false } = result.metadata;
    const path = failed
      ? namedPath(String(callOf(item).arguments.path), state.workspace, paths)
      : result.label;
    return [{ at: itemIndex(item.id), path, failed }];
  });
  const rewrites = call.name !== 'apply_patch' || call.arguments.replace === 'whole_file';

  const failedBeside = (path: string): boolean =>
    !rewrites && edits.some((edit) => edit.failed && edit.path === path && edit.at >= state.seen);
  const isOwed = (path: string, { id, metadata: { lostEdits = [] } }: Item): boolean => {
    const lost = lostEdits.filter((each) => each === path).length;
    if (lost === 0 || itemIndex(id) > itemIndex(own.id)) return lost > 0;
    const since = edits.filter((edit) => !edit.failed && edit.at > itemIndex(id) && edit.path === path);
    return path !== '' && !rewrites && since.length + 1 < lost;
  };
  return task.attempt.failedEdits.filter(
    (path) =>
      (path === '' || paths.includes(path)) &&
      (failedBeside(path) || items.some((item) => isOwed(path, item))),
  );
}
