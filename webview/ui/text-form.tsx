import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Callout } from './callout';
import { Button } from './toolkit';

interface TextFormProps {
  readonly label: string;
  readonly action: string;
  readonly initial?: string;
  /** Code takes Enter as a new line, and Ctrl+Enter to submit. */
  readonly code?: boolean;
  /** Says what is wrong with a text that cannot be submitted. */
  readonly check?: (text: string) => string | undefined;
  readonly onSubmit: (text: string) => void;
  readonly onClose: () => void;
}

/** Asks for one text, in place. The focus goes back to where it came from. */
export function TextForm({
  label,
  action,
  initial = '',
  code,
  check,
  onSubmit,
  onClose,
}: TextFormProps): JSX.Element {
  const [text, setText] = useState(initial);
  const [problem, setProblem] = useState<string>();
  const field = useRef<HTMLTextAreaElement>(null);
  const [opener] = useState(document.activeElement);
  useLayoutEffect(() => field.current?.focus(), []);

  const close = (): void => {
    if (opener instanceof HTMLElement) opener.focus();
    onClose();
  };
  const submit = (): void => {
    const found = check?.(text);
    setProblem(found);
    if (found !== undefined) return;
    onSubmit(text);
    close();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const submits = event.key === 'Enter' && (code ? event.ctrlKey || event.metaKey : !event.shiftKey);
    if (event.isComposing || !(submits || event.key === 'Escape')) return;
    event.preventDefault();
    if (submits) submit();
    else close();
  };

  return (
    <div class="text-form">
      <textarea
        ref={field}
        class={code ? 'field code' : 'field'}
        aria-label={label}
        aria-invalid={problem !== undefined}
        placeholder={label}
        spellcheck={!code}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div role="alert">{problem && <Callout tone="error" text={problem} />}</div>
      <div class="buttons">
        <Button primary onClick={submit}>
          {action}
        </Button>
        <Button onClick={close}>Cancel</Button>
      </div>
    </div>
  );
}
