import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { ItemView } from '../../core/internal';
import { post } from '../host';
import { Icon } from '../ui/icon';
import { useWindow } from '../ui/use-window';
import { amend } from './amend';
import { ItemRow } from './item-row';
import { type CacheBreak, rereading } from './requests';
import type { Selection } from './use-selection';

interface ListProps {
  readonly items: readonly ItemView[];
  readonly selection: Selection;
  readonly cacheBreak: CacheBreak | null;
}

export function ItemList({ items, selection, cacheBreak }: ListProps): JSX.Element {
  const rows = items.flatMap<ItemView | CacheBreak>((item) =>
    item.id === cacheBreak?.item ? [cacheBreak, item] : item,
  );
  const { scroller, spacing, start, end, reveal } = useWindow(rows.length, 'contextScroll');
  const largest = items.reduce((most, { tokens }) => Math.max(most, tokens), 0);

  const { cursor } = selection;
  useLayoutEffect(() => {
    if (cursor) reveal(rows.indexOf(cursor));
  }, [cursor?.id]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const target = destination(event.key, items, cursor);
    if (target) {
      selection.pick(target, event.shiftKey ? 'range' : event.ctrlKey || event.metaKey ? 'move' : 'only');
    } else if (!act(event, items, selection)) return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div
      ref={scroller}
      class="item-list"
      role="grid"
      tabIndex={0}
      aria-label="Context items"
      aria-multiselectable
      aria-rowcount={rows.length}
      aria-activedescendant={cursor && `item-${cursor.id}`}
      onKeyDown={onKeyDown}
    >
      <div role="rowgroup" style={spacing}>
        {rows
          .slice(start, end)
          .map((row, offset) =>
            'id' in row ? (
              <ItemRow
                key={row.id}
                item={row}
                index={start + offset}
                largest={largest}
                selection={selection}
              />
            ) : (
              <BreakRow key="break" cacheBreak={row} index={start + offset} />
            ),
          )}
      </div>
      {rows.length === 0 && <p class="blank">No item matches.</p>}
    </div>
  );
}

const PAGE = 10;

function destination(
  key: string,
  items: readonly ItemView[],
  cursor: ItemView | undefined,
): ItemView | undefined {
  const steps: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -PAGE,
    PageDown: PAGE,
    Home: -Infinity,
    End: Infinity,
  };
  const step = steps[key];
  if (step === undefined) return undefined;
  return items[Math.max(0, Math.min(items.length - 1, (cursor ? items.indexOf(cursor) : -1) + step))];
}

/** Returns whether the key meant something. */
function act(
  { key, ctrlKey, metaKey }: KeyboardEvent,
  items: readonly ItemView[],
  selection: Selection,
): boolean {
  const { cursor } = selection;
  if (key === 'a' && (ctrlKey || metaKey)) selection.set(items);
  else if (key === 'Escape') selection.set([]);
  else if (key === ' ' && cursor) selection.pick(cursor, 'toggle');
  else if (key === 'Enter' && cursor) post({ type: 'item.open', item: cursor.id });
  else if (key === 'Delete' && selection.items.length > 0) amend('exclude', selection.items);
  else return false;
  return true;
}

function BreakRow({ cacheBreak, index }: { cacheBreak: CacheBreak; index: number }): JSX.Element {
  return (
    <div class="cache-break" role="row" aria-rowindex={index + 1} title={cacheBreak.cause}>
      <Icon name="zap" tone="warning" />
      <div role="gridcell">
        <span class="clip">
          <strong>Cache breaks here</strong> <span class="muted">{cacheBreak.cause}</span>
        </span>
        <span class="caption clip">{rereading(cacheBreak)}</span>
      </div>
    </div>
  );
}
