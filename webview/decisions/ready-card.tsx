import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Arguments, CallView } from '../../core/internal';
import { toolIcon } from '../tools';
import { ACTORS, plural } from '../format';
import { send } from '../host';
import { ArgumentList } from '../ui/argument-list';
import { Card } from '../ui/card';
import { Icon, IconButton } from '../ui/icon';
import { TextForm } from '../ui/text-form';
import { Button } from '../ui/toolkit';
import { DropForm } from './drop-form';

export function ReadyCard({
  calls,
  onPrune,
}: {
  calls: readonly CallView[];
  onPrune: () => void;
}): JSX.Element {
  return (
    <Card
      icon="debug-pause"
      title="Ready"
      aside={<span class="caption">{plural(calls.length, 'call')}, not run yet</span>}
    >
      <ul class="decided">
        {calls.map((call) => (
          <DecidedCall key={call.id} call={call} />
        ))}
      </ul>
      <div class="buttons">
        <Button primary onClick={() => send({ type: 'call.release' })}>
          Approve all
        </Button>
        <Button onClick={() => send({ type: 'retry' })}>Ask again</Button>
        <Button onClick={onPrune}>Prune context</Button>
      </div>
    </Card>
  );
}

function DecidedCall({ call: { id, name, actor, arguments: values } }: { call: CallView }): JSX.Element {
  const [form, setForm] = useState<'edit' | 'drop'>();
  const close = (): void => setForm(undefined);
  return (
    <li>
      <div class="line">
        <Icon name={toolIcon(name)} />
        <span>
          <strong>{name}</strong>
          {actor !== 'model' && <span class="muted"> by {ACTORS[actor]}</span>}
        </span>
        <span class="icon-buttons">
          <IconButton
            icon="check"
            label={`Approve ${name}`}
            onClick={() => send({ type: 'call.release', call: id })}
          />
          <IconButton icon="edit" label={`Edit ${name}`} onClick={() => setForm('edit')} />
          <IconButton icon="close" label={`Drop ${name}`} onClick={() => setForm('drop')} />
        </span>
      </div>
      {form !== 'edit' && <ArgumentList values={values} />}
      {form === 'edit' && (
        <TextForm
          code
          label="Arguments"
          action="Save"
          initial={JSON.stringify(values, null, 2)}
          check={checkArguments}
          onSubmit={(text) => send({ type: 'call.edit', call: id, arguments: JSON.parse(text) as Arguments })}
          onClose={close}
        />
      )}
      {form === 'drop' && <DropForm call={id} action="Drop" onClose={close} />}
    </li>
  );
}

function checkArguments(text: string): string | undefined {
  try {
    const value: unknown = JSON.parse(text);
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isObject ? undefined : 'The arguments must be one JSON object.';
  } catch (error) {
    return `This is not JSON. ${error instanceof Error ? error.message : ''}`;
  }
}
