import type { JSX } from 'preact';
import { send } from '../host';
import { TextForm } from '../ui/text-form';

export function DropForm({
  call,
  action,
  onClose,
}: {
  call: string;
  action: string;
  onClose: () => void;
}): JSX.Element {
  return (
    <TextForm
      label="A word to the model (optional)"
      action={action}
      onSubmit={(text) => send({ type: 'call.drop', call, reason: text.trim() || undefined })}
      onClose={onClose}
    />
  );
}
