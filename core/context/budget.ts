import { changeOf, type ItemChange, partners } from './amend';
import type { Calibration } from './calibration';
import { type Bill, costAs } from './cost';
import { type Item, itemIndex } from './item';
import { textOf } from './projection';
import { includedItems } from './sieve';

export interface Pressure {
  readonly items: readonly Item[];
  readonly bill: Bill;
  readonly calibration: Calibration;
  /** The most that a request may take. */
  readonly room: number;
  /** How many of the items the model has seen. */
  readonly seen: number;
}

/** One batch frees this much of the room, so that the server's cache breaks seldom. */
const RELIEF = 0.3;
const OVER_BUDGET = 'over budget';

export function wasRelieved({ decidedBy, reason }: Item): boolean {
  return decidedBy === 'runtime' && reason?.startsWith(OVER_BUDGET) === true;
}

/** Whether the runtime must leave an item as it is, however full the window. */
export function isUntouchable(item: Item, seen: number): boolean {
  if (item.pinned || item.kind === 'system' || item.kind === 'tool' || item.kind === 'user') return true;
  if (item.kind === 'note' && item.source === 'user') return true;
  // Memory and skills must never be what keeps a prompt from being sent.
  if (item.metadata.addition) return false;
  const isModels = item.kind === 'tool_call' || item.kind === 'assistant' || item.kind === 'reasoning';
  return !isModels && itemIndex(item.id) >= seen;
}

/** The batch that brings a request back under budget, or as near as it can get. */
export function relieve({ items, bill, calibration, room, seen }: Pressure): ItemChange[] {
  const costs = new Map(bill.costs);
  const changes = new Map<string, ItemChange>();
  const target = room * (1 - RELIEF);
  let total = bill.total;

  function withhold(item: Item, state: 'elided' | 'excluded', cost: number): void {
    total -= (costs.get(item.id) ?? 0) - cost;
    costs.set(item.id, cost);
    const reason = `${OVER_BUDGET}: ${bill.total} tokens with room for ${room}`;
    changes.set(item.id, changeOf(item, { state, reason, decidedBy: 'runtime' }));
  }

  const candidates = includedItems(items).filter((item) => costs.has(item.id) && !isUntouchable(item, seen));
  // These go last, and only if the request would not fit with them.
  const isDear = (item: Item): boolean =>
    isWhole(item) &&
    (item.decidedBy === 'user' ||
      item.metadata.lasting === true ||
      (item.metadata.addition !== undefined && itemIndex(item.id) >= seen));
  const isSpared = (item: Item): boolean => isDear(item) && total <= room;
  const weight = (item: Item): number =>
    isDear(item) ? 0 : (costs.get(item.id) ?? 0) * (items.length - itemIndex(item.id));

  // Oldest and largest first.
  for (const item of candidates.filter(isWhole).sort((a, b) => weight(b) - weight(a))) {
    if (total <= target || isSpared(item)) break;
    const marker = costAs(item, textOf({ ...item, state: 'elided' }), calibration);
    if (2 * marker < (costs.get(item.id) ?? 0)) withhold(item, 'elided', marker);
  }

  // In a long session the markers themselves fill the window; then the oldest go altogether.
  if (total > room * (1 - RELIEF / 3)) {
    const pairs = partners(items);
    for (const item of candidates) {
      if (total <= target) break;
      const partner = pairs.get(item.id);
      if (partner ? isUntouchable(partner, seen) : item.kind === 'tool_call') continue;
      const leaving = partner ? [item, partner] : [item];
      if (!leaving.some(isSpared)) for (const each of leaving) withhold(each, 'excluded', 0);
    }
  }
  return [...changes.values()];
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
