import { changeOf, type ItemChange, partners } from './amend';
import { type Bill, type Calibration, costAs } from './counter';
import { includedItems, type Item, itemIndex } from './item';
import { textOf } from './projection';

/** Where a session stands. */
export interface Position {
  /** How many of the items the model has seen. */
  readonly seen: number;
  /** How many of them belong to earlier tasks. */
  readonly past: number;
}

export interface Pressure extends Position {
  readonly items: readonly Item[];
  readonly bill: Bill;
  readonly calibration: Calibration;
  /** The most that a request may take. */
  readonly room: number;
}

/** One batch frees this much of the room, so that the server's cache breaks seldom. */
const RELIEF = 0.3;
/** Of what a batch leaves, earlier tasks keep this much if the present one needs the rest. */
const PAST_SHARE = 0.5;

/** Whether the runtime must leave an item as it is, however full the window. */
export function isUntouchable(item: Item, { seen, past }: Position): boolean {
  const index = itemIndex(item.id);
  if (item.pinned || item.kind === 'system' || item.kind === 'tool') return true;
  if (item.kind === 'user') return index >= past;
  if (item.kind === 'note' && item.source === 'user') return true;
  // Memory and skills must never be what keeps a prompt from being sent.
  if (item.metadata.addition) return false;
  if (item.kind === 'tool_call' || item.kind === 'assistant' || item.kind === 'reasoning') return false;
  // What the runtime found or said for a task that never got a reply must not keep the next from being sent.
  const isSpent = index < past && (item.kind === 'passage' || item.kind === 'note');
  return !isSpent && index >= seen;
}

/** The batch that brings a request back under budget, or as near as it can get. */
export function relieve(pressure: Pressure): ItemChange[] {
  const { items, bill, room, seen, past } = pressure;
  const batch = new Batch(pressure);
  const target = room * (1 - RELIEF);
  const sent = includedItems(items).filter((item) => bill.costs.has(item.id));
  const movable = sent.filter((item) => !isUntouchable(item, pressure));
  const isDear = (item: Item): boolean =>
    isWhole(item) &&
    (item.decidedBy === 'user' ||
      item.metadata.lasting === true ||
      (item.metadata.addition !== undefined && itemIndex(item.id) >= seen));
  const cheap = movable.filter((item) => !isDear(item));
  const turns = earlierTurns(sent, past);

  const leftOvers = cheap.filter((item) => itemIndex(item.id) < past && !isSpoken(item));
  batch.elide(leftOvers, target);
  // The present task gives up nothing while the turns before the last one take more than their share.
  const excess = batch.costOf(turns.flat()) - target * PAST_SHARE;
  batch.exclude(turns.slice(0, -1), cheap, Math.max(target, batch.total - excess));
  batch.elide(cheap, target);

  // In a long session the markers themselves fill the window; then the oldest go altogether.
  const earlier = new Set(turns.flat());
  const groups = [...turns, ...movable.filter((item) => !earlier.has(item)).map((item) => [item])];
  if (batch.total > room * (1 - RELIEF / 3)) batch.exclude(groups, cheap, target);

  // What is dear goes last, and only if the request would not fit with it.
  batch.elide(movable, room);
  batch.exclude(groups, movable, room);
  return [...batch.changes.values()];
}

/** Items that are withheld so far, and what the request costs without them. */
class Batch {
  readonly changes = new Map<string, ItemChange>();
  total: number;
  private readonly costs: Map<string, number>;
  private readonly pairs: ReadonlyMap<string, Item>;

  constructor(private readonly pressure: Pressure) {
    this.total = pressure.bill.total;
    this.costs = new Map(pressure.bill.costs);
    this.pairs = partners(pressure.items);
  }

  costOf(items: readonly Item[]): number {
    return items.reduce((sum, { id }) => sum + (this.costs.get(id) ?? 0), 0);
  }

  /** Oldest and largest first, down to `goal`. A user's message is never a marker: it leaves with its turn. */
  elide(candidates: readonly Item[], goal: number): void {
    const { items, calibration } = this.pressure;
    const weight = (item: Item): number => this.costOf([item]) * (items.length - itemIndex(item.id));
    const whole = candidates.filter((item) => isWhole(item) && item.kind !== 'user');
    for (const item of whole.sort((a, b) => weight(b) - weight(a))) {
      if (this.total <= goal) return;
      const marker = costAs(item, textOf({ ...item, state: 'elided' }), calibration);
      if (2 * marker < this.costOf([item])) this.withhold(item, 'elided', marker, '');
    }
  }

  /** A group at a time, down to `goal`. A call goes only with its result, and a question with its answer. */
  exclude(groups: readonly (readonly Item[])[], candidates: readonly Item[], goal: number): void {
    const allowed = new Set(candidates);
    for (const group of groups) {
      if (this.total <= goal) return;
      const spoken = group.filter(isSpoken);
      const why = spoken.some(({ kind }) => kind === 'user') ? '; the oldest turns leave whole' : '';
      for (const item of group) {
        const partner = this.pairs.get(item.id);
        if (!partner && item.kind === 'tool_call') continue;
        const bound = partner ? [item, partner] : isSpoken(item) ? spoken : [item];
        if (bound.every((each) => allowed.has(each)))
          for (const each of bound) this.withhold(each, 'excluded', 0, why);
      }
    }
  }

  private withhold(item: Item, state: 'elided' | 'excluded', cost: number, why: string): void {
    const { bill, room } = this.pressure;
    this.total -= this.costOf([item]) - cost;
    this.costs.set(item.id, cost);
    const reason = `over budget: ${bill.total} tokens with room for ${room}${why}`;
    this.changes.set(item.id, changeOf(item, { state, reason, decidedBy: 'runtime', cause: 'budget' }));
  }
}

/** The items of each earlier task, oldest first. Memory and skills belong to no task. */
function earlierTurns(sent: readonly Item[], past: number): Item[][] {
  const turns: Item[][] = [];
  let task: number | undefined;
  for (const item of sent.toReversed()) {
    if (itemIndex(item.id) >= past || item.metadata.addition) continue;
    // An attachment comes before the prompt that it is for.
    if (turns.length === 0 || (item.task !== task && item.kind !== 'attachment')) {
      turns.unshift([]);
      ({ task } = item);
    }
    turns[0]?.unshift(item);
  }
  return turns;
}

function isSpoken({ kind }: Item): boolean {
  return kind === 'user' || kind === 'assistant';
}

function isWhole(item: Item): boolean {
  return item.state === 'active';
}

/** What elided items came to, in a few lines. */
export function runSummary(items: readonly Item[]): string {
  const gone = items.filter((item) => item.state !== 'active' && item.decidedBy === 'runtime');
  const results = gone.filter((item) => item.kind === 'tool_result' && !item.metadata.failed);
  const labels = (...sources: string[]): string[] =>
    results.filter((item) => sources.includes(item.source)).map((item) => item.label);
  const passages = gone.filter((item) => item.kind === 'passage' && item.state === 'elided');
  const checks = gone.filter((item) => item.kind === 'tool_result' && item.source === 'run_verification');

  return Object.entries({
    Read: [...passages.map((item) => item.label), ...labels('read_file')],
    Edited: labels('apply_patch', 'create_file', 'move_file', 'delete_file'),
    Checked: checks.map((item) => item.label),
  })
    .filter(([, names]) => names.length > 0)
    .map(([verb, names]) => `${verb} earlier: ${[...new Set(names)].slice(-8).join(', ')}.`)
    .join('\n');
}
