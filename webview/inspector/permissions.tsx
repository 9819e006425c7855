import type { JSX } from 'preact';
import type { Grant, ItemView, Mode } from '../../core/internal';
import { count, plural } from '../format';
import { send } from '../host';
import { ModePicker, MODES } from '../modes';
import { toolIcon } from '../tools';
import { Fold } from '../ui/fold';
import { Icon, IconButton } from '../ui/icon';

/** From here `inspector.css` gives the details a column of their own. */
const WIDE = '(min-width: 760px)';

interface PermissionsProps {
  readonly mode: Mode;
  readonly grants: readonly Grant[];
  readonly tools: readonly ItemView[];
}

export function Permissions({ mode, grants, tools }: PermissionsProps): JSX.Element {
  const offered = tools.filter(({ state }) => state === 'active').length;
  const startOpen = matchMedia(WIDE).matches;
  const standing = grants.length > 0 ? ` · ${plural(grants.length, 'approval')}` : '';
  return (
    <div class="permissions">
      <Fold
        startOpen={startOpen}
        summary={<Heading title="Tools" detail={`${offered} of ${tools.length} on`} />}
      >
        {tools.map((tool) => (
          <ToolSwitch key={tool.id} tool={tool} />
        ))}
      </Fold>
      <Fold
        startOpen={startOpen}
        summary={<Heading title="Permissions" detail={`${MODES[mode].name}${standing}`} />}
      >
        <div class="line">
          <ModePicker mode={mode} />
        </div>
        <p class="caption">{MODES[mode].may}</p>
        {grants.length === 0 && <p class="caption">No standing approvals.</p>}
        {grants.map(({ fingerprint, label }) => (
          <div key={fingerprint} class="line">
            <Icon name="unlock" />
            <span class="clip" title={`Allowed until the task ends: ${label}`}>
              {label}
            </span>
            <span class="icon-buttons">
              <IconButton
                icon="close"
                label={`Revoke ${label}`}
                text="Revoke"
                onClick={() => send({ type: 'revoke', fingerprint })}
              />
            </span>
          </div>
        ))}
      </Fold>
    </div>
  );
}

function Heading({ title, detail }: { title: string; detail: string }): JSX.Element {
  return (
    <>
      <span class="heading">{title}</span>
      <span class="caption clip">{detail}</span>
    </>
  );
}

function ToolSwitch({ tool: { label: name, state, fullTokens } }: { tool: ItemView }): JSX.Element {
  const on = state === 'active';
  return (
    <button
      type="button"
      class="tool-switch line"
      role="switch"
      aria-label={name}
      aria-checked={on}
      onClick={() => send({ type: on ? 'tool.drop' : 'tool.restore', name })}
    >
      <Icon name={toolIcon(name)} />
      <span class="clip">{name}</span>
      <span class="caption">{count(fullTokens)}</span>
      <span class="switch" />
    </button>
  );
}
