/** The two amendments that make room on request: folding old turns into a summary, and cutting what is too long. */
import { ReinsError } from '../base/errors';
import { isOnDisk } from '../changes/attempt';
import {
  amend,
  changeOf,
  hasUsersNote,
  isAmended,
  isRevised,
  partners,
  type Patch,
  revision,
  withFollowers,
} from '../context/amend';
import { earlierTurns, eviction, isGuess, isUntouchable, leavingTogether } from '../context/budget';
import { costAs, scaleOf } from '../context/counter';
import { type Item, itemIndex } from '../context/item';
import { textOf } from '../context/projection';
import { changedLine, summaryLines } from '../context/summary';
import { mostThatFit, withoutMiddle } from '../context/tokens';
import type { EventOf } from './events';
import { currentBill, positionOf, roomOf } from './next-request';
import { firstItemOf, lastTask, newItems, type State } from './state';

const HEADING = 'Summary of earlier turns:';
const LEFT_OUT = '(Older turns are left out.)';
/** Of the room for a request. */
const SUMMARY_SHARE = 0.2;

/** The last turn stays whole, as the next prompt most likely refers to it, unless it is all that is left and has ended. */
export function compaction(state: State): EventOf<'context.amended'> {
  const task = lastTask(state);
  const old = task ? foldable(state, firstItemOf(state.items, task)) : [];
  const isOver = task?.end !== undefined && task.end.resume === undefined;
  const unread = state.items.findLastIndex(({ source }) => source === 'model') + 1;
  const turns = old.length === 0 && isOver ? foldable(state, unread) : old;
  if (turns.length === 0)
    throw new ReinsError('not_now', 'There is no earlier turn to fold.', 'Pinned turns stay as they are.');

  const earlier = state.items.filter(
    (item) =>
      item.metadata.noteKind === 'compaction' &&
      item.state === 'active' &&
      !item.pinned &&
      !hasUsersNote(state.amendments, item),
  );
  const carried = earlier.flatMap(summaryLines).filter((line) => line !== HEADING);
  const folded = [...earlier, ...turns.flat()];
  const [summary] = newItems(state, [
    {
      kind: 'note',
      source: 'user',
      label: 'Summary of earlier turns',
      content: fitted(state, [...carried, ...turns.flatMap((turn) => turnLines(state, turn))]),
      // As with any note, it starts out excluded so that undo has a state to go back to.
      state: 'excluded',
      reason: 'undone',
      decidedBy: 'user',
      metadata: {
        noteKind: 'compaction',
        quotes: folded.flatMap((item) => [
          item.id,
          ...(earlier.includes(item) ? (item.metadata.quotes ?? []) : []),
        ]),
      },
    },
  ]) as [Item];
  const shown = amend([...state.items, summary], { actor: 'user', op: 'restore', ids: [summary.id] });
  const changes = folded.map((item) => eviction(item, 'excluded', `folded into ${summary.id}`, 'compacted'));
  return {
    type: 'context.amended',
    actor: 'user',
    items: [summary],
    amendment: { actor: 'user', op: 'compact', changes: [...shown.changes, ...changes] },
  };
}

/** The turns before `end`, with those that the budget evicted, less pins, the user's notes, the items that carry one, and offers of tools. */
function foldable({ items, amendments }: State, end: number): Item[][] {
  const present = items.filter(({ state, cause }) => state !== 'excluded' || cause === 'budget');
  const isFree = (item: Item): boolean =>
    !isUntouchable(item, { seen: end, past: end }) &&
    !hasUsersNote(amendments, item) &&
    item.metadata.noteKind !== 'tool_offer';
  return earlierTurns(present, end)
    .map((turn) => leavingTogether(turn, isFree))
    .filter((turn) => turn.some((item) => summaryLines(item).length > 0));
}

