import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ContextView } from '../../core/internal';
import { post, send } from '../host';
import { IconButton } from '../ui/icon';
import { Picker } from '../ui/picker';
import { TextForm } from '../ui/text-form';
import { amend } from './amend';
import type { Arrangement } from './arrange';

const ORDERS = [
  { value: 'sent', label: 'As sent' },
  { value: 'cost', label: 'By cost' },
  { value: 'kind', label: 'By kind' },
  { value: 'state', label: 'By state' },
] as const;

interface ToolbarProps {
  readonly context: ContextView;
  readonly arrangement: Arrangement;
  readonly onChange: (change: Partial<Arrangement>) => void;
}

export function Toolbar({ context, arrangement, onChange }: ToolbarProps): JSX.Element {
  const [noting, setNoting] = useState(false);
  return (
    <div class="toolbar">
      <div class="line">
        <input
          class="field"
          type="search"
          aria-label="Filter"
          placeholder="Filter"
          value={arrangement.text}
          onInput={(event) => onChange({ text: event.currentTarget.value })}
        />
        <Picker
          label="Sort"
          icon="sort-precedence"
          value={arrangement.order}
          options={ORDERS}
          onPick={(order) => onChange({ order })}
        />
        <span class="icon-buttons">
          <IconButton icon="add" label="Add to the context" onClick={() => post({ type: 'attach' })} />
          <IconButton icon="note" label="Add a note" onClick={() => setNoting(true)} />
          <IconButton
            icon="discard"
            label="Undo"
            disabled={!context.canUndo}
            onClick={() => send({ type: 'amend.undo' })}
          />
          <IconButton
            icon="redo"
            label="Redo"
            disabled={!context.canRedo}
            onClick={() => send({ type: 'amend.redo' })}
          />
        </span>
      </div>
      {noting && (
        <TextForm
          label="A note to the model"
          action="Add"
          check={(text) => (text.trim() === '' ? 'The note is empty.' : undefined)}
          onSubmit={(text) => amend('note', [], text)}
          onClose={() => setNoting(false)}
        />
      )}
    </div>
  );
}
