import type { JSX } from 'preact';
import type { ContextView, ItemKind, ItemView } from '../../core/internal';
import { count, percent } from '../format';
import { Callout } from '../ui/callout';
import { KIND_IDS, KINDS } from './kinds';

interface BudgetProps {
  readonly context: ContextView;
  readonly only: ItemKind | undefined;
  readonly onFilter: (kind: ItemKind | undefined) => void;
}

/** The window by kind. The legend is also a filter. */
export function Budget({ context, only, onFilter }: BudgetProps): JSX.Element {
  const { window, total, reserve, overflow } = context;
  const shares = sharesOf(context.items);
  const free = window - reserve - total;
  const scale = Math.max(window, total + reserve);
  const used = `${count(total)} of ${count(window)} tokens`;

  return (
    <section class="budget" aria-label="Budget">
      <p class="budget-figures">
        <strong>{count(total)}</strong>
        <span class="muted clip"> of {count(window)} tokens</span>
        <span class="caption" data-tone={free < 0 ? 'error' : undefined}>
          {count(Math.abs(free))} {free < 0 ? 'over' : 'free'}
        </span>
      </p>
      <div
        class="budget-bar"
        role="meter"
        aria-label="Window"
        aria-valuenow={total}
        aria-valuemax={scale}
        aria-valuetext={used}
      >
        {shares.map(([kind, tokens]) => (
          <span
            key={kind}
            hidden={tokens === 0}
            data-kind={kind}
            data-dim={only !== undefined && only !== kind}
            title={`${KINDS[kind].name}: ${count(tokens)}`}
            style={{ width: percent(tokens, scale) }}
          />
        ))}
        <span
          class="reserve"
          title={`Kept for the answer: ${count(reserve)}`}
          style={{ width: percent(reserve, scale) }}
        />
      </div>
      <div class="legend" role="group" aria-label="Filter by kind">
        {shares.map(([kind, tokens]) => (
          <button
            key={kind}
            type="button"
            data-kind={kind}
            aria-pressed={only === kind}
            onClick={() => onFilter(only === kind ? undefined : kind)}
          >
            <span class="swatch" />
            {KINDS[kind].name} <span class="muted">{count(tokens)}</span>
          </button>
        ))}
        <span>
          <span class="swatch reserve" />
          Kept for the answer <span class="muted">{count(reserve)}</span>
        </span>
      </div>
      {overflow && <Callout tone="error" text={overflow} />}
    </section>
  );
}

function sharesOf(items: readonly ItemView[]): [ItemKind, number][] {
  const sums = new Map<ItemKind, number>();
  for (const { kind, tokens } of items) sums.set(kind, (sums.get(kind) ?? 0) + tokens);
  return [...sums].sort(([a], [b]) => KIND_IDS.indexOf(a) - KIND_IDS.indexOf(b));
}
