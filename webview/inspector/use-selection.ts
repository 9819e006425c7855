import { useState } from 'preact/hooks';
import type { ItemView } from '../../core/internal';

export interface Selection {
  /** Only what is listed: an action never reaches an item that the filter hides. */
  readonly items: readonly ItemView[];
  readonly has: (item: ItemView) => boolean;
  /** Where the keyboard is. */
  readonly cursor: ItemView | undefined;
  readonly pick: (item: ItemView, how: 'only' | 'toggle' | 'range' | 'move') => void;
  readonly set: (items: readonly ItemView[]) => void;
}

interface Picked {
  readonly ids: ReadonlySet<string>;
  readonly cursor?: string;
  /** Where a range starts. */
  readonly anchor?: string;
}

export function useSelection(listed: readonly ItemView[]): Selection {
  const [picked, setPicked] = useState<Picked>({ ids: new Set() });
  const { ids, anchor } = picked;

  const pick: Selection['pick'] = (item, how) => {
    const cursor = item.id;
    const [from, to] = [listed.findIndex(({ id }) => id === anchor), listed.indexOf(item)];
    if (how === 'move') {
      setPicked({ ...picked, cursor });
    } else if (how === 'range' && from >= 0) {
      setPicked({ ids: idsOf(listed.slice(Math.min(from, to), Math.max(from, to) + 1)), cursor, anchor });
    } else {
      const next = new Set(how === 'toggle' ? ids : []);
      if (!next.delete(cursor)) next.add(cursor);
      setPicked({ ids: next, cursor, anchor: cursor });
    }
  };

  return {
    items: listed.filter(({ id }) => ids.has(id)),
    has: ({ id }) => ids.has(id),
    cursor: listed.find(({ id }) => id === picked.cursor),
    pick,
    set: (items) => setPicked({ ...picked, ids: idsOf(items) }),
  };
}

function idsOf(items: readonly ItemView[]): Set<string> {
  return new Set(items.map(({ id }) => id));
}
