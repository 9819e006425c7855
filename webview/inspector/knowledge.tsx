/** Project memory and skills, as the context has them. */
import type { JSX } from 'preact';
import type { ItemView } from '../../core/internal';
import { post, send } from '../host';
import type { Additions } from '../messages';
import { IconButton } from '../ui/icon';
import { KINDS } from './kinds';
import { ItemSwitch, Section, tallyOf } from './section';

export function Memory({ items }: { items: readonly ItemView[] }): JSX.Element {
  const parts = items.filter(({ kind }) => kind === 'memory');
  const problems = items.filter(({ kind, source }) => kind === 'note' && source === 'memory');
  return (
    <Section title="Memory" detail={tallyOf(parts)} problems={problems.map(({ label }) => label)}>
      {parts.map((item) => (
        <ItemSwitch key={item.id} item={item} icon={KINDS.memory.icon} />
      ))}
      {parts.length === 0 && (
        <p class="caption">No AGENTS.md, PROJECT.md, ARCHITECTURE.md or PLAN.md is in use.</p>
      )}
      <p>
        <button
          type="button"
          class="link"
          onClick={() => post({ type: 'submit', text: '/init', interrupt: false })}
        >
          Draft the missing files
        </button>
      </p>
    </Section>
  );
}

export function Skills({
  additions,
  items,
}: {
  additions: Additions;
  items: readonly ItemView[];
}): JSX.Element {
  return (
    <Section title="Skills" detail={tallyOf(items)} problems={additions.problems.skills}>
      {items.map((item) => {
        const skill = additions.skills.find(({ name }) => name === item.label);
        return (
          <div key={item.id} class="skill" title={skill && `${skill.description} (${skill.origin})`}>
            <ItemSwitch item={item} icon={KINDS.skill.icon} />
            {skill && (
              <IconButton
                icon="arrow-circle-down"
                label={`Load ${skill.name}`}
                onClick={() => send({ type: 'skill.load', name: skill.name })}
              />
            )}
          </div>
        );
      })}
      {items.length === 0 && <p class="caption">Put one in .agents/skills/NAME/SKILL.md.</p>}
    </Section>
  );
}
