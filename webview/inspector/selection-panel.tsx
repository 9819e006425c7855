import type { JSX } from 'preact';
import { plural } from '../format';
import { ignoreRepeatedClick } from '../ui/clicks';
import { IconButton } from '../ui/icon';
import { amend, OPERATIONS } from './amend';
import { ItemDetail } from './item-detail';
import { costOf } from './section';
import type { Selection } from './use-selection';

export function SelectionPanel({ selection: { items, set } }: { selection: Selection }): JSX.Element {
  const [first] = items;
  if (!first)
    return <p class="selection-hint muted">Select items to read, elide, exclude, pin or revise them.</p>;
  const single = items.length === 1;
  const allPinned = items.every((item) => item.pinned);

  const operations = OPERATIONS.filter(({ op }) => op !== (allPinned ? 'pin' : 'unpin')).map(
    ({ op, icon, label, applies }, index) => {
      const targets = items.filter(applies);
      // Keyed by place, so that Pin keeps the focus as it turns into Unpin.
      return (
        <IconButton
          key={index}
          icon={icon}
          label={label}
          text={label}
          disabled={targets.length === 0}
          onClick={() => amend(op, targets)}
        />
      );
    },
  );

  return (
    <section class="selection" aria-label="Selection" onClickCapture={ignoreRepeatedClick}>
      <header class="line">
        <strong class="clip">{single ? first.label : plural(items.length, 'item')}</strong>
        <span class="caption">{costOf(items)}</span>
        <span class="icon-buttons">
          <IconButton icon="close" label="Clear the selection" onClick={() => set([])} />
        </span>
      </header>
      {single ? (
        <ItemDetail key={first.id} item={first}>
          {operations}
        </ItemDetail>
      ) : (
        <div class="operations">{operations}</div>
      )}
    </section>
  );
}
