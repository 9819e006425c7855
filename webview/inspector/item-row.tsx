import type { JSX } from 'preact';
import type { ItemView } from '../../core/internal';
import { ACTORS, count, percent } from '../format';
import { post } from '../host';
import { Icon, IconButton } from '../ui/icon';
import { amend, OPERATIONS } from './amend';
import { KINDS } from './kinds';
import type { Selection } from './use-selection';

interface RowProps {
  readonly item: ItemView;
  readonly index: number;
  /** The cost that fills a row's gauge. */
  readonly largest: number;
  readonly selection: Selection;
}

export function ItemRow({ item, index, largest, selection }: RowProps): JSX.Element {
  const { id, kind, label, state } = item;
  const selected = selection.has(item);
  const onClick = ({ target, shiftKey, ctrlKey, metaKey }: MouseEvent): void => {
    const onBox = target instanceof Element && target.closest('.item-box') !== null;
    selection.pick(item, shiftKey ? 'range' : onBox || ctrlKey || metaKey ? 'toggle' : 'only');
  };

  return (
    <div
      id={`item-${id}`}
      class="item"
      role="row"
      aria-rowindex={index + 1}
      aria-selected={selected}
      data-cursor={selection.cursor === item}
      data-kind={kind}
      data-state={state}
      onClick={onClick}
      onDblClick={() => post({ type: 'item.open', item: id })}
    >
      <span class="item-box" aria-hidden>
        <Icon name={selected ? 'check' : KINDS[kind].icon} />
      </span>
      <span class="item-label" role="gridcell">
        <span class="clip" title={label}>
          {label}
        </span>
        {item.pinned && <Icon name="pinned" label="Pinned" />}
        {item.note && <Icon name="note" label={`Note: ${item.note}`} />}
        {item.masked > 0 && <Icon name="lock" label={maskedOf(item)} />}
        {item.stale && <Icon name="warning" tone="warning" label="Stale: its file has changed" />}
      </span>
      <span class="item-about caption" role="gridcell">
        <span class="item-id">{id}</span>
        <span class="item-origin clip">{originOf(item)}</span>
        {state !== 'active' && <span class="badge">{standingOf(item)}</span>}
        <span class="clip" title={reasonOf(item)}>
          {reasonOf(item)}
        </span>
      </span>
      <Cost item={item} largest={largest} />
      <QuickActions item={item} />
    </div>
  );
}

/** The source is left out where it only repeats the kind. */
export function originOf({ kind, source }: ItemView): string {
  return source.startsWith(kind) ? KINDS[kind].name : `${KINDS[kind].name} · ${source}`;
}

export function standingOf({ state, decidedBy }: ItemView): string {
  return state === 'active' || !decidedBy ? state : `${state} by ${ACTORS[decidedBy]}`;
}

export function maskedOf({ masked }: ItemView): string {
  return masked === 1 ? '1 secret is masked' : `${count(masked)} secrets are masked`;
}

/** Left out where it only repeats the standing. */
export function reasonOf({ reason, state, decidedBy }: ItemView): string | undefined {
  return reason === null || reason === `${state} by the ${decidedBy}` ? undefined : reason;
}

function Cost({
  item: { tokens, fullTokens, state },
  largest,
}: Pick<RowProps, 'item' | 'largest'>): JSX.Element {
  return (
    <span class="item-cost" role="gridcell" aria-label={`${count(tokens)} tokens`}>
      <span>
        {state !== 'active' && <s class="caption">{count(fullTokens)}</s>} {count(tokens)}
      </span>
      <span class="gauge">
        <span style={{ width: percent(tokens, largest) }} />
      </span>
    </span>
  );
}

/** For the mouse. The keyboard has the same actions in the selection's panel. */
function QuickActions({ item }: { item: ItemView }): JSX.Element {
  return (
    <span class="item-actions icon-buttons" role="gridcell" onDblClick={(event) => event.stopPropagation()}>
      {OPERATIONS.filter(({ applies }) => applies(item)).map(({ op, icon, label }) => (
        <IconButton key={op} icon={icon} label={label} tabIndex={-1} onClick={() => amend(op, [item])} />
      ))}
    </span>
  );
}
