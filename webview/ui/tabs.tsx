import type { JSX } from 'preact';

interface TabsProps<Id extends string> {
  readonly label: string;
  readonly tabs: readonly { id: Id; label: string }[];
  readonly current: Id;
  readonly onPick: (id: Id) => void;
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs<Id extends string>({ label, tabs, current, onPick }: TabsProps<Id>): JSX.Element {
  const move = ({ key }: KeyboardEvent): void => {
    const step = STEPS[key];
    const next = step && tabs.at((tabs.findIndex(({ id }) => id === current) + step) % tabs.length);
    if (!next) return;
    onPick(next.id);
    document.getElementById(`tab-${next.id}`)?.focus();
  };

  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab) => (
        <button
          key={tab.id}
          id={`tab-${tab.id}`}
          type="button"
          role="tab"
          aria-controls="panel"
          aria-selected={tab.id === current}
          tabIndex={tab.id === current ? 0 : -1}
          onClick={() => onPick(tab.id)}
        >
          {tab.label}
        </button>
      ))}
    </div>
  );
}
