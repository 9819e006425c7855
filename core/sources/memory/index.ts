import { wasRelieved } from '../../context/budget';
import {
  addedItems,
  type Evidence,
  includedItems,
  type Item,
  itemIndex,
  memoryItems,
} from '../../context/item';
import { budgetFor } from '../../machine/additions/budgets';
import { lastTask, type State } from '../../machine/state';
import { bearingsOn, mentions } from '../../search/relevance';
import { additionsOf, isWithheld, problemWish, promptOf, type Wish } from '../source';
import type { Memory } from './files';
import { type MemoryQuery, selectMemory } from './select';

const PATH_IN_PROMPT = /[\p{L}\w@.-]{1,100}(?:[\\/][\p{L}\w@.-]{0,100}){1,20}/gu;

/** The paths whose folders may have something to say: what the task names, has seen or changes, and memory already listed. */
export function touchedPaths(state: State): string[] {
  const task = lastTask(state);
  const first = Math.min(task?.firstItem ?? 0, state.seen);
  const pathsOf = (items: readonly Item[]): string[] =>
    items.flatMap(({ metadata }) => metadata.evidence ?? []).map(({ path }) => path);
  const shown = includedItems(state.items).filter(
    (item) =>
      item.state === 'active' &&
      (itemIndex(item.id) >= first || (item.kind === 'attachment' && item.task >= state.tasks.length - 1)),
  );
  const named = promptOf(state).slice(0, 4000).match(PATH_IN_PROMPT) ?? [];
  return [
    ...pathsOf(memoryItems(state.items)),
    ...(task?.attempt.staged.map(({ path }) => path) ?? []),
    // It may be a folder.
    ...named.map((path) => `${path.replaceAll('\\', '/').replace(/^\.\/|[./]+$/g, '')}/`),
    ...pathsOf(shown),
  ];
}

export function memoryWishes(state: State, { files, problems }: Memory): Wish[] {
  const parts = files.length === 0 ? [] : selectMemory(files, queryOf(state));
  return [
    ...parts.map(({ key, label, content, evidence, isWhole, isSent, reason }): Wish => ({
      key: keyOf(key),
      kind: 'memory',
      source: 'memory',
      label,
      content,
      metadata: { evidence: [evidence], found: isSent ? reason : undefined, lasting: isWhole },
      withheld: isSent ? undefined : reason,
    })),
    ...problems.map((problem) => problemWish('memory', problem)),
  ];
}

function keyOf(part: string): string {
  return `memory ${part}`;
}

function queryOf(state: State): MemoryQuery {
  const { settings, items, tasks } = state;
  const known = additionsOf(state);
  const shown = evidenceIn(includedItems(items).filter(({ kind }) => kind !== 'memory'));
  return {
    prompt: promptOf(state),
    mode: settings.mode,
    budget: {
      whole: budgetFor('wholeMemory', settings),
      sections: budgetFor('memorySections', settings),
      nested: budgetFor('nestedMemory', settings),
    },
    isGenerous: settings.model.help !== 'guided',
    standing(key) {
      const item = known.get(keyOf(key));
      if (!item) return undefined;
      if (isWithheld(item)) return 'withheld by the user';
      const isThisTasks = item.task === tasks.length;
      if (item.state !== 'active' && !(wasRelieved(item) && isThisTasks)) return undefined;
      return isThisTasks ? 'from this task' : 'from before';
    },
    isShown: (lines) => isCovered(lines, shown),
  };
}

/** Whether the memory that is sent has all the lines of a passage. */
export function isRemembered({ items }: State, { metadata: { evidence = [] } }: Item): boolean {
  const remembered = evidenceIn(memoryItems(items));
  return evidence.length > 0 && evidence.every((lines) => isCovered(lines, remembered));
}

function evidenceIn(items: readonly Item[]): Evidence[] {
  return items.flatMap(({ state, metadata }) => (state === 'active' ? (metadata.evidence ?? []) : []));
}

function isCovered({ path, hash, startLine, endLine }: Evidence, by: readonly Evidence[]): boolean {
  return by.some(
    (each) =>
      each.path === path && each.hash === hash && each.startLine <= startLine && endLine <= each.endLine,
  );
}

/** Whether the memory that is sent speaks of the task. A short file is in every request, so being there proves nothing. */
export function memoryAnswers(state: State): boolean {
  const prompt = promptOf(state);
  const sent = memoryItems(state.items).filter(({ state: standing }) => standing === 'active');
  if (sent.length === 0) return false;
  return bearingsOn(
    prompt,
    sent.map(({ label, content }) => ({ title: label, text: content })),
  ).some(({ isClear }) => isClear);
}

/** The added tools that the task asks for, which even a weak model is offered at once. */
export function calledFor(state: State): Item[] {
  const prompt = promptOf(state);
  const added = addedItems(state.items).filter(
    ({ state: sent, metadata }) => sent === 'active' && !metadata.unavailable,
  );
  const hasSkill = added.some(({ source, task }) => source === 'skills' && task === state.tasks.length);
  return added.filter(({ kind, metadata: { mcp } }) => {
    if (kind !== 'tool') return false;
    return mcp ? [mcp.name, mcp.server, 'mcp'].some((name) => mentions(prompt, name)) : hasSkill;
  });
}
