import './inspector.css';
import './item-list.css';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ContextView } from '../../core/internal';
import { Icon } from '../ui/icon';
import type { View } from '../view';
import { arrange, type Arrangement } from './arrange';
import { Budget } from './budget';
import { ItemList } from './item-list';
import { Permissions } from './permissions';
import { Requests } from './requests';
import { SelectionPanel } from './selection-panel';
import { Toolbar } from './toolbar';
import { useSelection } from './use-selection';

export function Inspector({ view }: { view: View }): JSX.Element {
  if (view.context) return <Context context={view.context} view={view} />;
  return (
    <div class="blank">
      <Icon name="layers" />
      <p>
        {view.setup.kind === 'ready'
          ? 'Everything that the model is sent will be listed here.'
          : 'Set up a model in the chat to see what it is sent.'}
      </p>
    </div>
  );
}

function Context({ context, view }: { context: ContextView; view: View }): JSX.Element {
  const [arrangement, setArrangement] = useState<Arrangement>({ text: '', order: 'sent' });
  const listed = useMemo(() => arrange(context.items, arrangement), [context.items, arrangement]);
  const selection = useSelection(listed);
  const rearrange = (change: Partial<Arrangement>): void => setArrangement({ ...arrangement, ...change });

  return (
    <div class="inspector">
      <div class="overview">
        <Budget context={context} only={arrangement.kind} onFilter={(kind) => rearrange({ kind })} />
        <Requests context={context} />
      </div>
      <div class="items">
        <Toolbar context={context} arrangement={arrangement} onChange={rearrange} />
        <ItemList
          items={listed}
          selection={selection}
          cacheBreak={arrangement.order === 'sent' ? context.cacheBreak : null}
        />
      </div>
      <aside aria-label="Details">
        <SelectionPanel selection={selection} />
        <Permissions
          mode={view.mode}
          grants={view.status?.grants ?? []}
          tools={context.items.filter(({ kind }) => kind === 'tool')}
        />
      </aside>
    </div>
  );
}
