import './inspector.css';
import './item-list.css';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ContextView, ItemKind, ItemView } from '../../core/internal';
import { toolIcon } from '../tools';
import { Icon } from '../ui/icon';
import type { View } from '../view';
import { arrange, type Arrangement } from './arrange';
import { Budget } from './budget';
import { ItemList } from './item-list';
import { Memory, Skills } from './knowledge';
import { Permissions } from './permissions';
import { Requests } from './requests';
import { ItemSwitch, Section, tallyOf } from './section';
import { SelectionPanel } from './selection-panel';
import { isMcpTool, Servers } from './servers';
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
        <Sections view={view} items={context.items} />
      </aside>
    </div>
  );
}

function Sections({ view, items }: { view: View; items: readonly ItemView[] }): JSX.Element {
  const ofKind = (wanted: ItemKind): ItemView[] => items.filter(({ kind }) => kind === wanted);
  const builtIn = ofKind('tool').filter((tool) => !isMcpTool(tool));
  return (
    <div class="sections">
      <Section title="Tools" detail={tallyOf(builtIn)}>
        {builtIn.map((tool) => (
          <ItemSwitch key={tool.id} item={tool} icon={toolIcon(tool.label)} />
        ))}
      </Section>
      <Servers additions={view.additions} tools={items.filter(isMcpTool)} />
      <Memory items={items} />
      <Skills additions={view.additions} items={ofKind('skill')} />
      <Permissions view={view} />
    </div>
  );
}
