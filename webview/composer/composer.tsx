import './composer.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { post, useMessage, useSaved } from '../host';
import { ModePicker, MODES } from '../modes';
import { IconButton } from '../ui/icon';
import { Picker } from '../ui/picker';
import { hasOpenTask, type View } from '../view';
import { mentionOf } from './completions';
import { MessageField } from './message-field';

interface ComposerProps {
  readonly view: View;
  readonly hidden: boolean;
  /** Each increase moves the focus here. */
  readonly focusRequests: number;
  readonly onSubmit: () => void;
}

/** What Enter would do now. */
function wordsFor(
  { status, mode }: View,
  draft: string,
): { action: string; placeholder?: string; hint?: string } {
  if (draft.startsWith('!'))
    return { action: 'Run command', hint: 'Runs this command, and shows the model what it prints.' };
  if (status?.asking?.review) {
    const hint =
      draft && !draft.startsWith('/') ? 'The model revises the change. No edit is dropped.' : undefined;
    return { action: 'Send', placeholder: 'Say what should change; the edits are kept', hint };
  }
  if (hasOpenTask(status)) return { action: 'Queue', placeholder: 'Enter queues, Ctrl+Enter interrupts' };
  return { action: 'Send', placeholder: MODES[mode].placeholder };
}

export function Composer({ view, hidden, focusRequests, onSubmit }: ComposerProps): JSX.Element {
  const [draft, setDraft] = useSaved('draft');
  // A pick lasts only while its word is in the draft.
  const picked = useRef<readonly string[]>([]);
  const field = useRef<HTMLTextAreaElement>(null);
  const working = hasOpenTask(view.status);
  const isNew = view.rows.length === 0;
  const empty = draft.trim() === '';

  const change = (text: string, picks: readonly string[] = []): void => {
    picked.current = [...picked.current, ...picks].filter((path) => text.includes(mentionOf(path)));
    setDraft(text);
  };
  useMessage('draft', (back) => change(empty ? back.text : `${back.text}\n${draft}`, back.picked));
  useLayoutEffect(() => {
    if (focusRequests > 0) field.current?.focus();
  }, [focusRequests]);
  // The page has the keyboard and no control does: the view was just opened, or the clicked card has gone.
  useLayoutEffect(() => {
    const takeIdleFocus = (): void => {
      if (document.hasFocus() && document.activeElement === document.body) field.current?.focus();
    };
    takeIdleFocus();
    if (!isNew) return undefined;
    window.addEventListener('focus', takeIdleFocus);
    return () => window.removeEventListener('focus', takeIdleFocus);
  }, [view.setup.kind, isNew]);

  const submit = (interrupt: boolean): void => {
    if (empty) return;
    const picks = picked.current.length > 0 && { picked: [...picked.current] };
    post({ type: 'submit', text: draft.trim(), interrupt: interrupt && working, ...picks });
    onSubmit();
    change('');
    field.current?.focus();
  };
  const type = (text: string, pick?: string): void => {
    change(text, pick === undefined ? [] : [pick]);
    post({ type: 'typing' });
  };
  const { action, placeholder = '', hint } = wordsFor(view, draft.trim());

  return (
    <div class="composer" hidden={hidden}>
      <MessageField field={field} text={draft} placeholder={placeholder} onChange={type} onSubmit={submit} />
      {hint && <p class="composer-hint caption">{hint}</p>}
      <div class="composer-controls">
        <ModePicker mode={view.mode} place={view.place} />
        <Picker
          label="Model"
          icon="chip"
          value={view.model}
          options={view.models.map(({ id, name, server }) => ({ value: id, label: name, detail: server }))}
          onPick={(id) => post({ type: 'model.pick', id })}
        />
        <span class="icon-buttons">
          <IconButton
            icon="debug-pause"
            label="Pause at every step"
            pressed={view.stepping}
            onClick={() => post({ type: 'stepping', on: !view.stepping })}
          />
          {action === 'Queue' && !empty && (
            <IconButton icon="zap" label="Interrupt and send now" onClick={() => submit(true)} />
          )}
          <IconButton icon="arrow-up" label={action} disabled={empty} onClick={() => submit(false)} />
        </span>
      </div>
    </div>
  );
}
