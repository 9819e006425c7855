import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Icon } from '../ui/icon';
import type { Completion } from './completions';

interface ListProps {
  readonly completions: readonly Completion[];
  readonly active: number | undefined;
  readonly onPick: (completion: Completion) => void;
}

export function CompletionList({ completions, active, onPick }: ListProps): JSX.Element {
  useLayoutEffect(
    () => document.getElementById(`completion-${active}`)?.scrollIntoView({ block: 'nearest' }),
    [active],
  );
  return (
    // The focus stays in the message while the mouse picks.
    <ul
      id="completions"
      role="listbox"
      aria-label="Suggestions"
      onMouseDown={(event) => event.preventDefault()}
    >
      {completions.map((completion, index) => (
        <li
          key={completion.insert}
          id={`completion-${index}`}
          class="line"
          role="option"
          title={completion.detail}
          aria-selected={index === active}
          onClick={() => onPick(completion)}
        >
          {completion.icon && <Icon name={completion.icon} />}
          <span class="fold-title">{completion.label}</span>
          <span class="clip caption">{completion.detail}</span>
        </li>
      ))}
    </ul>
  );
}
