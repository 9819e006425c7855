import { costAs } from '../../context/counter';
import type { Item } from '../../context/item';
import { textOf } from '../../context/projection';
import { type CacheBreak, cacheBreakOf } from '../../gateway/delta';
import { answerRoom } from '../../gateway/protocols';
import type { NextRequest } from '../../machine/next-request';
import { heldTools } from '../../machine/prefix';
import type { State } from '../../machine/state';
import { countMasks } from '../../workspace/secrets/masks';
import type { ContextView, ItemView } from './types';

export function contextView(next: NextRequest): ContextView {
  const { state, bill } = next;
  const { settings, lastRequest, speed } = state;
  const held = new Set(heldTools(state));
  return {
    window: settings.model.window,
    total: bill.total,
    reserve: answerRoom(settings.model),
    items: state.items
      .filter(({ metadata }) => !metadata.unavailable)
      .map((item) => itemView(held.has(item) && item.state === 'active' ? { ...item, ...HELD } : item, next)),
    cacheBreak: cacheBreakView(next),
    lastRequest: lastRequest
      ? {
          estimated: lastRequest.estimated,
          reported: lastRequest.reported ?? null,
          cached: lastRequest.cached ?? null,
          speed,
        }
      : null,
    overflow: next.overflow?.message ?? null,
    canUndo: state.amendments.length > 0,
    canRedo: state.undone.length > 0,
  };
}

const HELD = {
  state: 'excluded',
  reason: 'held back until the model has tried the passages and the task needs it',
  decidedBy: 'runtime',
} as const;

function itemView(item: Item, { bill, state: { calibration, amendments } }: NextRequest): ItemView {
  const { id, kind, source, label, state, pinned, metadata } = item;
  const tokens = bill.costs.get(id) ?? 0;
  const isElsewhere =
    item.content === metadata.builtIn &&
    amendments.some(({ op, changes }) => op === 'revise' && changes.some((change) => change.id === id));
  return {
    id,
    kind,
    source,
    label,
    tokens,
    fullTokens: state === 'active' ? tokens : costAs(item, textOf({ ...item, state: 'active' }), calibration),
    state,
    pinned,
    reason:
      item.reason ??
      metadata.found ??
      (isElsewhere ? 'your revision belongs to another mode or protocol' : null),
    decidedBy: state === 'active' ? null : (item.decidedBy ?? null),
    note: item.note ?? null,
    stale: metadata.stale === true,
    masked: countMasks(item.content),
    ...(metadata.mcp && { mcpTool: metadata.mcp.name }),
  };
}

function cacheBreakView(next: NextRequest): ContextView['cacheBreak'] {
  const { state, bill } = next;
  const found = state.lastRequest && cacheBreakOf(state.lastRequest.body, next);
  if (!found) return null;
  const costs = [...bill.costs];
  const from = Math.max(
    0,
    costs.findIndex(([id]) => id === found.from?.item?.id),
  );
  const tokens = costs.slice(from).reduce((sum, [, cost]) => sum + cost, 0);
  return {
    item: costs[from]?.[0] ?? '',
    cause: breakCause(state, found),
    tokens,
    seconds: state.speed.read ? tokens / state.speed.read : null,
  };
}

export function breakCause({ items }: State, { cause, from }: CacheBreak): string {
  if (cause === 'model') return 'another model';
  if (cause === 'tools' || from?.item?.kind === 'tool') return 'the tool list changed';
  const item = from?.item;
  if (!item) return 'earlier messages changed';
  if (item.kind === 'system') return 'the system prompt changed';
  if (item.kind === 'memory' && item.state === 'active') return `project memory changed at ${item.id}`;
  if (item.state === 'elided') return `${item.id} was elided by the ${item.decidedBy ?? 'runtime'}`;
  const before = items[items.indexOf(item) - 1];
  const excluded = before?.state === 'excluded' && before.kind !== 'reasoning' && before.kind !== 'passage';
  return excluded
    ? `${before.id} was excluded by the ${before.decidedBy ?? 'runtime'}`
    : `the context changed at ${item.id}`;
}
