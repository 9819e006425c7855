import type { JSX } from 'preact';

export type Tone = 'good' | 'warning' | 'error' | 'info';

/** `name` is a codicon's. With no `label` it is decoration. */
export function Icon({ name, tone, label }: { name: string; tone?: Tone; label?: string }): JSX.Element {
  const meaning = label
    ? ({ role: 'img', 'aria-label': label, title: label } as const)
    : { 'aria-hidden': true };
  return <span class={`codicon codicon-${name}`} data-tone={tone} {...meaning} />;
}

interface IconButtonProps {
  readonly icon: string;
  readonly label: string;
  /** Shown beside the icon, where there is room. */
  readonly text?: string;
  readonly disabled?: boolean;
  readonly pressed?: boolean;
  readonly tabIndex?: number;
  readonly onClick: () => void;
}

export function IconButton({
  icon,
  label,
  text,
  disabled,
  pressed,
  tabIndex,
  onClick,
}: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      // Unlike `disabled`, this keeps the focus on a button that its own click turns off.
      aria-disabled={disabled}
      tabIndex={tabIndex}
      onClick={(event) => {
        event.stopPropagation();
        if (!disabled) onClick();
      }}
    >
      <Icon name={icon} />
      {text && <span class="icon-text">{text}</span>}
    </button>
  );
}
