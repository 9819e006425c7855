/** Turns the code in a weak model's answer into ordinary edits of the runtime's, which go through the gate. */
import { differences, toLf } from '../../base/lines';
import { type ChangeSet, combine } from '../../changes/change-set';
import { decodeContent } from '../../changes/content';
import { newSyntaxErrors } from '../../changes/diagnostics/syntax';
import { type Arguments, type Evidence, itemIndex } from '../../context/item';
import type { CallScope, Outcome } from '../../machine/calls/plan';
import { runtimeCall } from '../../machine/conclude';
import { triesAfresh } from '../../machine/rewriting';
import { uses } from '../../policy/aids';
import { uncut } from '../../tools/edit/shown';
import { hashesOf, modelsWorkspace } from '../../tools/environment';
import { readItems } from '../../tools/file-tool';
import type { Workspace } from '../../workspace/ports';
import { textsAfter } from './place';

type Edit = readonly [tool: string, args: Arguments];

export async function placeCode(scope: CallScope): Promise<Outcome> {
  const { state, task, workspace, environment } = scope;
  // A new try takes the place of the one that failed, so that what passes in the end is no larger than it must be.
  const made = combine(task.attempt.applied, task.attempt.staged);
  const failed = triesAfresh(state, task) && !hasUserSteered(scope) ? made : [];
  const base =
    failed.length === 0
      ? workspace
      : modelsWorkspace(
          environment,
          state,
          failed.map((change) => ({ ...change, after: change.before })),
        );
  const shown = await movedBy(failed.length === 0 ? made : [], shownOf(scope));
  const texts = await textsAfter({ prompt: task.prompt, answer: task.answer, shown }, base);
  if (texts.size === 0 || (uses(state.settings, 'redraw') && !(await allParse(texts, base)))) return {};

  const edits: Edit[] = [];
  for (const path of new Set([...texts.keys(), ...failed.map((change) => change.path)])) {
    edits.push(
      ...editsFor(path, await textOf(workspace, path), texts.get(path) ?? (await textOf(base, path))),
    );
  }
  return {
    hashes: hashesOf(made, 'after'),
    after: (now) =>
      edits.map(([tool, args], index) =>
        runtimeCall({ ...now, callCount: now.callCount + index }, tool, args, true),
      ),
  };
}

/** Once the user has edited, picked from or added to a change, it is theirs too, and a new try builds on it. */
function hasUserSteered({ state, task }: CallScope): boolean {
  const own = state.items.slice(task.firstItem);
  const since = own.slice(
    own.findIndex(({ source }) => source === 'apply_patch' || source === 'create_file'),
  );
  return since.some(
    ({ source, metadata: { purpose } }) =>
      source === 'user' || purpose === 'edited proposal' || purpose === 'rejected hunks',
  );
}

/** Where the lines that were shown before these changes are now. */
async function movedBy(changes: ChangeSet, shown: readonly Evidence[]): Promise<Evidence[]> {
  const [hashBefore, hashAfter] = [hashesOf(changes, 'before'), hashesOf(changes, 'after')];
  const moved: Evidence[] = [];
  for (const { path, before, after } of changes) {
    const [old = [], fresh = []] = await Promise.all(
      [before, after].map(async (content) => (await decodeContent(content))?.text.split('\n')),
    );
    const found = differences(old, fresh);
    const shift = (line: number): number => {
      const above = found.findLast(({ oldStart }) => oldStart < line);
      return above ? Math.max(above.newStart, line + above.newEnd - above.oldEnd) : line;
    };
    for (const { startLine, endLine } of shown.filter(
      (lines) => lines.path === path && lines.hash === hashBefore[path],
    ))
      moved.push({
        path,
        hash: hashAfter[path],
        startLine: shift(startLine - 1) + 1,
        endLine: shift(endLine),
      });
  }
  return [...shown, ...moved];
}

/** This task's passages first, in the order of their likelihood. */
function shownOf({ state, task }: CallScope): Evidence[] {
  const items = readItems(state).filter((item) => item.state === 'active');
  const earlier = items.filter(({ id }) => itemIndex(id) < task.firstItem);
  return [...items.slice(earlier.length), ...earlier.reverse()]
    .flatMap(({ metadata }) => metadata.evidence ?? [])
    .flatMap(uncut);
}

async function textOf(workspace: Workspace, path: string): Promise<string | undefined> {
  const text = (await workspace.read(path))?.text;
  return text === undefined ? undefined : toLf(text);
}

async function allParse(texts: ReadonlyMap<string, string>, base: Workspace): Promise<boolean> {
  for (const [path, text] of texts) {
    if ((await newSyntaxErrors(path, (await textOf(base, path)) ?? '', text)).length > 0) return false;
  }
  return true;
}

function editsFor(path: string, now: string | undefined, wanted: string | undefined): Edit[] {
  if (now === wanted) return [];
  if (now === undefined) return [['create_file', { path, content: wanted }]];
  return [
    wanted === undefined
      ? ['delete_file', { path }]
      : ['apply_patch', { path, ...patchBetween(now, wanted) }],
  ];
}

/** From the first line that differs to the last, with as many lines around as make it unique. */
function patchBetween(now: string, wanted: string): { old_text: string; new_text: string } {
  const [old, fresh] = [now.split('\n'), wanted.split('\n')];
  const found = differences(old, fresh);
  const [start, tail] = [found[0]?.oldStart ?? 0, old.length - (found.at(-1)?.oldEnd ?? 0)];
  for (let margin = 1; ; margin *= 2) {
    const part = (lines: string[]): string =>
      lines.slice(Math.max(0, start - margin), lines.length - Math.max(0, tail - margin)).join('\n');
    const old_text = part(old);
    const isUnique = old_text.trim() !== '' && now.indexOf(old_text) === now.lastIndexOf(old_text);
    if (isUnique || old_text === now) return { old_text, new_text: part(fresh) };
  }
}
