import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ItemView } from '../../core/internal';
import { count, legible } from '../format';
import { post, useMessage } from '../host';
import { Callout } from '../ui/callout';
import { IconButton } from '../ui/icon';
import { TextForm } from '../ui/text-form';
import { amend } from './amend';
import { maskedOf, originOf, reasonOf, standingOf } from './item-row';

const PREVIEW_LENGTH = 6000;

/** `children` are the operations that it shares with a larger selection. */
export function ItemDetail({ item, children }: { item: ItemView; children: ComponentChildren }): JSX.Element {
  const content = useContent(item);
  const [form, setForm] = useState<'revise' | 'note'>();
  const close = (): void => setForm(undefined);

  return (
    <>
      <div class="operations">
        {children}
        <IconButton
          icon="edit"
          label="Revise"
          text="Revise"
          disabled={content === undefined}
          onClick={() => setForm('revise')}
        />
        <IconButton icon="note" label="Note" text="Note" onClick={() => setForm('note')} />
        <IconButton
          icon="go-to-file"
          label="Open"
          text="Open"
          onClick={() => post({ type: 'item.open', item: item.id })}
        />
      </div>
      {form === 'revise' && (
        <TextForm
          code
          label="Content"
          action="Save"
          initial={content}
          onSubmit={(text) => amend('revise', [item], text)}
          onClose={close}
        />
      )}
      {form === 'note' && (
        <TextForm
          label="A note that is sent with it"
          action="Save"
          initial={item.note ?? ''}
          onSubmit={(text) => amend('note', [item], text)}
          onClose={close}
        />
      )}
      {!form && <Facts item={item} />}
      {!form && content !== undefined && (
        <pre class="output" tabIndex={0} role="group" aria-label="Preview">
          {legible(content.slice(0, PREVIEW_LENGTH))}
          {content.length > PREVIEW_LENGTH && <span class="muted">{'\n'}… Open it for the rest.</span>}
        </pre>
      )}
    </>
  );
}

/** Asked for again with every new view of the item, since anyone may have revised it. */
function useContent(item: ItemView): string | undefined {
  const [content, setContent] = useState<string>();
  useEffect(() => post({ type: 'item.query', item: item.id }), [item]);
  useMessage('item', (message) => {
    if (message.item === item.id) setContent(message.content);
  });
  return content;
}

function Facts({ item }: { item: ItemView }): JSX.Element {
  const whole = item.state === 'active' ? '' : `; ${count(item.fullTokens)} tokens if restored`;
  const facts = {
    Item: `${item.id} · ${originOf(item)}`,
    State: `${standingOf(item)}${item.pinned ? ', pinned' : ''}${whole}`,
    Why: reasonOf(item),
    Note: item.note,
    Secrets: item.masked > 0 && `${maskedOf(item)}. The model never sees the values.`,
  };
  return (
    <>
      <dl class="item-facts">
        {Object.entries(facts).map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ),
        )}
      </dl>
      {item.stale && <Callout tone="warning" text="Its file has changed since it was read." />}
    </>
  );
}
