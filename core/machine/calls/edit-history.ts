/** What a session's items and tasks tell the edit tools: what the model has read, written and lost. */
import type { ChangeSet } from '../../changes/change-set';
import { type Evidence, type Item, itemIndex } from '../../context/item';
import { callOf } from '../../context/projection';
import { namedPath } from '../../tools/edit/named-path';
import { findTool } from '../../tools/registry';
import type { State } from '../state';
import type { CallScope } from './plan';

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
