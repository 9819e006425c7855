import type { ItemKind, ItemView } from '../../core/internal';
import { KIND_IDS, KINDS } from './kinds';

export type Order = 'sent' | 'cost' | 'kind' | 'state';

export interface Arrangement {
  readonly text: string;
  readonly kind?: ItemKind;
  readonly order: Order;
}

const STATES = ['elided', 'excluded', 'active'];

const RANKS: Record<Order, (item: ItemView) => number> = {
  sent: () => 0,
  cost: (item) => -item.tokens,
  kind: (item) => KIND_IDS.indexOf(item.kind),
  state: (item) => STATES.indexOf(item.state),
};

/** Filters and sorts. Ties keep the order in which they are sent. */
export function arrange(items: readonly ItemView[], { text, kind, order }: Arrangement): ItemView[] {
  const words = text.toLowerCase().match(/\S+/g);
  const rank = RANKS[order];
  return items
    .filter((item) => (!kind || item.kind === kind) && (!words || matches(item, words)))
    .sort((a, b) => rank(a) - rank(b));
}

function matches(item: ItemView, words: readonly string[]): boolean {
  const { id, label, kind, source, state, reason, note, pinned, stale } = item;
  const fields = [
    id,
    label,
    KINDS[kind].name,
    source,
    state,
    reason,
    note,
    pinned ? 'pinned' : '',
    stale ? 'stale' : '',
  ];
  const text = fields.join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}
