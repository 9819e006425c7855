import './section.css';
import type { ComponentChildren, JSX } from 'preact';
import type { ItemView } from '../../core/internal';
import { count, plural } from '../format';
import { send } from '../host';
import { Callout } from '../ui/callout';
import { Fold } from '../ui/fold';
import { Icon } from '../ui/icon';
import { amend } from './amend';
import { reasonOf } from './item-row';

/** From here `inspector.css` gives the details a column of their own. */
const WIDE = '(min-width: 760px)';

interface SectionProps {
  readonly title: string;
  readonly detail: string;
  readonly problems?: readonly string[];
  readonly children: ComponentChildren;
}

/** One of the folds beside the items. */
export function Section({ title, detail, problems = [], children }: SectionProps): JSX.Element {
  const summary = (
    <>
      <span class="heading">{title}</span>
      {problems.length > 0 && (
        <Icon name="warning" tone="warning" label={plural(problems.length, 'problem')} />
      )}
      <span class="caption clip">{detail}</span>
    </>
  );
  return (
    <section aria-label={title}>
      <Fold startOpen={matchMedia(WIDE).matches} summary={summary}>
        {problems.map((problem) => (
          <Callout key={problem} tone="warning" text={problem} />
        ))}
        {children}
      </Fold>
    </section>
  );
}

export function costOf(items: readonly ItemView[]): string {
  return `${count(items.reduce((sum, { tokens }) => sum + tokens, 0))} tokens`;
}

export function tallyOf(items: readonly ItemView[]): string {
  const on = items.filter(({ state }) => state === 'active').length;
  return items.length === 0 ? 'none' : `${on} of ${items.length} on · ${costOf(items)}`;
}

/** Whether an item is sent, what it costs when it is, and why when it is not. */
export function ItemSwitch({
  item,
  icon,
  name = item.label,
}: {
  item: ItemView;
  icon: string;
  name?: string;
}): JSX.Element {
  const on = item.state === 'active';
  const reason = on ? undefined : reasonOf(item);
  const toggle = (): void =>
    item.kind === 'tool'
      ? send({ type: on ? 'tool.drop' : 'tool.restore', name: item.label })
      : amend(on ? 'exclude' : 'restore', [item]);
  return (
    <button
      type="button"
      class="item-switch"
      role="switch"
      aria-label={name}
      aria-description={[`${count(item.fullTokens)} tokens`, reason].filter(Boolean).join(', ')}
      aria-checked={on}
      onClick={toggle}
    >
      <Icon name={icon} />
      <span>{name}</span>
      <span class="caption">{count(item.fullTokens)}</span>
      <span class="switch" />
      {reason && <span class="caption item-reason">{reason}</span>}
    </button>
  );
}