function turnLines(state: State, turn: readonly Item[]): string[] {
  const told = turn.filter((item) => item.state === 'active' || item.decidedBy === 'runtime');
  const answer = told.findLast(({ kind }) => kind === 'assistant');
  const said = told.filter((item) => item.kind !== 'assistant' || item === answer);
  const lines = said
    .toSorted((a, b) => Number(b.kind === 'user') - Number(a.kind === 'user'))
    .flatMap(summaryLines);
  const task = state.tasks[(turn.at(-1)?.task ?? 0) - 1];
  if (!task?.end) return [...new Set(lines)];

  const { attempt, end } = task;
  const withdrawn = state.items
    .slice(task.firstItem, state.tasks[task.number]?.firstItem)
    .filter((item) => item.kind === 'tool_call' && isAmended(state.amendments, item));
  const paths = (isOnDisk(attempt) ? attempt.applied : [])
    .map(({ path }) => path)
    .filter((path) => withdrawn.length === 0 || told.some(({ content }) => content.includes(path)));
  const checks = attempt.checks.map(({ name, outcome }) => `${name} ${outcome}`);
  const verdict = [end.status, attempt.takenBack && 'its change was taken back', ...checks].filter(Boolean);
  const isPlain = end.status === 'done' && verdict.length === 1;
  return [
    ...new Set(lines),
    ...paths.map(changedLine),
    ...(isPlain ? [] : [`- Ended: ${verdict.join(', ')}`]),
  ];
}

/** The latest lines that fit the summary's share. */
function fitted(state: State, lines: readonly string[]): string {
  const render = (count: number): string =>
    [HEADING, ...(count < lines.length ? [LEFT_OUT] : []), ...lines.slice(lines.length - count)].join('\n');
  return render(
    mostThatFit(lines.length, (roomOf(state) * SUMMARY_SHARE) / scaleOf(state.calibration), render),
  );
}

/** Of the room, so that the model can still read something. */
const FITTED_SHARE = 0.75;
const LEAST_KEPT = 40;

/** A text that can be cut: an item's content, or the note on it. */
interface Cuttable {
  readonly item: Item;
  readonly part: 'content' | 'note';
  readonly cost: number;
}

/** Cuts the largest of the items and notes that may not be evicted to one size, at which the request fits. */
export function cutToFit(state: State): EventOf<'context.amended'> | undefined {
  const { items, amendments, calibration } = state;
  const { costs } = currentBill(state);
  const position = positionOf(state);
  const isFixed = (item: Item): boolean => isUntouchable(item, position) && !isGuess(item);
  const isText = (item: Item): boolean =>
    item.kind === 'system' || item.kind === 'memory'
      ? isRevised(amendments, item)
      : item.kind !== 'tool' && item.kind !== 'tool_call';
  const pairs = partners(items);

  const long: Cuttable[] = [];
  let left = roomOf(state) * FITTED_SHARE;
  const noteCost = (item?: Item): number => (item?.note ? costAs(item, item.note, calibration) : 0);
  for (const item of items.filter(({ id }) => costs.has(id))) {
    if (item.note && (isFixed(item) || hasUsersNote(amendments, item)))
      long.push({ item, part: 'note', cost: noteCost(item) });
    if (!isFixed(item)) continue;
    // A call's note is billed with its result.
    const notes = item.kind === 'tool_call' ? 0 : noteCost(item) + noteCost(pairs.get(item.id));
    const cost =
      notes > 0 ? costAs(item, textOf({ ...item, note: '' }), calibration) : (costs.get(item.id) ?? 0);
    if (item.state === 'active' && isText(item)) long.push({ item, part: 'content', cost });
    else left -= cost;
  }
  long.sort((a, b) => b.cost - a.cost);
  for (let last; (last = long.at(-1)) && last.cost <= Math.max(LEAST_KEPT, left / long.length); long.pop())
    left -= last.cost;
  if (long.length === 0) return undefined;

  const each = Math.max(LEAST_KEPT, left / long.length) / scaleOf(calibration);
  const patches = new Map<Item, Patch>();
  for (const { item, part } of long.toSorted((a, b) => itemIndex(a.item.id) - itemIndex(b.item.id))) {
    const text = withoutMiddle(item[part] ?? '', each);
    patches.set(item, { ...patches.get(item), ...(part === 'note' ? { note: text } : revision(item, text)) });
  }
  const cuts = [...patches].map(([item, patch]) => changeOf(item, patch));
  const changes = withFollowers(state.items, cuts, 'user');
  return {
    type: 'context.amended',
    actor: 'user',
    items: [],
    amendment: { actor: 'user', op: 'revise', changes },
  };
}
